package io.flinklake.benchmark.retention;

import java.util.Locale;

/** Where a streaming job keeps its state. */
public enum StateBackendKind {
    HEAP("heap", "hashmap"),
    ROCKSDB("RocksDB", "rocksdb");

    private final String title;
    private final String type;

    StateBackendKind(String title, String type) {
        this.title = title;
        this.type = type;
    }

    String title() {
        return title;
    }

    /** Its name on the command line. */
    public String id() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Its name in Flink's options. */
    String type() {
        return type;
    }
}
