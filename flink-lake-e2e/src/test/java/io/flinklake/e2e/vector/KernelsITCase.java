package io.flinklake.e2e.vector;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kernel gives what Flink's generated code gives, on all pairs of extreme values and on random ones. */
@ExtendWith(LakeCluster.class)
class KernelsITCase {
    private static final int IN_A_QUERY = 60;
    private static final int ROWS = 700;

    /** A type, and its extreme values as DuckDB reads them. The table has the columns {@code name1} and {@code name2}. */
    private record Kind(String name, String type, String stored, String extremes, String random) {}

    private static final String TIMES =
            "'0001-01-01', '1900-03-01 12:00:00', '1969-12-31 23:59:59.999', '1970-01-01', '1972-01-07 00:44:29', '2024-02-29 23:59:59.999',"
                    + " '2024-03-10 07:00:00', '2024-10-06 15:29:59', '2024-11-03 05:59:59.999', '2024-12-30', '2040-07-01 04:00:00', '9999-12-30 23:59:59'";
    private static final String SOME_TIME = "make_timestamp(1704067200000000 + (h % 31536000000)::BIGINT * 1000)";

    private static final List<Kind> NUMBERS = List.of(
            new Kind("t", "TINYINT", "TINYINT", "0, 1, -1, 127, -128, 7", "h % 100"),
            new Kind("m", "SMALLINT", "SMALLINT", "0, 1, -1, 32767, -32768, 256", "h % 30000"),
            new Kind("i", "INT", "INT", "0, 1, -1, 2147483647, -2147483648, 16777217", "(h % 2000)::INT - 1000"),
            new Kind(
                    "b",
                    "BIGINT",
                    "BIGINT",
                    "0, 1, -1, 9223372036854775807, -9223372036854775808, 9007199254740993",
                    "h >> (1 + h % 60)"),
            new Kind(
                    "f",
                    "FLOAT",
                    "FLOAT",
                    "'0', '-0.0', '1', 'nan', 'inf', '-inf', '3.4e38', '1e-45', '16777216', '0.1'",
                    "(h % 1000) / 7"),
            new Kind(
                    "d",
                    "DOUBLE",
                    "DOUBLE",
                    "'0', '-0.0', '1', 'nan', 'inf', '-inf', '1e308', '5e-324', '9007199254740992', '0.1', '-2.5'",
                    "(h % 100000) / 3 - 9000"),
            new Kind(
                    "p",
                    "DECIMAL(9, 2)",
                    "DECIMAL(9, 2)",
                    "'0', '1', '-1', '0.1', '9999999.99', '-9999999.99', '-2.5', '0.05'",
                    "(h % 100000) / 100"),
            new Kind(
                    "q",
                    "DECIMAL(18, 6)",
                    "DECIMAL(18, 6)",
                    "'0', '1', '-0.000001', '999999999999.999999', '-999999999999.999999', '0.005'",
                    "(h % 100000000) / 1000"),
            new Kind(
                    "w",
                    "DECIMAL(38, 10)",
                    "DECIMAL(38, 10)",
                    "'0', '1', '0.1', '9999999999999999999999999999.9999999999', '-922337203.6854775808', '922337203.6854775808'",
                    "(h % 100000000) / 7"));

