package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import java.nio.file.Path;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nearly every row is a key of its own, so timers are stored in batches and keys are dropped without being read. */
class ManyKeysITCase extends RetentionCase {
    private static final String BUCKETS =
            "SELECT id / 2 AS pair, ts, COUNT(DISTINCT v) AS n, SUM(v) AS total FROM t GROUP BY id / 2, ts";
    private static final String PAIRS =
            "SELECT a.id, b.v FROM t AS a JOIN t AS b ON a.id / 3 = b.id / 3 AND b.ts BETWEEN a.ts - INTERVAL '1' SECOND AND a.ts";
    private static final String SUMMARY = "SELECT 0, COUNT(*), SUM(n * total) FROM (" + BUCKETS
            + ") UNION ALL SELECT 1, COUNT(*), SUM(v) FROM (" + PAIRS + ")";

    @ParameterizedTest
    @CsvSource({"hashmap, rocksdb", "rocksdb, rocksdb"})
    void allKeysAreDroppedAcrossARescaleAndTheResultsStayExact(String before, String after) throws Exception {
        numbers(30_000);
        declare(KEYED_EVENTS, "waterline.lateness=6000 s");
        Path summary = declareOther("summary", "(shape INT PRIMARY KEY NOT ENFORCED, n BIGINT, total BIGINT)");
        checkpointEvery("200 ms");
        streaming
                .set("pipeline.max-parallelism", "8")
                .set("lake.retention.cache-size", "200 kb")
                .set("table.exec.sink.require-on-conflict", "false");
        insert("t", 0, 10_000);
        streaming.set("state.backend.type", before).set("parallelism.default", "2");
        JobClient first = job("INSERT INTO summary " + SUMMARY);
        sql.run("UPDATE t SET v = v + 1 WHERE id > 5000 AND MOD(id, 5) = 0");
        insert("t", 10_000, 13_000);
        awaitTable(first, summary, batch(SUMMARY));
        stop(first);

        streaming.set("state.backend.type", after).set("parallelism.default", "3");
        JobClient second = job("INSERT INTO summary " + SUMMARY);
        sql.run("DELETE FROM t WHERE id > 8000 AND MOD(id, 7) = 0");
        sql.run("UPDATE t SET v = v + 1 WHERE id > 8000 AND MOD(id, 3) = 0");
        insert("t", 13_000, 20_000);
        insert("t", 29_999, 30_000);

        awaitTable(second, summary, batch(SUMMARY));
        // The last row is in both sides of the join, and has one accumulator.
        Eventually.holds(() -> assertThat(total(second, "rowsRetained")).isEqualTo(3));
    }
}
