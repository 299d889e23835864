package io.flinklake.e2e.read;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.Sql;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.LongStream;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;

/** The source inside a running job: its metrics, and its place after a failure. */
@ExtendWith(LakeCluster.class)
class SourceRuntimeITCase {
    private static final AtomicInteger ROWS_SEEN = new AtomicInteger();

    @TempDir
    Path folder;

    /** Fails once, well after the first checkpoints. */
    public static final class Stumble extends ScalarFunction {
        public Long eval(Long id) throws InterruptedException {
            int seen = ROWS_SEEN.incrementAndGet();
            if (seen == 150_000) {
                throw new IllegalStateException("a planned failure");
            }
            if (seen < 150_000 && seen % 100 == 0) {
                Thread.sleep(2);
            }
            return id;
        }
    }

    @Test
    void aRestoredScanGoesOnWhereItsCheckpointWas() throws SQLException {
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (SELECT range AS id, md5(range::VARCHAR) AS pad FROM range(300000)) TO '%s' (ROW_GROUP_SIZE 50000)",
                    folder.resolve("a.parquet"));
        }
        Sql sql = Sql.streaming()
                .set("execution.checkpointing.interval", "100 ms")
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.delay", "10 ms");
        sql.environment().createTemporaryFunction("stumble", Stumble.class);
        sql.run("CREATE TABLE t (id BIGINT) WITH ('connector' = 'lake', 'path' = '%s')", folder);

        List<Row> rows = sql.collect("SELECT stumble(id) FROM t WHERE id <> 77");

        assertThat(rows.stream()
                        .mapToLong(row -> (Long) row.getField(0))
                        .sorted()
                        .toArray())
                .isEqualTo(LongStream.range(0, 300_000).filter(id -> id != 77).toArray());
        assertThat(ROWS_SEEN.get()).as("it failed, and did not start over").isBetween(300_000, 440_000);
    }

    @Test
    void metricsCountWhatWasReadAndSkipped() throws Exception {
        Sql sql = Sql.batch().set("parallelism.default", "1");
        sql.run(
                "CREATE TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0',"
                        + " 'fields.n.end' = '29999', 'number-of-rows' = '30000', 'rows-per-second' = '100000000')");
        sql.run(
                "CREATE TABLE t (id BIGINT, v BIGINT, part BIGINT) PARTITIONED BY (part) WITH ('connector' = 'lake', 'path' = '%s',"
                        + " 'sort-by' = 'id', 'write.parquet.page-row-limit' = '1000')",
                folder);
        sql.run("INSERT INTO t SELECT n, -n, n / 10000 FROM numbers");

        var result = sql.environment().executeSql("SELECT v FROM t WHERE id = 12345");
        var job = result.getJobClient().orElseThrow().getJobID();
        assertThat(QueryResults.fetch(result, Duration.ofSeconds(10))).containsExactly(Row.of(-12345L));

        Map<String, Long> counts = LakeCluster.scanCounts(job.toString());
        assertThat(counts)
                .containsAllEntriesOf(Map.of(
                        "filesRead",
                        1L,
                        "filesSkipped",
                        2L,
                        "rowGroupsRead",
                        1L,
                        "rowGroupsSkipped",
                        0L,
                        "pagesRead",
                        2L,
                        "pagesSkipped",
                        18L));
        assertThat(counts.get("bytesRead")).isPositive().isLessThan(counts.get("bytesSkipped"));
    }
}
