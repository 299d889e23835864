package io.flinklake.table;

import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;

/** Options of a session or a job, which no table holds. */
public final class LakeJobOptions {
    public static final ConfigOption<Boolean> INDEX_SELECTION = ConfigOptions.key("lake.index-selection.enabled")
            .booleanType()
            .defaultValue(true)
            .withDescription("False uses an index only where 'scan.index' names it.");

    public static final ConfigOption<Integer> MAX_BRANCHES = ConfigOptions.key("lake.in-expansion.max-branches")
            .intType()
            .defaultValue(8)
            .withDescription("The most scans that an IN list of a backfill is expanded into; 0 for no expansion.");

    private LakeJobOptions() {}

    public static int maxBranches(ReadableConfig session) {
        int branches = session.get(MAX_BRANCHES);
        if (branches < 0) {
            throw new ValidationException(
                    "Invalid value '%s' for option '%s'. Use 0 or more.".formatted(branches, MAX_BRANCHES.key()));
        }
        return branches;
    }
}
