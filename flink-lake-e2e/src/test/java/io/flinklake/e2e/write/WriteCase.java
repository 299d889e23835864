package io.flinklake.e2e.write;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** Writes one table with SQL, and reads it back with Iceberg's own reader or with DuckDB, never with ours. */
@ExtendWith(LakeCluster.class)
abstract class WriteCase {
    Sql sql = Sql.batch();
    Path path;

    @BeforeEach
    void choosePath(@TempDir Path folder) {
        path = folder.resolve("a täble");
    }

    /** Declares the table as {@code t}. */
    void declare(String definition, String... options) {
        sql.run("DROP TABLE IF EXISTS t");
        sql.run("CREATE TABLE t %s %s", definition, with(options));
    }

    /** A WITH clause, from options written as {@code name=value}. */
    String with(String... options) {
        StringJoiner clause = new StringJoiner(", ", "WITH (", ")");
        clause.add("'connector' = 'lake', 'path' = '" + path + "'");
        for (String option : options) {
            clause.add("'" + option.replaceFirst("=", "' = '") + "'");
        }
        return clause.toString();
    }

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
        return new HadoopTables().load(path.toString());
    }

    List<Record> records(Expression filter) {
        List<Record> rows = new ArrayList<>();
        try (CloseableIterable<Record> records =
                IcebergGenerics.read(table()).where(filter).build()) {
            records.forEach(rows::add);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return rows;
    }

    /** The table's rows, sorted, with columns joined by {@code |}. */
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
        List<DataFile> files = new ArrayList<>();
        try (CloseableIterable<FileScanTask> tasks =
                table().newScan().includeColumnStats().planFiles()) {
            tasks.forEach(task -> files.add(task.file()));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return files;
    }

    /** The one row of a query over {@code t}, the live data files, which also has each row's file and position. */
    String duckDb(String query) throws SQLException {
        String names = files().stream()
                .map(file -> "'" + file.location().replaceFirst("^file:", "") + "'")
                .collect(Collectors.joining(", "));
        String view = "WITH t AS (FROM read_parquet([" + names + "], filename = true, file_row_number = true)) ";
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                ResultSet result = connection.createStatement().executeQuery(view + query)) {
            result.next();
            StringJoiner row = new StringJoiner("|");
            for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
                row.add(result.getString(i));
            }
            return row.toString();
        }
    }
}
