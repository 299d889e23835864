package io.flinklake.e2e.benchmark;

/**
 * A table that every engine gets.
 *
 * @param columns the column list of its Flink DDL
 * @param generator a DuckDB query that gives its rows, the same ones in the same order each time
 */
record Dataset(String name, String columns, String generator) {}
