package io.flinklake.e2e.compatibility;

import java.nio.file.Path;

/** A streaming INSERT whose savepoint of release 0.1.0 is kept, to be restored under the same SQL. */
enum SqlJob {
    FILTER(Plan.RIGHT, "SELECT id, v FROM orders WHERE v > 1"),
    COUNTS(Plan.RIGHT, "SELECT k, CAST(COUNT(*) AS INT) FROM orders GROUP BY k"),
    LISTED(Plan.RIGHT, "SELECT k, SUM(v) FROM payments WHERE k IN (1, 2) GROUP BY k"),
    JOIN_ON_KEYS(Plan.RIGHT, "SELECT o.id, c.cap FROM orders AS o JOIN caps AS c ON o.id = c.id"),
    JOIN_ON_A_COLUMN(Plan.RIGHT, "SELECT o.id, c.cap FROM orders AS o JOIN caps AS c ON o.k = c.id"),
    EXISTS(Plan.RIGHT, "SELECT id, v FROM orders AS o WHERE EXISTS (SELECT 1 FROM payments AS p WHERE p.k = o.k)"),
    GREATEST_OF_UPDATED_SUMS(Plan.RIGHT, "SELECT 1, MAX(s) FROM (SELECT k, SUM(v) AS s FROM orders GROUP BY k)"),
    TOP_COUNTS(
            Plan.RIGHT,
            "SELECT CAST(n AS INT), k FROM (SELECT k, ROW_NUMBER() OVER (ORDER BY c DESC, k) AS n FROM (SELECT k, COUNT(*) AS c FROM payments GROUP BY k)) WHERE n <= 2"),
    LEAST_PAYMENTS(
            Plan.RIGHT,
            "SELECT k, v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) AS n FROM payments) WHERE n = 1"),
    SUM_OF_LEAST_PAYMENTS(
            Plan.WRONG,
            "SELECT 1, SUM(v) FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) AS n FROM payments) WHERE n = 1 AND k > 1"),
    JOIN_WITH_INEQUALITY(Plan.WRONG, "SELECT o.id, o.v FROM orders AS o JOIN caps AS c ON o.id = c.id AND o.v < c.cap"),
    GREATEST_SUM(Plan.WRONG, "SELECT 1, MAX(s) FROM (SELECT k, SUM(v * 2) AS s FROM payments GROUP BY k)"),
    TOP_SUMS(
            Plan.WRONG,
            "SELECT CAST(n AS INT), s FROM (SELECT k, s, ROW_NUMBER() OVER (ORDER BY s DESC) AS n FROM (SELECT k, SUM(v * 2) AS s FROM payments GROUP BY k)) WHERE n <= 2"),
    NULL_SAFE_SUBQUERY(
            Plan.WRONG,
            "SELECT id, v FROM orders AS o WHERE NOT EXISTS (SELECT 1 FROM payments AS p WHERE p.k IS NOT DISTINCT FROM o.k)");

    static final Path ARCHIVE = Path.of("src/test/savepoints/0.1.0.zip");

    /** What that release made of the query. */
    enum Plan {
        RIGHT,
        WRONG
    }

    final Plan plan;
    final String query;

    SqlJob(Plan plan, String query) {
        this.plan = plan;
        this.query = query;
    }

    String table() {
        return "out_" + name();
    }

    String insert() {
        return "INSERT INTO " + table() + " " + query;
    }
}
