package io.flinklake.planner.workaround;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.calcite.runtime.Hook;
import org.apache.calcite.util.Holder;

/**
 * Switches off the simplification of expressions while Flink converts a statement into a plan. It takes cubic time for
 * a long condition, and folds a cast that overflows. The optimizer simplifies later, after our own steps.
 */
public final class Simplification {
    private static final ThreadLocal<Boolean> IS_OFF = ThreadLocal.withInitial(() -> false);

    private Simplification() {}

    /** Runs a SQL-to-plan conversion, during which {@link #switchOff} can disable simplification. */
    public static <T> T switchable(Supplier<T> conversion) {
        Consumer<Holder<Boolean>> setting = simplifies -> simplifies.set(simplifies.get() && !IS_OFF.get());
        IS_OFF.remove();
        try (Hook.Closeable ignored = Hook.REL_BUILDER_SIMPLIFY.addThread(setting)) {
            return conversion.get();
        }
    }

    public static void switchOff() {
        IS_OFF.set(true);
    }
}
