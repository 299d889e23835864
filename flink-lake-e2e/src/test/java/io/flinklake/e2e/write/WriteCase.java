package io.flinklake.e2e.write;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.TableCase;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;

/** Writes one table with SQL, and reads it back with Iceberg's own reader or with DuckDB, never with ours. */
abstract class WriteCase extends TableCase {
    /** Declares {@code numbers}, whose column {@code n} counts from 0. Unlike datagen, it can share a task with a writer. */
    void numbers(long count) {
        Path file = path.resolveSibling("numbers.csv");
        try {
            Files.write(
                    file, LongStream.range(0, count).mapToObj(Long::toString).toList());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        sql.run(
                "CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '%s')",
                file);
    }

    Table table() {
        return iceberg().table();
    }

    List<Record> records(Expression filter) {
        return iceberg().records(filter);
    }

    /** The table's rows as Iceberg's own classes print them, sorted, with columns joined by {@code |}. */
    List<String> rows() {
        List<String> rows = new ArrayList<>();
        for (Record record : records(Expressions.alwaysTrue())) {
            StringJoiner row = new StringJoiner("|");
            for (int i = 0; i < record.size(); i++) {
                row.add(String.valueOf(record.get(i)));
            }
            rows.add(row.toString());
        }
        return rows.stream().sorted().toList();
    }

    List<DataFile> files() {
        return iceberg().files().stream().map(FileScanTask::file).toList();
    }

    /** The one row of a query over {@code t}, the live data files, which also has each row's file and position. */
    String duckDb(String query) throws SQLException {
        String names = files().stream()
                .map(file -> "'" + file.location().replaceFirst("^file:", "").replace("'", "''") + "'")
                .collect(Collectors.joining(", "));
        String view = "WITH t AS (FROM read_parquet([" + names + "], filename = true, file_row_number = true)) ";
        try (DuckDb duckDb = new DuckDb()) {
            return duckDb.rows(view + query).get(0);
        }
    }
}
