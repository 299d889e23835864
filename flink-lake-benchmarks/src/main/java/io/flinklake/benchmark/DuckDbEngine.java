package io.flinklake.benchmark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.types.Row;

/**
 * DuckDB over Parquet files. It generates the data, gives the reference answers, and shows how fast a native engine is.
 */
public final class DuckDbEngine implements Engine, AutoCloseable {
    private final Connection connection;
    private boolean inTransaction;

    public DuckDbEngine(int threads) throws SQLException {
        connection = DriverManager.getConnection("jdbc:duckdb:");
        execute("SET threads = " + threads);
        // Flink's function, for patterns of a year and a month.
        execute("CREATE MACRO date_format(t, p) AS strftime(t, replace(replace(p, 'yyyy', '%Y'), 'MM', '%m'))");
    }

    public void generate(Dataset dataset, Path folder) throws IOException {
        Path file = Files.createDirectories(folder).resolve("data.parquet");
        execute("COPY (%s) TO %s (FORMAT parquet)".formatted(dataset.generator(), literal(file)));
    }

    public void declare(Dataset dataset, Path folder) {
        execute("CREATE VIEW %s AS FROM read_parquet(%s)".formatted(dataset.name(), literal(folder.resolve("*"))));
    }

    /** Copies the files into a table, which unlike a view can be changed. */
    void load(Dataset dataset, Path folder) {
        execute("CREATE TABLE %s AS FROM read_parquet(%s)".formatted(dataset.name(), literal(folder.resolve("*"))));
    }

    /** Changes are never committed, so that they can be rolled back. */
    @Override
    public void restore() {
        if (inTransaction) {
            execute("ROLLBACK");
        }
        execute("BEGIN");
        inTransaction = true;
    }

    @Override
    public Answer query(String sql) {
        try (Statement statement = connection.createStatement();
                ResultSet result = statement.executeQuery(sql)) {
            List<Row> rows = new ArrayList<>();
            while (result.next()) {
                Row row = new Row(result.getMetaData().getColumnCount());
                for (int column = 0; column < row.getArity(); column++) {
                    Object value = result.getObject(column + 1);
                    row.setField(
                            column,
                            value instanceof Timestamp ? result.getObject(column + 1, LocalDateTime.class) : value);
                }
                rows.add(row);
            }
            return new Answer(rows);
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot run in DuckDB: " + sql, e);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    public static String literal(Path path) {
        return "'" + path.toString().replace("'", "''") + "'";
    }

    @Override
    public void execute(String sql) {
        try (Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw new IllegalStateException("Cannot run in DuckDB: " + sql, e);
        }
    }
}
