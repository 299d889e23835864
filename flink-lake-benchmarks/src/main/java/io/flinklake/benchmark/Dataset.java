package io.flinklake.benchmark;

import java.util.List;

/**
 * A table that every engine gets.
 *
 * @param columns the column list of its Flink DDL
 * @param key its primary key for the contenders that declare one; empty for a table that is only read
 * @param generator a DuckDB query that gives its rows, the same ones in the same order each time
 */
public record Dataset(String name, String columns, List<String> key, String generator) {}