    private static final List<Kind> OTHERS = List.of(
            new Kind(
                    "s",
                    "STRING",
                    "VARCHAR",
                    "'', ' ', 'a', 'ab', 'abab', 'a ', 'é', '😀b', 'a%b', 'xxxxxxxxxxxxxxxaab', 'a' || chr(10) || 'b', 'abc'",
                    "md5(h::VARCHAR)[:h % 33]"),
            new Kind("c", "CHAR(3)", "VARCHAR", "'', 'a', 'a  ', 'abc', 'ab '", "md5(h::VARCHAR)[:3]"),
            new Kind("y", "BYTES", "BLOB", "'', '\\x00', '\\x7F', '\\x80', '\\xFF\\x01'", "md5(h::VARCHAR)[:2]"),
            new Kind("o", "BOOLEAN", "BOOLEAN", "true, false", "h % 2 = 0"),
            new Kind("dt", "DATE", "DATE", TIMES, SOME_TIME),
            new Kind("ms", "TIMESTAMP(3)", "TIMESTAMP_MS", TIMES, SOME_TIME),
            new Kind(
                    "us",
                    "TIMESTAMP(6)",
                    "TIMESTAMP",
                    TIMES + ", '1969-12-31 23:59:59.999999', '2024-01-01 00:00:00.000001'",
                    SOME_TIME),
            new Kind(
                    "ns",
                    "TIMESTAMP(9)",
                    "TIMESTAMP_NS",
                    "'1969-12-31 23:59:59.999999999', '2024-02-29 23:59:59.999999999', '2024-12-30'",
                    SOME_TIME),
            new Kind("z", "TIMESTAMP_LTZ(6)", "TIMESTAMPTZ", TIMES, SOME_TIME));

    @TempDir
    static Path folder;

    private static SessionPair sessions;

    @BeforeAll
    static void write() throws Exception {
        List<String> values = new ArrayList<>();
        List<String> columns = new ArrayList<>(List.of("id BIGINT"));
        for (Kind kind : Stream.concat(NUMBERS.stream(), OTHERS.stream()).toList()) {
            for (int side = 1; side <= 2; side++) {
                // The first 256 rows pair every extreme with every other, and with NULL.
                values.add("CASE WHEN id < 256 THEN [%s][1 + %s]::%s ELSE (%s)::%3$s END AS %s%d"
                        .formatted(
                                kind.extremes(),
                                side == 1 ? "id % 16" : "id // 16",
                                kind.stored(),
                                kind.random().replaceAll("\\bh\\b", "hash(id, '" + kind.name() + side + "')"),
                                kind.name(),
                                side));
                columns.add(kind.name() + side + " " + kind.type());
            }
        }
        try (DuckDb duckDb = new DuckDb()) {
            String all = "SELECT id, %s FROM range(%d) numbers(id)".formatted(String.join(", ", values), ROWS);
            // Without extremes in their batch, decimals are computed in longs.
            duckDb.run("COPY (FROM (%s) WHERE id < 256) TO '%s'", all, folder.resolve("extreme.parquet"));
            duckDb.run("COPY (FROM (%s) WHERE id >= 256) TO '%s'", all, folder.resolve("random.parquet"));
        }
        sessions = SessionPair.batch()
                .set("table.generated-code.max-length", "6000")
                .declare("t", String.join(", ", columns), folder);
    }

    @Test
    void arithmetic() {
        agreeOn(pairs("%s + %s", "%s - %s", "%s * %s", "CASE WHEN %2$s <> 0 THEN %1$s / %2$s END"));
        agreeOn(Stream.of("t", "m", "i", "b")
                .flatMap(a -> Stream.of("t", "i", "b")
                        .map(b -> "CASE WHEN %2$s2 <> 0 THEN MOD(%1$s1, %2$s2) END".formatted(a, b))));
    }

    @Test
    void comparisonsOfNumbers() {
        agreeOn(pairs("%s = %s", "%s < %s"));
        agreeOn(each(
                NUMBERS,
                "#1 <> #2",
                "#1 >= #2",
                "#1 > 0.1",
                "#1 <= 1",
                "#1 = 0.1e0",
                "#1 IN (0, 1, 7)",
                "#1 NOT IN (1, -1)",
                "#1 BETWEEN -1 AND 0.5",
                "#1 IS NULL OR #1 > 5"));
    }

    @Test
    void casts() {
        agreeOn(NUMBERS.stream()
                .flatMap(from -> NUMBERS.stream()
                        .filter(to -> !(from.type().matches("FLOAT|DOUBLE")
                                && to.type().startsWith("DECIMAL")))
                        .map(to -> "CAST(%s1 AS %s)".formatted(from.name(), to.type()))));
    }

