package io.flinklake.e2e;

import java.sql.Array;
import java.sql.Blob;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Struct;
import java.sql.Timestamp;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.types.Row;

/** DuckDB in memory, as the independent answer. Its rows and Flink's are brought into one text form. */
public final class DuckDb implements AutoCloseable {
    private final Connection connection;

    public DuckDb() {
        try {
            connection = DriverManager.getConnection("jdbc:duckdb:");
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    public void run(String statement, Object... arguments) {
        try (Statement running = connection.createStatement()) {
            running.execute(arguments.length == 0 ? statement : statement.formatted(arguments));
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Sorted, with columns joined by {@code |}. */
    public List<String> rows(String query, Object... arguments) {
        return table(query, arguments).stream().map(DuckDb::line).sorted().toList();
    }

    /** In the query's order. */
    public List<List<String>> table(String query, Object... arguments) {
        try (Statement running = connection.createStatement();
                ResultSet result = running.executeQuery(arguments.length == 0 ? query : query.formatted(arguments))) {
            List<List<String>> rows = new ArrayList<>();
            while (result.next()) {
                List<String> row = new ArrayList<>();
                for (int column = 1; column <= result.getMetaData().getColumnCount(); column++) {
                    row.add(text(result.getObject(column)));
                }
                rows.add(row);
            }
            return rows;
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Flink's rows in the form of {@link #rows}. */
    public static List<String> asRows(List<Row> rows) {
        return rows.stream()
                .map(row -> line(fields(row).map(DuckDb::text).toList()))
                .sorted()
                .toList();
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }

    private static String line(List<String> values) {
        return String.join("|", values);
    }

    private static Stream<Object> fields(Row row) {
        return IntStream.range(0, row.getArity()).mapToObj(row::getField);
    }

    private static String text(Object value) {
        try {
            if (value instanceof Array array) {
                return text(array.getArray());
            } else if (value instanceof Struct struct) {
                return text(struct.getAttributes());
            } else if (value instanceof Blob blob) {
                return text(blob.getBytes(1, (int) blob.length()));
            }
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
        if (value instanceof Row row) {
            return text(fields(row).toArray());
        } else if (value instanceof Object[] values) {
            return Arrays.stream(values).map(DuckDb::text).toList().toString();
        } else if (value instanceof Map<?, ?> map) {
            return map.entrySet().stream()
                    .map(entry -> text(entry.getKey()) + "=" + text(entry.getValue()))
                    .sorted()
                    .toList()
                    .toString();
        } else if (value instanceof byte[] bytes) {
            return HexFormat.of().formatHex(bytes);
        }
        return value == null
                ? "NULL"
                : value instanceof Timestamp time ? time.toLocalDateTime().toString() : value.toString();
    }
}
