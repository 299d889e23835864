package io.flinklake.e2e.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.Sql;
import io.flinklake.maintenance.expire.SinkExpiry;
import io.flinklake.metastore.TableLocation;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.catalog.CatalogDescriptor;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.Snapshot;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UpkeepITCase extends MaintenanceCase {
    private static final int KEYS = 200;

    private final AtomicInteger refusals = new AtomicInteger();

    @Test
    void aThousandCheckpointsLeaveFewFilesManifestsAndSegments() throws Exception {
        declare(
                "(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)",
                "sink.expire-snapshots.older-than=0 s",
                "sink.expire-snapshots.retain-last=5");
        sql.run("CREATE INDEX by_v ON t (v)");
        JobClient job = upserts(1000, 1, "10 ms");
        job.getJobExecutionResult().get();

        assertThat(iceberg().rows()).isEqualTo(lastValues(1000));
        assertThat(iceberg().table().currentSnapshot().sequenceNumber()).isGreaterThan(1000);
        assertThat(iceberg().files()).hasSizeLessThan(60);
        assertThat(iceberg()
                        .table()
                        .currentSnapshot()
                        .allManifests(iceberg().table().io()))
                .hasSizeLessThan(210);
        assertThat(iceberg().table().snapshots()).hasSizeLessThan(100);
        assertThat(stored("data")).hasSizeLessThan(200);
        assertThat(stored("_lake/indexes")).hasSizeLessThan(200);
        assertThat(LakeCluster.values(job.getJobID().toString(), "upkeepFailures"))
                .containsOnly(0L);
    }

    @Test
    void expiryAfterAQuietTimeKeepsTheSnapshotAtWhichStreamsStand() throws Exception {
        declare("(id BIGINT, v BIGINT)");
        sql.run("INSERT INTO t VALUES (1, 1)");
        sql.run("INSERT INTO t VALUES (2, 2)");
        long stoodAt = iceberg().table().currentSnapshot().snapshotId();
        Thread.sleep(3100);
        iceberg().table().newAppend().commit();

        new SinkExpiry(null, Duration.ofSeconds(3), 1, null)
                .run(TableLocation.ofPath(path.toString()), new ReentrantLock());

        assertThat(iceberg().table().snapshots())
                .extracting(Snapshot::snapshotId)
                .hasSize(2)
                .contains(stoodAt);
    }

    @Test
    void itCanBeSwitchedOff() throws Exception {
        declare("(id BIGINT, v BIGINT)", "sink.compaction=false");
        upserts(30, 1, "10 ms").getJobExecutionResult().get();

        assertThat(iceberg().rows()).hasSize(30);
        // Two rows share a file where a barrier overtakes the first of them.
        assertThat(iceberg().files()).hasSizeBetween(15, 30);
        assertThat(iceberg().table().snapshots())
                .extracting(Snapshot::operation)
                .containsOnly("append");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void compactionExpiryUpsertsAndDeletesRaceWithoutHarm(int version) throws Exception {
        int victims = 4;
        numbers(1000);
        declare("(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)", "format-version=" + version);
        // The job never writes these keys, so each that is deleted must stay so.
        sql.run("INSERT INTO t SELECT n, n FROM numbers WHERE n >= %s", KEYS);
        LiveQuery copy = stream("SELECT * FROM t /*+ OPTIONS('scan.consumer-id' = 'copy') */");
        Eventually.holds(() -> assertThat(iceberg().table().refs()).containsKey("lake-consumer-copy"));

        int changes = 4000;
        JobClient job = upserts(changes, 100, "300 ms");
        CompletableFuture<JobExecutionResult> written = job.getJobExecutionResult();
        AtomicBoolean over = new AtomicBoolean();
        Sql other = Sql.batch();
        other.environment()
                .createCatalog(
                        "lake",
                        CatalogDescriptor.of(
                                "lake",
                                Configuration.fromMap(Map.of(
                                        "type",
                                        "lake",
                                        "warehouse",
                                        path.resolveSibling("other").toString()))));
        CompletableFuture<Integer> maintained = Meanwhile.call(() -> {
            int compactions = 0;
            // The sink's own compaction may be first every time, so go on past the job's end if necessary.
            for (int after = 0; !over.get() || (compactions == 0 && after++ == 0); ) {
                compactions += call(other, "compact").get(0).startsWith("0|") ? 0 : 1;
                call(other, "expire_snapshots", "older_than => '2 s'");
                // Each refused DELETE earns the next a longer pause, so that one gets through on any machine.
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(300L << refusals.get()));
            }
            return compactions;
        });
        try {
            for (int victim = 0; victim < victims; victim++) {
                deleteUntilItHolds("id >= %s AND MOD(id, 10) = %s".formatted(KEYS, victim));
            }
            written.get();
        } finally {
            over.set(true);
        }
        assertThat(maintained.get()).isPositive();

        List<String> expected = Stream.concat(
                        lastValues(changes).stream(),
                        IntStream.range(KEYS, 1000)
                                .filter(id -> id % 10 >= victims)
                                .mapToObj(id -> id + "|" + id))
                .sorted()
                .toList();
        assertThat(iceberg().rows()).isEqualTo(expected);
        copy.awaitRows(expected);
    }

    /** A statement whose snapshot expires while it runs is refused, and says to run it again. */
    private void deleteUntilItHolds(String condition) {
        Eventually.holds(() -> {
            Throwable refusal = catchThrowable(() -> sql.run("DELETE FROM t WHERE " + condition));
            if (refusal != null && !ExceptionUtils.stringifyException(refusal).contains("Run the statement again")) {
                throw new IllegalStateException(refusal);
            }
            refusals.updateAndGet(count -> refusal == null ? 0 : Math.min(5, count + 1));
            assertThat(refusal).isNull();
        });
    }

    /** Gives key {@code n * 7 % 200} the value n, for each n up to a count. */
    private JobClient upserts(int count, int perCheckpoint, String interval) {
        checkpointEvery(interval);
        List<RowData> rows = LongStream.range(0, count)
                .<RowData>mapToObj(n -> GenericRowData.of(n * 7 % KEYS, n))
                .toList();
        streaming.run("CREATE TABLE changes (id BIGINT, v BIGINT) %s", ScriptedTables.paced(rows, perCheckpoint));
        // One channel keeps the changes of a key in their order.
        return streaming
                .set("parallelism.default", "1")
                .environment()
                .executeSql("INSERT INTO t SELECT * FROM changes")
                .getJobClient()
                .orElseThrow();
    }

    private static List<String> lastValues(int count) {
        return IntStream.range(count - KEYS, count)
                .mapToObj(n -> n * 7 % KEYS + "|" + n)
                .sorted()
                .toList();
    }
}
