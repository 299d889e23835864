package io.flinklake.e2e.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.Slowly;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A lost segment costs time, never rows. */
class IndexFaultsITCase extends IndexCase {
    private static final String FORCED = "FROM t /*+ OPTIONS('scan.index' = 'ix') */";

    @Test
    void damageAnywhereInASegmentChangesNoResult() throws IOException {
        fill();
        sql.run("CREATE INDEX ix ON t (b DESC) INCLUDE (id)");
        sql.run("DELETE FROM t WHERE MOD(id, 10) = 0");
        List<String> queries = List.of(
                "SELECT COUNT(*), SUM(id), SUM(id * b) FROM t WHERE b > 100",
                "SELECT COUNT(*), SUM(a) FROM t WHERE b > 100");
        List<List<String>> expected = queries.stream().map(this::reference).toList();
        Path segment = indexFiles(".parquet").get(0);
        byte[] whole = Files.readAllBytes(segment);
        Random random = new Random(5);

        for (int round = 0; round < 12; round++) {
            byte[] damaged = round == 0 ? Arrays.copyOf(whole, whole.length / 2) : whole.clone();
            // Every other time in the page indexes or the footer.
            int at = damaged.length - 1 - random.nextInt(round % 2 == 0 ? damaged.length : 20_000);
            damaged[at] ^= (byte) (1 << random.nextInt(8));
            Files.write(segment, damaged);

            assertThat(queries.stream().map(query -> batch(query.replace("FROM t", FORCED))))
                    .as("byte %s", at)
                    .isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {".parquet", ".covers"})
    void aRefreshReplacesASegmentThatIsMissingOrUnreadable(String suffix) throws IOException {
        fill();
        sql.run("CREATE INDEX ix ON t (a)");
        String query = "SELECT a FROM t WHERE a = 7";

        Files.delete(indexFiles(suffix).get(0));
        assertRight(query);
        sql.run("ALTER INDEX ix ON t REFRESH");
        for (Path segment : indexFiles(".parquet")) {
            Files.writeString(segment, "garbage");
        }
        assertRight(query);
        TableResult result = sql.environment().executeSql(query.replace("FROM t", FORCED));
        QueryResults.fetch(result, Duration.ofSeconds(1));
        assertThat(LakeCluster.scanCounts(
                                result.getJobClient().orElseThrow().getJobID().toString())
                        .get("indexFallbacks"))
                .isPositive();
        sql.run("ALTER INDEX ix ON t REFRESH");

        assertThat(pagesRead(query)).isLessThan(10);
    }

    @ParameterizedTest
    @ValueSource(strings = {"failure", "pinned", "compiled"})
    void aBackfillGoesOnAfterItsIndexWasDropped(String restart) throws Exception {
        numbers(ROWS);
        // The declared time is coarser than the stored one, by which the index is ordered.
        declare("(id BIGINT, ts TIMESTAMP(6), p BIGINT) PARTITIONED BY (p)", "append-only=true");
        sql.run(
                "INSERT INTO t SELECT n, CAST('2026-01-01 00:00:00.' || LPAD(CAST(MOD(n * 7919, 50021) AS STRING), 6, '0') AS TIMESTAMP(6)), MOD(n, 3) FROM numbers");
        sql.run("CREATE INDEX ix ON t (ts DESC) INCLUDE (id)");
        declare("(id BIGINT, ts TIMESTAMP(3))");
        Path copy = declareOther("copied", "(id BIGINT)");
        String rows = "%s WHERE ts > TIMESTAMP '2026-01-01 00:00:00.010'";
        checkpointEvery("100 ms");
        Slowly.registerIn(streaming, 60);
        String insert = "INSERT INTO copied SELECT slowly(id) " + rows.formatted(FORCED);
        String plan = streaming.environment().compilePlanSql(insert).asJsonString();
        Supplier<JobClient> start = () -> !restart.equals("compiled")
                ? job(insert)
                : streaming
                        .environment()
                        .executePlan(PlanReference.fromJsonString(plan))
                        .getJobClient()
                        .orElseThrow();

        JobClient job = start.get();
        Slowly.awaitMoreRows(30_000);
        assertThat(LakeCluster.scanCounts(job.getJobID().toString()))
                .as("from the one segment")
                .containsEntry("filesRead", 1L);
        if (restart.equals("failure")) {
            sql.run("DROP INDEX ix ON t");
            Slowly.failOnce();
        } else {
            stop(job);
            sql.run("DROP INDEX ix ON t");
            job = start.get();
        }
        assertThat(Slowly.rowsSeen()).as("still in the backfill").isLessThan(150_000);
        Slowly.hurry();

        awaitTable(job, copy, reference("SELECT id " + rows.formatted("FROM t")));
    }
}
