package io.flinklake.planner;

import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.config.ExecutionConfigOptions;

/** The parallelism that a session gives its operators. A plan may be chosen by it, but its result must not depend on it. */
public final class SessionParallelism {
    private SessionParallelism() {}

    /** Returns 0 if the session leaves it to the cluster. */
    public static int of(TableConfig config) {
        int ofTables = config.get(ExecutionConfigOptions.TABLE_EXEC_RESOURCE_DEFAULT_PARALLELISM);
        return Math.max(
                0,
                ofTables > 0
                        ? ofTables
                        : config.getOptional(CoreOptions.DEFAULT_PARALLELISM).orElse(0));
    }
}
