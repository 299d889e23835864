package io.flinklake.metastore;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.iceberg.Table;

/** Lets all that asks for a table while one statement is parsed share one load of it. */
public final class SharedLoads {
    private static final ThreadLocal<Map<Object, Table>> LOADED = new ThreadLocal<>();

    private SharedLoads() {}

    /** Runs a step that commits nothing. */
    public static <T> T during(Supplier<T> step) {
        if (LOADED.get() != null) {
            return step.get();
        }
        LOADED.set(new HashMap<>());
        try {
            return step.get();
        } finally {
            LOADED.remove();
        }
    }

    static Table get(Object table, Supplier<Table> load) {
        Map<Object, Table> loaded = LOADED.get();
        return loaded == null ? load.get() : loaded.computeIfAbsent(table, any -> load.get());
    }
}
