package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Slowly;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.util.Random;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Runs a source, an aggregate and sinks under random statements, while task managers are killed and the job is
 * rescaled from savepoints. An appended copy shows any row that comes twice, which an upsert would hide.
 */
class FailoverITCase extends StreamCase {
    private static final int ROWS = 40_000;
    private static final String TOTALS = "SELECT g, COUNT(*), SUM(v) FROM %s WHERE v < 900 GROUP BY g";

    private Random random;
    private JobClient job;

    @ParameterizedTest
    @CsvSource({"1, true, hashmap, false", "2, false, rocksdb, false", "3, true, hashmap, true"})
    void theSinksEndEqualToTheBatchQueries(long seed, boolean keyed, String backend, boolean unaligned)
            throws Exception {
        random = new Random(seed + Long.getLong("lake.test.seed", 0));
        numbers(ROWS);
        declare("(id BIGINT, g BIGINT, v BIGINT, pad STRING" + (keyed ? ", PRIMARY KEY (id) NOT ENFORCED" : "")
                + ") PARTITIONED BY (g)");
        declareOther("events", "(id BIGINT, p BIGINT) PARTITIONED BY (p)", "append-only=true");
        Path totals = declareOther("totals", "(g BIGINT, n BIGINT, v BIGINT, PRIMARY KEY (g) NOT ENFORCED)");
        Path copy = declareOther("copied", "(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)");
        Path appended = declareOther("appended", "(id BIGINT)");
        sql.run("INSERT INTO t SELECT n, MOD(n, 23), MOD(n * 7, 1000), MD5(CAST(n AS STRING)) FROM numbers");
        sql.run("INSERT INTO events SELECT n, MOD(n, 40) FROM numbers WHERE n < 10000");
        checkpointEvery("200 ms");
        streaming
                .set("state.backend.type", backend)
                .set("execution.checkpointing.unaligned.enabled", String.valueOf(unaligned))
                // Flink 2.3 would ask for an ON CONFLICT clause where the source has no key.
                .set("table.exec.sink.require-on-conflict", "false")
                .set("table.exec.sink.upsert-materialize", keyed ? "NONE" : "AUTO");
        Slowly.registerIn(streaming, 10);
        streaming.run("CREATE VIEW slow AS SELECT id, g, slowly(v) AS v FROM t");

        start();
        Slowly.awaitMoreRows(3000);
        change(0);
        kill();
        Slowly.awaitMoreRows(3000);
        assertThat(LakeCluster.recordsInto(job.getJobID(), "Release"))
                .as("still in the backfill")
                .isLessThan(ROWS);
        rescale();
        Slowly.hurry();
        for (int round = 1; round <= 6; round++) {
            change(round);
            if (round % 3 == 1) {
                kill();
            } else if (round % 3 == 2) {
                rescale();
            }
        }
        change(7);

        awaitTable(job, totals, batch(TOTALS.formatted("t")));
        awaitTable(job, copy, batch("SELECT id, v FROM t"));
        awaitTable(job, appended, batch("SELECT id FROM events"));
    }

    private void start() {
        streaming.set("parallelism.default", String.valueOf(1 + random.nextInt(4)));
        job = job("EXECUTE STATEMENT SET BEGIN INSERT INTO totals " + TOTALS.formatted("slow") + ";"
                + " INSERT INTO copied SELECT id, v FROM t; INSERT INTO appended SELECT slowly(id) FROM events; END");
    }

    private void change(int round) {
        int every = 2 + random.nextInt(20);
        int from = random.nextInt(ROWS);
        int fresh = ROWS * (round + 1);
        switch (random.nextInt(5)) {
            case 0 ->
                sql.run("DELETE FROM t WHERE id BETWEEN %s AND %s OR g = %s", from, from + 500, random.nextInt(23));
            case 1 -> sql.run("UPDATE t SET g = MOD(g + 1, 23) WHERE MOD(id, %s) = 0", every);
            case 2 ->
                sql.run("INSERT OVERWRITE t SELECT id, g, v + MOD(id, 2), pad FROM t WHERE g = %s", random.nextInt(23));
            case 3 -> iceberg().compact();
            default -> sql.run("INSERT INTO t SELECT n + %s, MOD(n, 5), 1, 'new' FROM numbers WHERE n < 500", fresh);
        }
        sql.run(
                "MERGE INTO t USING (SELECT n FROM numbers WHERE MOD(n, %s) = 1) s ON id = n WHEN MATCHED AND v > 950 THEN DELETE"
                        + " WHEN MATCHED THEN UPDATE SET v = v + 60 WHEN NOT MATCHED THEN INSERT VALUES (n, 0, 0, 'back')",
                every);
        sql.run("INSERT INTO events SELECT n + %s, MOD(n, 3) FROM numbers WHERE n < 300", fresh);
    }

    private void kill() throws Exception {
        awaitRunning(job);
        Thread.sleep(random.nextInt(300));
        failOver(job);
    }

    private void rescale() throws Exception {
        stop(job);
        start();
    }
}
