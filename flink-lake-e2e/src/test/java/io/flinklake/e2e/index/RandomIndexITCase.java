package io.flinklake.e2e.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Slowly;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random predicates give the same rows with and without indexes, through random changes, at any snapshot. */
class RandomIndexITCase extends IndexCase {
    private static final List<String> INDEXES = List.of("by_k", "by_s", "by_d", "by_day");

    private Random random;

    @ParameterizedTest
    @CsvSource({"1, 3, false", "2, 2, true"})
    void indexesChangeNoResult(long seed, int version, boolean keyed) {
        random = new Random(seed + Long.getLong("lake.test.seed", 0));
        numbers(40_000);
        declare(
                "(id BIGINT, k INT, s STRING, d DOUBLE, `day` DATE"
                        + (keyed ? ", PRIMARY KEY (id) NOT ENFORCED)" : ")"),
                "format-version=" + version);
        insert(0, 20_000);
        sql.run("CREATE INDEX by_k ON t (k, s DESC) INCLUDE (id, d, `day`)");
        sql.run("CREATE INDEX by_s ON t (s DESC)");
        sql.run("CREATE INDEX by_d ON t (d) INCLUDE (id)");
        sql.run("CREATE INDEX by_day ON t (`day`, k)");
        List<Long> snapshots = new ArrayList<>(List.of(snapshotId()));
        Map<String, LiveQuery> streams = new HashMap<>();
        int indexed = 0;

        for (int round = 0; round < 8; round++) {
            change(round);
            snapshots.add(snapshotId());
            for (int i = 0; i < 4; i++) {
                String select = select();
                String at = "'scan.snapshot-id' = '"
                        + snapshots.get(i == 0 ? random.nextInt(snapshots.size()) : snapshots.size() - 1) + "'";
                String query = hinted(select, at + forcing(select));
                indexed += sql.explain(query).contains("index=") ? 1 : 0;
                assertThat(batch(query)).as(query).isEqualTo(batch(hinted(select, at + ", 'scan.pruning' = 'false'")));
            }
            if (round % 2 == 0) {
                String select =
                        round % 4 == 0 ? "SELECT id, k FROM t WHERE k IN (3, 4, 70) AND " + condition(1) : select();
                streams.put(select, stream("%s", hinted(select, "'scan.startup.mode' = 'initial'" + forcing(select))));
            }
        }

        assertThat(indexed).as("queries that used an index").isGreaterThan(15);
        streams.forEach((select, query) -> query.awaitRows(reference(select)));
        failInABackfill(seed % 2 == 1);
    }

    /** The failure comes at a random row, and every other time the index has gone by then. */
    private void failInABackfill(boolean dropsIndex) {
        String rows = " FROM t WHERE k > 100 OR (k < 50 AND " + condition(1) + ")";
        checkpointEvery("100 ms");
        Slowly.registerIn(streaming, 10);
        LiveQuery query = stream("%s", hinted("SELECT slowly(id), s" + rows, "'scan.index' = 'by_k'"));
        Slowly.awaitMoreRows(2000 + random.nextInt(5000));
        if (dropsIndex) {
            sql.run("DROP INDEX by_k ON t");
        }
        Slowly.failOnce();
        Slowly.hurry();
        query.awaitRows(reference("SELECT id, s" + rows));
    }

    private void insert(int from, int to) {
        sql.run(
                "INSERT INTO t SELECT n, NULLIF(CAST(MOD(n * 7919, 501) AS INT), 17), NULLIF('é' || CAST(MOD(n * 31, 97) AS STRING), 'é5'),"
                        + " CASE WHEN MOD(n, 999) = 0 THEN CAST('NaN' AS DOUBLE) ELSE (MOD(n, 41) - 20) / 2e0 END,"
                        + " TIMESTAMPADD(DAY, CAST(MOD(n * 13, 28) AS INT), DATE '2026-02-01') FROM numbers WHERE n >= %s AND n < %s",
                from, to);
    }

    private void change(int round) {
        IcebergTable foreign = iceberg();
        switch (round) {
            case 0, 5 -> sql.run("UPDATE t SET k = k + 1, s = 'é1' WHERE %s", "k < 80 AND " + condition(1));
            case 1 ->
                foreign.append(List.of(
                        foreign.row(-1L, 3, "é1", -0.0, LocalDate.of(2026, 2, 2)),
                        foreign.row(-2L, null, null, null, null)));
            case 2 -> sql.run("DELETE FROM t WHERE MOD(id, 3) = 0 AND %s", condition(1));
            case 3 -> insert(19_000, 40_000);
            case 4 ->
                foreign.deleteEqual(
                        List.of("k"), foreign.row(0L, 4, null, null, null), foreign.row(0L, null, null, null, null));
            case 6 -> foreign.compact();
            default -> INDEXES.forEach(index -> sql.run("ALTER INDEX %s ON t REFRESH", index));
        }
    }

    private String select() {
        return "SELECT %s FROM t WHERE %s"
                .formatted(pick("*", "id", "k, s", "s", "COUNT(*), MIN(k)", "`day`, k"), condition(2));
    }

    /** Mostly forces the indexes that can serve, since on so few rows the planner would often keep the table. */
    private String forcing(String select) {
        List<String> options = new ArrayList<>(INDEXES);
        options.addAll(List.of("by_k,by_s", "by_k,by_day", "by_s,by_d", String.join(",", INDEXES)));
        Collections.shuffle(options, random);
        return options.stream()
                .limit(random.nextInt(5) == 0 ? 0 : options.size())
                .map(names -> ", 'scan.index' = '" + names + "'")
                .filter(option -> catchThrowable(() -> sql.explain(hinted(select, option.substring(1)))) == null)
                .findFirst()
                .orElse("");
    }

    private static String hinted(String select, String options) {
        return select.replace("FROM t", "FROM t /*+ OPTIONS(" + options + ") */");
    }

    private String condition(int depth) {
        if (depth > 0 && random.nextInt(3) > 0) {
            return "(" + condition(depth - 1) + pick(" AND ", " OR ", " AND NOT ") + condition(depth - 1) + ")";
        }
        int n = random.nextInt(100);
        return "("
                + pick(
                        "k = " + n,
                        "k IN (%s, 17, %s)".formatted(n, 3 * n),
                        "k < " + n,
                        "k IS NULL",
                        "s = 'é" + n + "'",
                        "s > 'é" + n + "'",
                        "s LIKE 'é" + n % 10 + "%'",
                        "s IS NULL",
                        "d <= " + (n % 20 - 10),
                        "d > 9",
                        "`day` = DATE '2026-02-1" + n % 10 + "'",
                        "id < " + 100 * n)
                + ")";
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
