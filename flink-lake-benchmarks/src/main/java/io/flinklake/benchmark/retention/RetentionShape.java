package io.flinklake.benchmark.retention;

import java.util.List;

/**
 * A query whose state a waterline can bound. It reads the {@link History} as {@code t}, or its halves as {@code l} and
 * {@code r}. One source feeds both, so that neither runs ahead by chance.
 *
 * @param reference the same in DuckDB's dialect
 */
record RetentionShape(String name, String title, String query, String reference) {
    static final List<RetentionShape> ALL = List.of(
            of("top-3", "Top-3", """
                    SELECT k, id, v, n FROM (
                      SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v DESC, id) AS n FROM t) WHERE n <= 3"""),
            of("last-row", "Last row", """
                    SELECT k, id, v FROM (
                      SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS n FROM t) WHERE n = 1"""),
            of("min-max", "MIN, MAX and COUNT", "SELECT k, MIN(v), MAX(v), COUNT(*) FROM t GROUP BY k"),
            of("lag", "LAG(2)", "SELECT id, LAG(v, 2) OVER (PARTITION BY k ORDER BY ts) FROM t"),
            of("running-sum", "Running SUM", "SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts) FROM t"),
            new RetentionShape(
                    "as-of-join",
                    "As-of join",
                    """
                    SELECT id, v, matched FROM (
                      SELECT l.id, l.v, r.v AS matched, ROW_NUMBER() OVER (PARTITION BY l.id ORDER BY r.ts DESC) AS n
                      FROM l JOIN r ON l.k = r.k AND r.ts <= l.ts) WHERE n = 1""",
                    "SELECT l.id, l.v, r.v FROM l ASOF JOIN r ON l.k = r.k AND r.ts <= l.ts"),
            of("band-join", "Join on a time band", """
                    SELECT l.id, l.v, r.id, r.v FROM l JOIN r
                    ON l.k = r.k AND r.ts BETWEEN l.ts - INTERVAL '10' SECOND AND l.ts + INTERVAL '10' SECOND"""),
            of(
                    "bucket-group",
                    "GROUP BY a minute",
                    "SELECT k, FLOOR(ts TO MINUTE), SUM(v), COUNT(*) FROM t GROUP BY k, FLOOR(ts TO MINUTE)"),
            of("bucket-distinct", "DISTINCT on a minute", "SELECT DISTINCT k, FLOOR(ts TO MINUTE) FROM t"),
            of("bucket-join", "Join on a minute", """
                    SELECT l.id, l.v, r.id, r.v FROM l JOIN r
                    ON l.k = r.k AND FLOOR(l.ts TO MINUTE) = FLOOR(r.ts TO MINUTE)"""));

    /** Both engines define the halves alike. */
    static final List<String> HALVES = List.of(
            "CREATE TEMPORARY VIEW l AS SELECT * FROM t WHERE side = 0",
            "CREATE TEMPORARY VIEW r AS SELECT * FROM t WHERE side = 1");

    boolean aggregates() {
        return query.contains("GROUP BY") || query.contains("DISTINCT");
    }

    private static RetentionShape of(String name, String title, String query) {
        return new RetentionShape(
                name, title, query, query.replaceAll("FLOOR\\((\\S+) TO MINUTE\\)", "date_trunc('minute', $1)"));
    }
}
