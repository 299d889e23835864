package io.flinklake.table.options;

import java.util.List;
import org.apache.flink.annotation.Public;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;

/** Options that are set on a session or a job, and not on a table. */
@Public
public final class LakeJobOptions {
    public static final ConfigOption<Boolean> INDEX_SELECTION = ConfigOptions.key("lake.index-selection.enabled")
            .booleanType()
            .defaultValue(true)
            .withDescription("'false' uses an index only where 'scan.index' names it.");

    public static final ConfigOption<Integer> MAX_BRANCHES = ConfigOptions.key("lake.in-expansion.max-branches")
            .intType()
            .defaultValue(8)
            .withDescription("The most scans that an IN list of a backfill is expanded into; 0 for no expansion.");

    public static final ConfigOption<Boolean> VECTORIZATION = ConfigOptions.key("lake.vectorization.enabled")
            .booleanType()
            .defaultValue(true)
            .withDescription(
                    "'false' leaves all expressions, aggregates, Top-N and joins to Flink's operators. Scans still prune by comparisons with constants.");

    public static final ConfigOption<MemorySize> MAX_JOIN_SIZE = ConfigOptions.key("lake.vectorization.max-join-size")
            .memoryType()
            .defaultValue(MemorySize.ofMebiBytes(2048))
            .withDescription(
                    "A scan runs a join only if its readers together are estimated to hash at most this much; 0 for no joins in scans.");

    public static final ConfigOption<Boolean> RETENTION = ConfigOptions.key("lake.retention.enabled")
            .booleanType()
            .defaultValue(true)
            .withDescription("'false' leaves every operator to Flink, whatever waterline is declared.");

    public static final ConfigOption<MemorySize> RETENTION_CACHE = ConfigOptions.key("lake.retention.cache-size")
            .memoryType()
            .defaultValue(MemorySize.ofMebiBytes(32))
            .withDescription("The heap that each subtask of a bounded operator may use in front of RocksDB.");

    public static final ConfigOption<List<String>> WATERLINE_TABLES = ConfigOptions.key("lake.waterline.tables")
            .stringType()
            .asList()
            .defaultValues()
            .withDescription(
                    "Tables of other connectors whose WATERMARK is a waterline. Names are relative to the current catalog and database.");

    public static final ConfigOption<LateChange> WATERLINE_ON_LATE = ConfigOptions.key("lake.waterline.on-late")
            .enumType(LateChange.class)
            .defaultValue(LateChange.FAIL)
            .withDescription(
                    "'drop' drops and counts the late rows of those tables. It is refused for a table with updates or deletes.");

    /** What a query does with a row behind the waterline. */
    public enum LateChange {
        FAIL,
        DROP
    }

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
