package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts the rows that each shape holds. Of 1,000 rows a second apart over four keys, the last 101 are unfrozen. */
class RetainedRowsITCase extends RetentionCase {
    private static final int KEYS = 4;
    private static final int UNFROZEN = 101;
    private static final String WINDOW = "OVER (PARTITION BY k ORDER BY ts)";

    @Test
    void eachShapeKeepsTheUnfrozenRowsAndWhatItsRuleSays() {
        Map<String, Integer> retained = new LinkedHashMap<>();
        retained.put(top(3), UNFROZEN + 3 * KEYS);
        retained.put(
                "SELECT k, id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS n FROM t) WHERE n = 1",
                UNFROZEN + KEYS);
        // One accumulator and two extremes for each key.
        retained.put(EXTREMES, UNFROZEN + 3 * KEYS);
        retained.put("SELECT id, LAG(v, 2) %s, LEAD(v, 3) %<s FROM t".formatted(WINDOW), UNFROZEN + 3 * KEYS);
        retained.put("SELECT id, SUM(v) %s FROM t".formatted(WINDOW), UNFROZEN + KEYS);
        // The waterline is at 14:59, so that minute and two more are open.
        retained.put("SELECT FLOOR(ts TO MINUTE), SUM(v) FROM t GROUP BY FLOOR(ts TO MINUTE)", 3);
        retained.put("SELECT DISTINCT k, DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm') FROM t", 3 * KEYS);
        retained.put(
                "SELECT a.id, b.id FROM t AS a JOIN t AS b ON a.v = b.v AND FLOOR(a.ts TO MINUTE) = FLOOR(b.ts TO MINUTE)",
                2 * 160);
        retained.put(
                "SELECT a.id, b.id FROM t AS a JOIN t AS b ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '10' SECOND AND a.ts + INTERVAL '5' SECOND",
                (UNFROZEN + 5) + (UNFROZEN + 10));
        // The two sides of the join, and a pair for each unfrozen row in the Top-1.
        retained.put(
                "SELECT * FROM (SELECT a.id, b.v, ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.ts DESC) AS n FROM t AS a JOIN t AS b ON a.k = b.k AND b.ts <= a.ts) WHERE n = 1",
                UNFROZEN + (UNFROZEN + KEYS) + UNFROZEN);

        numbers(1000);
        declare(KEYED_EVENTS, LATENESS);
        insert("t", 0, 500);
        streaming.set("parallelism.default", "1");
        Map<String, LiveQuery> queries = new LinkedHashMap<>();
        retained.keySet().forEach(query -> queries.put(query, stream("%s", query)));
        insert("t", 500, 1000);

        queries.forEach((query, live) -> {
            live.awaitRows(batch(query));
            Eventually.holds(
                    () -> assertThat(total(live.job, "rowsRetained")).as(query).isEqualTo((long) retained.get(query)));
            assertThat(LakeCluster.values(live.job.getJobID().toString(), "waterline"))
                    .containsOnly(Instant.parse("2024-01-01T00:14:59Z").toEpochMilli());
        });
        assertThat(total(queries.get(top(3)).job, "rowsDropped")).isEqualTo(1000 - retained.get(top(3)));
    }

    @Test
    void keptRowsAreCountedAsRowsAndNotAsEntries() {
        declare(EVENTS, LATENESS);
        // Three equal frozen rows, and an equal unfrozen one whose retraction must cancel none of them.
        sql.run(
                "INSERT INTO t VALUES %s, %<s, %<s, (1, 0, 9, TIMESTAMP '2024-01-01 00:05:00'), (2, 0, 1, TIMESTAMP '2024-01-01 00:05:01')",
                "(1, 0, 9, TIMESTAMP '2024-01-01 00:00:00')");
        LiveQuery best = stream(top(2));
        LiveQuery lag = stream("SELECT id, LAG(v, 2) %s FROM t", WINDOW);
        for (LiveQuery query : List.of(best, lag)) {
            Eventually.holds(() -> assertThat(total(query.job, "rowsDropped")).isEqualTo(1));
        }

        sql.run("DELETE FROM t WHERE ts = TIMESTAMP '2024-01-01 00:05:00'");
        best.awaitRows("0|1|1", "0|1|2");
        lag.awaitRows("1|NULL", "1|NULL", "1|9", "2|9");
        Eventually.holds(() -> assertThat(total(best.job, "rowsRetained")).isEqualTo(3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"hashmap", "rocksdb"})
    void closedAndEmptiedKeysLeaveNeitherStateNorTimers(String backend) throws Exception {
        numbers(3202);
        declare(EVENTS, LATENESS);
        insert("t", 0, 2);
        streaming.set("state.backend.type", backend).set("lake.retention.cache-size", "10 kb");
        String query = "SELECT ts, MAX(v), COUNT(DISTINCT id) FROM t GROUP BY ts";
        LiveQuery live = stream(query).awaitRows(batch(query));
        long small = savepointBytes(live.job);

        insert("t", 2, 3000);
        sql.run("DELETE FROM t WHERE id BETWEEN 2900 AND 2998");
        insert("t", 3200, 3202);

        live.awaitRows(batch(query));
        Eventually.holds(() -> assertThat(total(live.job, "rowsRetained")).isEqualTo(4));
        assertThat(savepointBytes(live.job)).isLessThan(small + 300);
    }

    private long savepointBytes(JobClient job) throws Exception {
        awaitRunning(job);
        String savepoint = job.triggerSavepoint(savepoints(), SavepointFormatType.CANONICAL)
                .get();
        try (Stream<Path> files = Files.list(Path.of(new org.apache.flink.core.fs.Path(savepoint).getPath()))) {
            return files.mapToLong(file -> file.toFile().length()).sum();
        }
    }
}
