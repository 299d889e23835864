package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.TestData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every file of Apache's parquet-testing collection gives DuckDB's values, with and without filters. */
@ExtendWith(LakeCluster.class)
class ParquetTestingITCase {
    private static final String CORRUPT = "datapage_v1-corrupt-checksum.parquet";
    private static final String BEYOND_DUCKDB = "hadoop_lz4_compressed.parquet";
    private static final int FILTERED_COLUMNS = 4;

    private final Sql sql = Sql.batch();
    private final DuckDb duckDb = new DuckDb();

    static List<String> files() throws IOException {
        try (Stream<Path> files = Files.list(TestData.path("parquet-testing"))) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.endsWith(".parquet") && !name.equals(CORRUPT))
                    .sorted()
                    .toList();
        }
    }

    @AfterEach
    void closeDuckDb() throws SQLException {
        duckDb.close();
    }

    @ParameterizedTest
    @MethodSource("files")
    void givesDuckDbsValues(String name) {
        // The one file that DuckDB cannot read has a twin in another codec.
        duckDb.run(
                "CREATE TABLE t AS FROM '%s'", file(name.equals(BEYOND_DUCKDB) ? "lz4_raw_compressed.parquet" : name));
        List<List<String>> columns = duckDb.table("DESCRIBE t");
        declare(
                name,
                columns.stream()
                        .map(column -> "`" + column.get(0) + "` " + flinkType(column.get(1)))
                        .collect(Collectors.joining(", ")));
        assertThat(DuckDb.asRows(sql.collect("SELECT * FROM t"))).isEqualTo(duckDb.rows("FROM t"));

        List<String> filters = new ArrayList<>();
        List<List<String>> simple = new ArrayList<>(columns.stream()
                .filter(column -> !column.get(1).matches(".*(\\[]|STRUCT|MAP).*"))
                .toList());
        Collections.shuffle(simple, new Random(name.hashCode()));
        simple.stream()
                .limit(FILTERED_COLUMNS)
                .forEach(column -> filters.addAll(filters(column.get(0), column.get(1))));
        if (filters.isEmpty()) {
            filters.add("`" + columns.get(0).get(0) + "` IS NOT NULL");
        }
        String query = IntStream.range(0, filters.size())
                .mapToObj(i -> "SELECT " + i + ", * FROM t WHERE " + filters.get(i))
                .collect(Collectors.joining(" UNION ALL "));
        assertThat(DuckDb.asRows(sql.collect(query)))
                .as(query)
                .isEqualTo(duckDb.rows(query.replace('`', '"').replaceAll("X'([0-9A-F]*)'", "from_hex('$1')")));
    }

    @Test
    void aPageThatFailsItsChecksumIsRefused() {
        declare(CORRUPT, "a INT, b INT");
        assertThatThrownBy(() -> sql.rows("SELECT SUM(a), SUM(b) FROM t"))
                .rootCause()
                .hasMessageContaining("checksum");
    }

    private List<String> filters(String column, String type) {
        String quoted = "`" + column + "`";
        // Flink compares a FLOAT with a literal's digits as a DOUBLE, so the literal is given as one.
        String text =
                switch (type) {
                    case "BLOB" -> "hex(\"%1$s\")";
                    case "FLOAT" -> "\"%1$s\"::DOUBLE::VARCHAR";
                    default -> "\"%1$s\"::VARCHAR";
                };
        List<List<String>> median = duckDb.table(
                "SELECT " + text
                        + " FROM (SELECT quantile_disc(\"%1$s\", 0.5) AS \"%1$s\" FROM t) WHERE \"%1$s\" IS NOT NULL",
                column);
        if (median.isEmpty() || median.get(0).get(0).equals("nan")) {
            return List.of(quoted + " IS NULL");
        }
        String value = median.get(0).get(0);
        String literal =
                switch (type) {
                    case "BLOB" -> "X'" + value + "'";
                    case "VARCHAR" -> "'" + value.replace("'", "''") + "'";
                    case "TIMESTAMP" -> "TIMESTAMP '" + value + "'";
                    case "FLOAT", "DOUBLE" -> "CAST('" + value + "' AS DOUBLE)";
                    default -> value;
                };
        String orNull = " OR " + quoted + " IS NULL";
        // After a bare equality, Flink's planner puts the literal in the column's place, and rounds a FLOAT's digits.
        return List.of(
                quoted + " = " + literal + (type.equals("FLOAT") ? orNull : ""), quoted + " < " + literal + orNull);
    }

    private void declare(String name, String columns) {
        sql.run("CREATE TABLE t (%s) WITH ('connector' = 'lake', 'path' = '%s')", columns, file(name));
    }

    private static Path file(String name) {
        return TestData.path("parquet-testing").resolve(name);
    }

    private static String flinkType(String duckDbType) {
        // Flink also writes T ARRAY and ROW(...), which leaves only a map's brackets to change.
        String type = duckDbType
                .replace("[]", " ARRAY")
                .replace("STRUCT(", "ROW(")
                .replace("VARCHAR", "STRING")
                .replace("BLOB", "BYTES")
                .replace("UBIGINT", "DECIMAL(20, 0)")
                .replaceAll("(\\(|, )(\\p{Alpha}\\w*) (?!ARRAY)", "$1`$2` ");
        StringBuilder converted = new StringBuilder(type);
        Deque<Character> closing = new ArrayDeque<>();
        for (int i = 0; i < type.length(); i++) {
            if (type.charAt(i) == '(') {
                boolean isMap = type.startsWith("MAP", i - 3);
                converted.setCharAt(i, isMap ? '<' : '(');
                closing.push(isMap ? '>' : ')');
            } else if (type.charAt(i) == ')') {
                converted.setCharAt(i, closing.pop());
            }
        }
        return converted.toString();
    }
}
