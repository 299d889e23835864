package io.flinklake.table.options;

import static org.apache.flink.configuration.ConfigOptions.key;

import io.flinklake.schema.Waterline;
import io.flinklake.write.merge.MergeEngine;
import io.flinklake.write.merge.MergeOptions;
import java.time.Duration;
import java.util.Locale;
import org.apache.flink.annotation.Public;
import org.apache.flink.annotation.docs.Documentation;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.table.factories.FactoryUtil;

/** The connector's own options. Those under {@code write.} and {@code commit.} are Iceberg's. */
@Public
public final class LakeOptions {
    public static final ConfigOption<String> PATH = key("path")
            .stringType()
            .noDefaultValue()
            .withDescription("An Iceberg table, or one Parquet file or a folder of them.");

    public static final ConfigOption<String> BRANCH = key("branch")
            .stringType()
            .noDefaultValue()
            .withDescription("Reads, streams and writes this branch of the table. In a catalog, give it as a hint.");

    public static final ConfigOption<String> SORT_BY = key("sort-by")
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "Columns by which written files are sorted, each with an optional ASC or DESC and NULLS FIRST or NULLS LAST. A new table takes its primary key otherwise.");

    public static final ConfigOption<String> PARTITIONING = key("partitioning")
            .stringType()
            .noDefaultValue()
            .withDescription("Partition transforms, such as 'day(ts), bucket(16, id)'. They follow PARTITIONED BY.");

    public static final ConfigOption<Integer> FORMAT_VERSION = key("format-version")
            .intType()
            .defaultValue(3)
            .withDescription("The Iceberg format version of a new table: 3 or 2.");

    public static final ConfigOption<Boolean> APPEND_ONLY = key("append-only")
            .booleanType()
            .defaultValue(false)
            .withDescription("The table takes inserts only. A new table stores this.");

    public static final ConfigOption<MergeEngine> MERGE_ENGINE = key(MergeOptions.ENGINE)
            .enumType(MergeEngine.class)
            .defaultValue(MergeEngine.DEDUPLICATE)
            .withDescription(
                    "How an insert is merged with the row that has its primary key: 'deduplicate', 'first-row', 'partial-update' or 'aggregation'. A new table stores this and the next three options.");

    public static final ConfigOption<String> SEQUENCE_FIELD = key(MergeOptions.SEQUENCE)
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "The columns that hold a row's version. The greatest version wins, and on a tie the later row.");

    public static final ConfigOption<Duration> SEQUENCE_DELETE_RETENTION = key(MergeOptions.DELETE_RETENTION)
            .durationType()
            .defaultValue(MergeOptions.DEFAULT_DELETE_RETENTION)
            .withDescription(
                    "How long the version of a deleted key is remembered, so that older changes do not bring it back.");

    public static final ConfigOption<Boolean> IGNORE_DELETE = key(MergeOptions.IGNORE_DELETE)
            .booleanType()
            .defaultValue(false)
            .withDescription("Inserts pass over the deletes and retractions in their input.");

    public static final ConfigOption<Duration> WATERLINE_LATENESS = key("waterline.lateness")
            .durationType()
            .noDefaultValue()
            .withDescription(
                    "How far behind the newest time in the WATERMARK column rows may still change. The first write stores it, in an existing table too.");

    public static final ConfigOption<Boolean> WATERLINE_ENFORCE = key("waterline.enforce")
            .booleanType()
            .defaultValue(true)
            .withDescription("'false', as a hint, lets a statement change frozen rows.");

    public static final ConfigOption<OnLate> WATERLINE_ON_LATE = key("waterline.on-late")
            .enumType(OnLate.class)
            .defaultValue(OnLate.FAIL)
            .withDescription(
                    "What a streaming sink does with a change to a frozen row. 'drop' counts it, and 'divert' also writes it to 'waterline.late-table'.");

    public static final ConfigOption<String> WATERLINE_LATE_TABLE = key("waterline.late-table")
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "The table for diverted changes: 'database.table' in the same catalog, or a path. It is created if absent.");

    public static final ConfigOption<Duration> EXPIRE_AFTER = key("expire.after")
            .durationType()
            .noDefaultValue()
            .withDescription(
                    "Rows older than this are removed by streaming sinks and by expire_rows. Under a waterline, only frozen rows are.");

    public static final ConfigOption<String> EXPIRE_COLUMN = key("expire.column")
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "The date or timestamp column that gives a row's age. The default is that of the WATERMARK.");

    public static final ConfigOption<Duration> EXPIRE_KEY_RETENTION = key("expire.key-retention")
            .durationType()
            .noDefaultValue()
            .withDescription(
                    "Under a waterline, how long the primary key of an expired row stays frozen. The default is for ever. A new table stores this.");

    public static final ConfigOption<ExpiredRows> SCAN_EXPIRED_ROWS = key("scan.expired-rows")
            .enumType(ExpiredRows.class)
            .noDefaultValue()
            .withDescription(
                    "Whether a stream keeps or deletes rows that expire. By default it keeps those of append-only tables and under a waterline.");

    public static final ConfigOption<FrozenChanges> SCAN_FROZEN_CHANGES = key("scan.frozen-changes")
            .enumType(FrozenChanges.class)
            .defaultValue(FrozenChanges.FAIL)
            .withDescription(
                    "'skip' lets a stream go on after a frozen row has been changed or erased. Its results then still count that row.");

    public static final ConfigOption<Duration> WATERLINE_MAX_AHEAD = key("waterline.max-ahead")
            .durationType()
            .defaultValue(Waterline.DEFAULT_MAX_AHEAD)
            .withDescription("A time further past the clock is refused, so that one bad row cannot freeze the table.");

    public static final ConfigOption<Long> SCAN_START_SNAPSHOT_ID = key("scan.start-snapshot-id")
            .longType()
            .noDefaultValue()
            .withDescription("For '$changes': the changes after this snapshot.");

    public static final ConfigOption<String> SCAN_START_TAG = key("scan.start-tag")
            .stringType()
            .noDefaultValue()
            .withDescription("For '$changes': the changes after this tag.");

    public static final ConfigOption<Long> SCAN_END_SNAPSHOT_ID = key("scan.end-snapshot-id")
            .longType()
            .noDefaultValue()
            .withDescription("For '$changes': the changes up to and including this snapshot.");

    public static final ConfigOption<String> SCAN_END_TAG = key("scan.end-tag")
            .stringType()
            .noDefaultValue()
            .withDescription("For '$changes': the changes up to and including this tag.");

    public static final ConfigOption<Long> SCAN_SNAPSHOT_ID = key("scan.snapshot-id")
            .longType()
            .noDefaultValue()
            .withDescription("Reads the table, or starts a stream, at this snapshot.");

    public static final ConfigOption<String> SCAN_TIMESTAMP = key("scan.timestamp")
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "Reads the table, or starts a stream, at the snapshot that was current then: '2026-01-31 12:00:00' in the zone of the session, the same with an offset, or milliseconds since 1970.");

    public static final ConfigOption<String> SCAN_TAG = key("scan.tag")
            .stringType()
            .noDefaultValue()
            .withDescription("Reads the table, or starts a stream, at the snapshot with this tag.");

    public static final ConfigOption<StartupMode> SCAN_STARTUP_MODE = key("scan.startup.mode")
            .enumType(StartupMode.class)
            .defaultValue(StartupMode.INITIAL)
            .withDescription(
                    "Where a stream starts. 'initial': the rows of a snapshot, then the changes after it. 'latest': only changes from now on. 'from-snapshot': only the changes after a given snapshot.");

    public static final ConfigOption<Duration> SCAN_DISCOVERY_INTERVAL = key("scan.discovery-interval")
            .durationType()
            .defaultValue(Duration.ofSeconds(1))
            .withDescription(
                    "How often a stream or a lookup join looks for commits. Set on plain Parquet, it makes a stream wait for new files.");

    public static final ConfigOption<Duration> SCAN_UNFINISHED_FILE_TIMEOUT = key("scan.unfinished-file-timeout")
            .durationType()
            .defaultValue(Duration.ofHours(1))
            .withDescription(
                    "A stream of plain Parquet fails if a file stays incomplete for this long without growing.");

    public static final ConfigOption<String> SCAN_CONSUMER_ID = key("scan.consumer-id")
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "Keeps the position of a stream as the Iceberg tag 'lake-consumer-ID', so that it does not expire.");

    @Documentation.ExcludeFromDocumentation("Users write FOR SYSTEM_TIME AS OF, which sets it.")
    public static final ConfigOption<Long> SCAN_AS_OF = key("scan.as-of")
            .longType()
            .noDefaultValue()
            .withDescription(
                    "Reads the table as it was at these milliseconds since 1970. Unlike 'scan.timestamp', it ends a stream there.");

    /** The value of {@link #SCAN_INDEX} that forbids all indexes. */
    public static final String NO_INDEX = "none";

    public static final ConfigOption<String> SCAN_INDEX = key("scan.index")
            .stringType()
            .noDefaultValue()
            .withDescription(
                    "Forces the named index, or several with commas between them, or 'none'. One that cannot serve is refused.");

    public static final ConfigOption<Boolean> SCAN_PRUNING = key("scan.pruning")
            .booleanType()
            .defaultValue(true)
            .withDescription("'false' leaves every filter, limit and aggregate to Flink. Results are the same.");

    public static final ConfigOption<Boolean> PARQUET_UTC_TIMEZONE = key("parquet.utc-timezone")
            .booleanType()
            .defaultValue(true)
            .withDescription(
                    "'false' reads the times of plain Parquet in the session's zone, as Flink's Parquet format stores them by default.");

    public static final ConfigOption<MemorySize> KEY_CACHE_SIZE = key("key-cache.size")
            .memoryType()
            .defaultValue(MemorySize.parse("10 gb"))
            .withDescription(
                    "The local disk space that each subtask of a lookup join or an upsert may use for its key cache. 0 turns the cache off.");

    /**
     * Only the planner should set this, for one join. If a table as such offered an asynchronous lookup, Flink could turn
     * a regular join into a delta join, which loses rows unless lookups see every commit at once.
     */
    @Documentation.ExcludeFromDocumentation("Users write the hint LOOKUP('async' = 'true'), which sets it.")
    public static final ConfigOption<Boolean> LOOKUP_ASYNC = key("lookup.async-hinted")
            .booleanType()
            .defaultValue(false)
            .withDescription("Whether the table offers an asynchronous lookup.");

    public static final ConfigOption<Boolean> SINK_COMPACTION = key("sink.compaction")
            .booleanType()
            .defaultValue(true)
            .withDescription("Whether a streaming sink compacts small files and their index segments.");

    public static final ConfigOption<Boolean> SINK_EXPIRE_ENABLED = key("sink.expire-snapshots.enabled")
            .booleanType()
            .noDefaultValue()
            .withDescription(
                    "Whether a streaming sink expires snapshots. It does by default in tables that flink-lake 0.2 or later has created, and if an age or a maximum is set.");

    public static final ConfigOption<Duration> SINK_EXPIRE_OLDER_THAN = key("sink.expire-snapshots.older-than")
            .durationType()
            .noDefaultValue()
            .withDescription("The age at which that sink expires a snapshot, if not 5 days.");

    public static final ConfigOption<Integer> SINK_EXPIRE_RETAIN_MAX = key("sink.expire-snapshots.retain-max")
            .intType()
            .noDefaultValue()
            .withDescription(
                    "How many snapshots that sink keeps at most. Unless an age is set, it keeps at most 10,000.");

    public static final ConfigOption<Integer> SINK_EXPIRE_RETAIN_LAST = key("sink.expire-snapshots.retain-last")
            .intType()
            .defaultValue(1)
            .withDescription("How many of the newest snapshots that sink keeps whatever their age.");

    public static final ConfigOption<Integer> SCAN_PARALLELISM = key(FactoryUtil.SOURCE_PARALLELISM.key())
            .intType()
            .noDefaultValue()
            .withDescription("The number of readers, if not that of the job. Work is split by row group.");

    public static final ConfigOption<Integer> SINK_PARALLELISM = key(FactoryUtil.SINK_PARALLELISM.key())
            .intType()
            .noDefaultValue()
            .withDescription("The number of writers, if not that of the input.");

    /** Where a stream starts when it has no state to restore. */
    public enum StartupMode {
        INITIAL,
        LATEST,
        FROM_SNAPSHOT;

        /** Returns the option value's spelling. Flink parses an enum option by comparing with this text. */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** What a sink does with a row behind the waterline. */
    public enum OnLate {
        FAIL,
        DROP,
        DIVERT;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The values of {@link #SCAN_EXPIRED_ROWS}. */
    public enum ExpiredRows {
        KEEP,
        DELETE;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The values of {@link #SCAN_FROZEN_CHANGES}. */
    public enum FrozenChanges {
        FAIL,
        SKIP;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private LakeOptions() {}
}