    @Test
    void logic() {
        agreeOn(Stream.of(
                "o1 AND o2",
                "o1 OR o2",
                "NOT o1",
                "o1 IS TRUE",
                "o1 IS NOT TRUE",
                "o1 IS FALSE",
                "o1 IS NOT FALSE",
                "(o1 OR i1 > 0) AND (o2 OR d1 < 1)",
                "CASE WHEN o1 THEN 'a' WHEN o2 THEN 'bcd' END",
                "CASE WHEN o1 THEN s1 WHEN o2 THEN c1 ELSE 'x' END",
                "CASE WHEN o1 THEN p1 WHEN o2 THEN w2 ELSE i1 END",
                "CASE WHEN o1 THEN f1 ELSE b1 END",
                "CASE WHEN o1 THEN ms1 ELSE us2 END",
                "COALESCE(i1, p1, 0)",
                "COALESCE(c1, s1, 'none')",
                "NULLIF(d1, 0)"));
        agreeOn(each(
                OTHERS,
                "#1 = #2",
                "#1 < #2",
                "#1 >= #2",
                "#1 IS DISTINCT FROM #2",
                "COALESCE(#1, #2)",
                "CASE WHEN o1 THEN #1 ELSE #2 END"));
    }

    @Test
    void strings() {
        agreeOn(Stream.of("s1", "c1")
                .flatMap(column -> Stream.of(
                                "# LIKE 'a%'",
                                "# LIKE '%b'",
                                "# LIKE '%ab%'",
                                "# LIKE 'a%b'",
                                "# LIKE '%a%a%b%'",
                                "# LIKE 'ab%ab'",
                                "# LIKE '%'",
                                "# LIKE 'a'",
                                "# LIKE 'a_b'",
                                "# NOT LIKE '%é%'",
                                "# = 'a'",
                                "# <> 'a  '",
                                "# > 'a'",
                                "# IN ('a', 'ab', 'é')",
                                "# NOT IN ('a', 'b')",
                                "# BETWEEN 'a' AND 'abc'",
                                "CHAR_LENGTH(#)",
                                "UPPER(#) || '.'",
                                "SUBSTRING(#, 2, 1) = 'b'",
                                "CAST(# AS CHAR(2))",
                                "CAST(# AS VARCHAR(2))",
                                "CAST(# AS STRING) = s2")
                        .map(test -> test.replace("#", column))));
    }

    @ParameterizedTest
    @ValueSource(strings = {"America/New_York", "Australia/Lord_Howe", "Africa/Monrovia"})
    void timeFunctions(String zone) {
        sessions.set("table.local-time-zone", zone);
        agreeOn(each(
                OTHERS.subList(5, 9),
                "EXTRACT(YEAR FROM #1)",
                "EXTRACT(DOW FROM #1)",
                "EXTRACT(HOUR FROM #1)",
                "EXTRACT(MINUTE FROM #1)",
                "EXTRACT(SECOND FROM #1)",
                "WEEK(#1)",
                "DAYOFMONTH(CAST(#1 AS TIMESTAMP(0)))",
                "HOUR(CAST(#1 AS TIMESTAMP_LTZ(3)))",
                "CAST(#1 AS DATE)",
                "FLOOR(#1 TO HOUR)",
                "FLOOR(#1 TO MONTH)",
                "DATE_FORMAT(#1, 'yyyy-MM-dd')",
                "DATE_FORMAT(#1, 'dd''s'' HH:mm')",
                "DATE_FORMAT(#1, 'HH:mm:ss')",
                "#1 > TIMESTAMP '2024-02-29 23:59:59'",
                "#1 < ms2"));
    }

