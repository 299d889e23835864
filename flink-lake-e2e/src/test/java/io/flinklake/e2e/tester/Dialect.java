package io.flinklake.e2e.tester;

/** The three forms in which a statement is written. */
enum Dialect {
    /** Flink over our connector: the system under test. */
    LAKE,
    /** Flink over its own file system connector. A past state is a table of its own, and a lookup a plain join. */
    NEUTRAL,
    /** DuckDB, with the same tables as {@link #NEUTRAL}. */
    DUCKDB
}
