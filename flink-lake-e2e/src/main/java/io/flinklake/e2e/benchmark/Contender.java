package io.flinklake.e2e.benchmark;

import java.util.Locale;

/** Who is measured. */
enum Contender {
    LAKE("lake"),
    LAKE_FILES("lake, on the filesystem connector's files"),
    FILESYSTEM("Flink filesystem + Parquet"),
    ICEBERG("Iceberg's Flink connector"),
    PAIMON("Paimon"),
    DUCKDB("DuckDB");

    private final String title;

    Contender(String title) {
        this.title = title;
    }

    String title() {
        return title;
    }

    /** Its name on the command line and on disk. */
    String id() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** Who writes the files that this one reads. */
    Contender writer() {
        return this == LAKE_FILES ? FILESYSTEM : this;
    }

    boolean isOurs() {
        return this == LAKE || this == LAKE_FILES;
    }

    boolean isFlinkPeer() {
        return !isOurs() && this != DUCKDB;
    }
}
