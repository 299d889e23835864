package io.flinklake.table;

import static org.apache.flink.configuration.ConfigOptions.key;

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

    public static final ConfigOption<Integer> FORMAT_VERSION = key("format-version")
            .intType()
            .defaultValue(3)
            .withDescription("The Iceberg format version of a new table: 3 or 2.");

    public static final ConfigOption<Boolean> APPEND_ONLY = key("append-only")
            .booleanType()
            .defaultValue(false)
            .withDescription("The table takes inserts only. A new table stores this.");

    public static final ConfigOption<Long> SCAN_SNAPSHOT_ID =
            key("scan.snapshot-id").longType().noDefaultValue().withDescription("Reads the table as of this snapshot.");

    public static final ConfigOption<String> SCAN_TIMESTAMP =
            key("scan.timestamp").stringType().noDefaultValue().withDescription("Reads the table as of this time.");

    public static final ConfigOption<Boolean> SCAN_PRUNING =
            key("scan.pruning").booleanType().defaultValue(true).withDescription("False leaves every filter to Flink.");

    public static final ConfigOption<Integer> SCAN_PARALLELISM = FactoryUtil.SOURCE_PARALLELISM;

    public static final ConfigOption<Integer> SINK_PARALLELISM = FactoryUtil.SINK_PARALLELISM;

    private LakeOptions() {}
}
