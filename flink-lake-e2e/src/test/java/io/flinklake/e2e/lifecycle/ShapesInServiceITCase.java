package io.flinklake.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;

/** Runs bounded queries on a table while random changes are diverted from it, its rows expire, and the cluster fails. */
class ShapesInServiceITCase extends LifecycleCase {
    private static final List<String> QUERIES = List.of(
            "SELECT MOD(id, 5), MIN(v), MAX(v), COUNT(*) FROM %s GROUP BY MOD(id, 5)",
            "SELECT id, n FROM (SELECT *, RANK() OVER (PARTITION BY MOD(id, 3) ORDER BY v DESC) AS n FROM %s) WHERE n <= 5",
            "SELECT id, n FROM (SELECT *, DENSE_RANK() OVER (ORDER BY v) AS n FROM %s) WHERE n <= 2",
            "SELECT id, LAG(v) OVER (PARTITION BY MOD(id, 3) ORDER BY ts, id) FROM %s",
            "SELECT FLOOR(ts TO HOUR), SUM(v) FROM %s GROUP BY FLOOR(ts TO HOUR)");

    @Test
    void theResultsAreThoseOfATableThatLostNoRow() throws Exception {
        Random random = new Random(Long.getLong("lake.test.seed", 0));
        numbers(1200);
        Path late = path.resolveSibling("late");
        declare(EVENTS, LATENESS, "waterline.on-late=divert", "waterline.late-table=" + late);
        declareOther("feed", PLAIN);
        declareOther("whole", PLAIN);
        create("t", "feed", "whole");
        checkpointEvery("100 ms");
        allowRestarts();
        streaming.set("parallelism.default", "1");
        JobClient writer = job("INSERT INTO t SELECT * FROM feed");
        List<LiveQuery> streams =
                QUERIES.stream().map(query -> stream(query, "t")).toList();

        for (int round = 0; round < 4; round++) {
            // Each row is a minute later than the one before, so the last hour of each round may change.
            int newest = 300 * round + 299;
            String rows = "SELECT n, MOD(n * %s, 40), TIMESTAMPADD(MINUTE, CAST(n AS INT), %s) FROM numbers"
                    .formatted(1 + 2 * random.nextInt(50), at(0));
            for (String change : List.of(
                    "INSERT INTO %%s %s WHERE n / 300 = %s".formatted(rows, round),
                    "UPDATE %%s SET v = v + %s WHERE id > %s AND MOD(id, 3) = 0"
                            .formatted(random.nextInt(60) - 30, newest - 50),
                    "DELETE FROM %%s WHERE id > %s AND id < %s AND MOD(id, 7) = %s"
                            .formatted(newest - 50, newest, random.nextInt(7)))) {
                sql.run(change, "feed");
                sql.run(change, "whole");
            }
            Eventually.holds(
                    () -> assertThat(sql.rows("SELECT MAX(id) FROM t")).containsExactly(String.valueOf(newest)));
            sql.run("UPDATE feed SET v = 999 WHERE id = %s", newest - 100);
            if (round == 1) {
                failOver(writer);
            }
            assertThat(call("expire_rows", "1 d").get(0)).doesNotStartWith("0|");
        }

        for (int i = 0; i < streams.size(); i++) {
            streams.get(i).awaitRows(batch(QUERIES.get(i).formatted("whole")));
        }
        Eventually.holds(() -> assertThat(IcebergTable.load(late).rows()).hasSize(4));
        assertThat(iceberg().rows()).hasSizeLessThan(62);
    }
}
