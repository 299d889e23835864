package io.flinklake.benchmark;

import java.util.EnumSet;
import java.util.Locale;

/** An engine and table configuration that the benchmark measures. */
public enum Contender {
    LAKE("lake"),
    LAKE_FILES("lake, on the filesystem connector's files"),
    LAKE_AFTER_DELETE("lake, after the 1% DELETE"),
    LAKE_KEYED("lake, primary key"),
    LAKE_COVERING("lake, covering index"),
    LAKE_INDEXED("lake, index on k alone"),
    FLINK("stock Flink"),
    FILESYSTEM("Flink filesystem + Parquet"),
    ICEBERG("Iceberg's Flink connector"),
    ICEBERG_UPSERT("Iceberg's Flink connector, upsert mode"),
    ICEBERG_CONVERTING("Iceberg's Flink connector, with ConvertEqualityDeletes"),
    PAIMON("Paimon"),
    PAIMON_INDEXED("Paimon, bit-slice file index"),
    PAIMON_KEYED("Paimon, primary key"),
    PAIMON_KEYED_UPSERT("Paimon, primary key, by an INSERT of a join"),
    PAIMON_KEYED_VECTORS("Paimon, primary key and deletion vectors"),
    PAIMON_DYNAMIC("Paimon, primary key and dynamic buckets"),
    PAIMON_DYNAMIC_VECTORS("Paimon, primary key, dynamic buckets and deletion vectors"),
    PAIMON_EVOLVING("Paimon, no key, data evolution and deletion vectors"),
    DUCKDB("DuckDB");

    private final String title;

    Contender(String title) {
        this.title = title;
    }

    public String title() {
        return title;
    }

    /** Its name on the command line and on disk. */
    public String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** The contender that writes the files which this one reads. */
    public Contender writer() {
        return switch (this) {
            case LAKE_FILES -> FILESYSTEM;
            case LAKE_AFTER_DELETE -> LAKE;
            case PAIMON_KEYED_UPSERT -> PAIMON_KEYED;
            default -> this;
        };
    }

    public boolean isOurs() {
        return EnumSet.of(LAKE, LAKE_FILES, LAKE_AFTER_DELETE, LAKE_KEYED, LAKE_COVERING, LAKE_INDEXED)
                .contains(this);
    }

    public boolean isIceberg() {
        return this == ICEBERG || this == ICEBERG_UPSERT || this == ICEBERG_CONVERTING;
    }

    public boolean isPaimon() {
        return name().startsWith("PAIMON");
    }

    boolean isKeyed() {
        return EnumSet.of(LAKE_KEYED, ICEBERG_UPSERT, PAIMON_KEYED, PAIMON_KEYED_VECTORS)
                .contains(writer());
    }

    public boolean isFlinkPeer() {
        return !isOurs() && this != DUCKDB;
    }
}
