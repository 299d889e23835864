package io.flinklake.table;

import static org.apache.flink.configuration.ConfigOptions.key;

import io.flinklake.store.Waterline;
import java.time.Duration;
import java.util.Locale;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.factories.FactoryUtil;

/** The connector's own options. Those under {@code write.} and {@code commit.} are Iceberg's. */
public final class LakeOptions {
    public static final ConfigOption<String> PATH = key("path")
            .stringType()
            .noDefaultValue()
            .withDescription("An Iceberg table, or one Parquet file or a folder of them.");

    public static final ConfigOption<String> SORT_BY = key("sort-by")
            .stringType()
            .noDefaultValue()
            .withDescription("Columns by which written files are sorted, each with an optional ASC or DESC and"
                    + " NULLS FIRST or NULLS LAST. A new table's default is its primary key.");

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

    public static final ConfigOption<Duration> WATERLINE_LATENESS = key("waterline.lateness")
            .durationType()
            .noDefaultValue()
            .withDescription("How far behind the newest time in the WATERMARK column rows may still change. The first"
                    + " write stores this with the table.");

    public static final ConfigOption<Boolean> WATERLINE_ENFORCE = key("waterline.enforce")
            .booleanType()
            .defaultValue(true)
            .withDescription("False lets a statement add and remove rows behind the waterline.");

    public static final ConfigOption<OnLate> WATERLINE_ON_LATE = key("waterline.on-late")
            .enumType(OnLate.class)
            .defaultValue(OnLate.FAIL)
            .withDescription("What a streaming sink does with an insert behind the waterline.");

    public static final ConfigOption<Duration> WATERLINE_MAX_AHEAD = key("waterline.max-ahead")
            .durationType()
            .defaultValue(Waterline.DEFAULT_MAX_AHEAD)
            .withDescription("A time further past the clock is refused, so that one bad row cannot freeze the table.");

    public static final ConfigOption<Long> SCAN_SNAPSHOT_ID = key("scan.snapshot-id")
            .longType()
            .noDefaultValue()
            .withDescription("Reads the table, or starts a stream, at this snapshot.");

    public static final ConfigOption<String> SCAN_TIMESTAMP = key("scan.timestamp")
            .stringType()
            .noDefaultValue()
            .withDescription("Reads the table, or starts a stream, at this time.");

    public static final ConfigOption<String> SCAN_TAG = key("scan.tag")
            .stringType()
            .noDefaultValue()
            .withDescription("Reads the table, or starts a stream, at the snapshot with this tag.");

    public static final ConfigOption<StartupMode> SCAN_STARTUP_MODE = key("scan.startup.mode")
            .enumType(StartupMode.class)
            .defaultValue(StartupMode.INITIAL)
            .withDescription(
                    "Whether a stream starts with a backfill, at the newest commit, or after a given snapshot.");

    public static final ConfigOption<Duration> SCAN_DISCOVERY_INTERVAL = key("scan.discovery-interval")
            .durationType()
            .defaultValue(Duration.ofSeconds(1))
            .withDescription("How often a stream or a lookup join looks for commits.");

    public static final ConfigOption<String> SCAN_CONSUMER_ID = key("scan.consumer-id")
            .stringType()
            .noDefaultValue()
            .withDescription("Keeps the stream's position as an Iceberg tag, so that it does not expire.");

    /** The value of {@link #SCAN_INDEX} that forbids all indexes. */
    public static final String NO_INDEX = "none";

    public static final ConfigOption<String> SCAN_INDEX = key("scan.index")
            .stringType()
            .noDefaultValue()
            .withDescription("Forces the named index, or several with commas between them, or 'none'.");

    public static final ConfigOption<Boolean> SCAN_PRUNING =
            key("scan.pruning").booleanType().defaultValue(true).withDescription("False leaves every filter to Flink.");

    public static final ConfigOption<Boolean> SINK_COMPACTION = key("sink.compaction")
            .booleanType()
            .defaultValue(true)
            .withDescription("Whether a streaming sink compacts small files and their index segments.");

    public static final ConfigOption<Duration> SINK_EXPIRE_OLDER_THAN = key("sink.expire-snapshots.older-than")
            .durationType()
            .noDefaultValue()
            .withDescription("Makes a streaming sink expire the snapshots that are older than this.");

    public static final ConfigOption<Integer> SINK_EXPIRE_RETAIN_LAST = key("sink.expire-snapshots.retain-last")
            .intType()
            .defaultValue(1)
            .withDescription("How many of the newest snapshots it keeps whatever their age.");

    public static final ConfigOption<Integer> SCAN_PARALLELISM = FactoryUtil.SOURCE_PARALLELISM;

    public static final ConfigOption<Integer> SINK_PARALLELISM = FactoryUtil.SINK_PARALLELISM;

    /** Where a stream without state starts. */
    public enum StartupMode {
        INITIAL,
        LATEST,
        FROM_SNAPSHOT;

        /** Flink reads an option's value by this. */
        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    /** What becomes of a row behind a waterline. */
    public enum OnLate {
        FAIL,
        DROP;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private LakeOptions() {}
}