    @Test
    void anExpressionFailsOnlyOnRowsThatReachIt() {
        assertThat(sessions.agreeOn("SELECT id FROM t WHERE i1 - i2 <> 0 AND 100 / (i1 - i2) > 1"))
                .isNotEmpty();
        assertThat(sessions.agreeOn("SELECT SUM(CAST(s1 AS INT)) FROM t WHERE REGEXP(s1, '^[0-9]{1,5}$')"))
                .doesNotContain("NULL");
        assertThatThrownBy(() -> sessions.vectors().rows("SELECT SUM(100 / i1) FROM t"))
                .hasRootCauseInstanceOf(ArithmeticException.class);
        assertThatThrownBy(() -> sessions.vectors().rows("SELECT id FROM t WHERE CAST(s1 AS INT) > 0"))
                .hasRootCauseInstanceOf(NumberFormatException.class);
    }

    @Test
    void sumsOfWideDecimalsOverflowAlike() {
        String large =
                "CAST(CASE WHEN id = 2 THEN '-' ELSE '+' END || '9999999999999999999999999999' AS DECIMAL(38, 10))";

        assertThat(sessions.agreeOn("SELECT AVG(%1$s), SUM(%1$s) FROM t WHERE id < 3".formatted(large)))
                .singleElement()
                .asString()
                .startsWith("NULL|-9");
    }

    @Test
    void aFunctionOfTheUsersIsOpened() {
        sessions.run("CREATE TEMPORARY FUNCTION tagged AS '%s'".formatted(Tagged.class.getName()))
                .set("pipeline.global-job-parameters", "tag:x");
        String query = "SELECT tagged(s1), COUNT(*) FROM t WHERE tagged(c1) <> 'xa' GROUP BY tagged(s1)";

        assertThat(sessions.plan(query)).doesNotContain("Calc");
        assertThat(sessions.agreeOn(query)).anyMatch(row -> row.startsWith("xnull|"));
    }

    /** Puts a job parameter in front of a string. */
    public static final class Tagged extends ScalarFunction {
        private static final long serialVersionUID = 1L;
        private transient String tag;

        @Override
        public void open(FunctionContext context) {
            tag = context.getJobParameter("tag", "missing");
        }

        public String eval(String text) {
            return tag + text;
        }
    }

    private static Stream<String> pairs(String... templates) {
        return NUMBERS.stream()
                .flatMap(a -> NUMBERS.stream()
                        .flatMap(b ->
                                Stream.of(templates).map(template -> template.formatted(a.name() + 1, b.name() + 2))));
    }

    private static Stream<String> each(List<Kind> kinds, String... templates) {
        return kinds.stream().flatMap(kind -> Stream.of(templates).map(template -> template.replace("#", kind.name())));
    }

    private static void agreeOn(Stream<String> expressions) {
        List<String> all = expressions.toList();
        SortedMap<String, String> wrong = new TreeMap<>();
        for (int from = 0; from < all.size(); from += IN_A_QUERY) {
            List<String> some = all.subList(from, Math.min(all.size(), from + IN_A_QUERY));
            String query = "SELECT id, " + String.join(", ", some) + " FROM t";
            assertThat(sessions.plan(query)).contains(SessionPair.FUSED).doesNotContain("Calc");
            Map<Object, Row> expected = sessions.flink().collect(query).stream()
                    .collect(Collectors.toMap(row -> row.getField(0), row -> row));
            List<Row> rows = sessions.vectors().collect(query);
            assertThat(rows).hasSize(ROWS);
            for (Row row : rows) {
                Row flinks = expected.get(row.getField(0));
                for (int i = 1; i <= some.size(); i++) {
                    if (!Objects.deepEquals(row.getField(i), flinks.getField(i))) {
                        wrong.putIfAbsent(
                                some.get(i - 1),
                                "%s for %s in row %s%n"
                                        .formatted(row.getField(i), flinks.getField(i), row.getField(0)));
                    }
                }
            }
        }
        assertThat(wrong).isEmpty();
    }
}
