package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Slowly;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Where a stream starts, and what it does when the table's history or schema changes under it. */
class PositionITCase extends StreamCase {
    @Test
    void eachStartModeBeginsWhereItSays() {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        Snapshot first = iceberg().table().currentSnapshot();
        sql.run("INSERT INTO t VALUES (2, 'b')");
        String select = "SELECT id FROM t /*+ OPTIONS(%s) */";

        LiveQuery latest = stream(select, "'scan.startup.mode' = 'latest'");
        LiveQuery byId = stream(
                select, "'scan.startup.mode' = 'from-snapshot', 'scan.snapshot-id' = '" + first.snapshotId() + "'");
        LiveQuery byTime = stream(
                select, "'scan.startup.mode' = 'from-snapshot', 'scan.timestamp' = '" + first.timestampMillis() + "'");
        LiveQuery initial = stream(select, "'scan.snapshot-id' = '" + first.snapshotId() + "'");
        iceberg().append(List.of(iceberg().row(3L, "c")));

        latest.awaitRows("3");
        byId.awaitRows("2", "3");
        byTime.awaitRows("2", "3");
        initial.awaitRows("1", "2", "3");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "'scan.startup.mode' = 'from-snapshot' | it needs 'scan.snapshot-id'",
                "'scan.startup.mode' = 'latest', 'scan.timestamp' = '2999-01-01 00:00:00' | Invalid 'scan.startup.mode' = 'latest'",
                "'scan.startup.mode' = 'earliest' | [initial, latest, from-snapshot]",
                "'scan.discovery-interval' = '0 s' | Use 1 ms or more",
                "'scan.consumer-id' = ' ' | 'scan.consumer-id': it is empty"
            })
    void optionsThatMakeNoSenseAreRefused(String options, String message) {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");

        assertThatThrownBy(() -> stream("SELECT * FROM t /*+ OPTIONS(%s) */", options))
                .hasStackTraceContaining(message);
    }

    @Test
    void aRollbackFailsTheJobWithoutEndlessRestarts() {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        long first = snapshotId();
        sql.run("INSERT INTO t VALUES (2, 'b')");
        streaming.set("restart-strategy.type", "exponential-delay");
        LiveQuery query = stream("SELECT id FROM t").awaitRows("1", "2");

        iceberg().table().manageSnapshots().rollbackTo(first).commit();

        query.awaitFailure("rolled back", "start the job without its state");
    }

    @Test
    void anExpiredSnapshotIsNeverSkipped() throws Exception {
        Path copy = copyAndStop();
        sql.run("INSERT INTO t VALUES (3, 'c')");
        sql.run("INSERT INTO t VALUES (4, 'd')");
        expire();

        awaitFailure(job("INSERT INTO copied SELECT * FROM t"), "has expired", "INSERT OVERWRITE");
        assertThat(IcebergTable.load(copy).rows()).containsExactly("1|a", "2|b");
    }

    @Test
    void anAppendCanBeReadAfterTheSnapshotBeforeItHasExpired() throws Exception {
        Path copy = copyAndStop();
        sql.run("INSERT INTO t VALUES (3, 'c')");
        expire();

        awaitTable(job("INSERT INTO copied SELECT * FROM t"), copy, List.of("1|a", "2|b", "3|c"));
    }

    @Test
    void aConsumersTagLetsItCatchUpAcrossExpiredCommits() throws Exception {
        Path copy = copyAndStop("scan.consumer-id=my copy");
        assertThat(taggedSnapshot()).isEqualTo(snapshotId());
        sql.run("DELETE FROM t WHERE id = 1");
        sql.run("INSERT INTO t VALUES (2, 'x'), (3, 'c')");
        iceberg().compact();
        sql.run("INSERT INTO t VALUES (4, 'd')");
        expire();
        assertThat(iceberg().table().snapshots()).hasSize(2);

        awaitTable(job("INSERT INTO copied SELECT * FROM t"), copy, List.of("2|x", "3|c", "4|d"));
        Eventually.holds(() -> assertThat(taggedSnapshot()).isEqualTo(snapshotId()));
    }

    @Test
    void aConsumerThatLosesItsPlaceGoesBackToItsTag() {
        declare(KEYED, "scan.consumer-id=my copy");
        sql.run("INSERT INTO t VALUES (1, 'a')");
        checkpointOnlyOnRequest();
        Slowly.registerIn(streaming, 1000);
        streaming.run("CREATE TABLE nowhere (id BIGINT) WITH ('connector' = 'blackhole')");
        JobClient job = job("INSERT INTO nowhere SELECT slowly(id) FROM t");
        Eventually.holds(() -> assertThat(iceberg().table().refs()).hasSize(2));
        sql.run("INSERT INTO t VALUES (2, 'b')");
        Eventually.holds(() -> assertThat(Slowly.rowsSeen()).isEqualTo(2));

        IcebergTable other = iceberg();
        Transaction atOnce = other.table().newTransaction();
        for (long id = 3; id <= 4; id++) {
            atOnce.newAppend()
                    .appendFile(other.write(List.of(other.row(id, "x"))).get(0))
                    .commit();
        }
        atOnce.expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
        atOnce.commitTransaction();

        Eventually.holds(() -> {
            if (job.getJobStatus().get().isTerminalState()) {
                job.getJobExecutionResult().get();
            }
            assertThat(Slowly.rowsSeen())
                    .as("two rows, and after the restart all four")
                    .isEqualTo(6);
        });
    }

    @Test
    void aStreamThatHasEmittedNothingNeedsNoEarlySnapshot() throws Exception {
        IcebergTable empty = IcebergTable.create(
                path,
                new Schema(Types.NestedField.optional(1, "id", Types.LongType.get())),
                PartitionSpec.unpartitioned(),
                3);
        declare("(id BIGINT)");
        Path copy = declareOther("copied", "(id BIGINT PRIMARY KEY NOT ENFORCED)");
        checkpointEvery("100 ms");
        streaming.set("table.exec.sink.require-on-conflict", "false");
        stop(job("INSERT INTO copied SELECT * FROM t"));
        for (long id = 1; id <= 3; id++) {
            empty.append(List.of(empty.row(id)));
        }
        expire();

        awaitTable(job("INSERT INTO copied SELECT * FROM t"), copy, List.of("1", "2", "3"));
    }

    @Test
    void aBackfillThatNoCheckpointHoldsIsKeptButIsNoPositionToStartFrom() {
        declare(KEYED, "scan.consumer-id=my copy");
        sql.run("INSERT INTO t VALUES (1, 'a')");
        checkpointOnlyOnRequest();

        stream("SELECT id FROM t");

        Eventually.holds(() -> assertThat(iceberg().table().refs()).containsOnlyKeys("main", "lake-reading-my copy"));
        assertThatThrownBy(() -> stream("SELECT id FROM t /*+ OPTIONS('scan.startup.mode' = 'from-snapshot') */"))
                .hasStackTraceContaining("it needs 'scan.snapshot-id'");
    }

    @Test
    void aNewJobCanStartAtAConsumersTag() throws Exception {
        declare(KEYED, "scan.consumer-id=my copy");
        sql.run("INSERT INTO t VALUES (1, 'a')");
        LiveQuery first = stream("SELECT id FROM t");
        sql.run("INSERT INTO t VALUES (2, 'b')");
        Eventually.holds(() -> assertThat(taggedSnapshot()).isEqualTo(snapshotId()));
        first.job.cancel().get();
        sql.run("INSERT INTO t VALUES (3, 'c')");

        stream("SELECT id FROM t /*+ OPTIONS('scan.startup.mode' = 'from-snapshot') */")
                .awaitRows("3");
    }

    @Test
    void aSchemaChangeFailsOnlyTheStreamsThatItBreaks() {
        declare("(id BIGINT, n INT, v STRING)");
        sql.run("INSERT INTO t VALUES (1, 1, 'a')");
        LiveQuery ids = stream("SELECT id FROM t").awaitRows("1");
        LiveQuery filtered = stream("SELECT id FROM t WHERE v = 'a'").awaitRows("1");
        LiveQuery narrow = stream("SELECT n FROM t").awaitRows("1");

        iceberg()
                .table()
                .updateSchema()
                .deleteColumn("v")
                .updateColumn("n", Types.LongType.get())
                .addColumn("w", Types.DateType.get())
                .commit();
        iceberg().append(List.of(iceberg().row(2L, 1L << 40, null)));

        ids.awaitRows("1", "2");
        filtered.awaitFailure("column 'v' was dropped", "Change the DDL");
        narrow.awaitFailure("column 'n' is now of type long");
    }

    @Test
    void aRestoreWithAnotherFilterFailsWithoutEndlessRestarts() throws Exception {
        Path copy = copyAndStop();
        sql.run("INSERT INTO t VALUES (3, 'c')");

        awaitFailure(job("INSERT INTO copied SELECT * FROM t WHERE id > 1"), "another filter", "without its state");
        assertThat(IcebergTable.load(copy).rows()).containsExactly("1|a", "2|b");

        awaitTable(job("INSERT INTO copied SELECT * FROM t"), copy, List.of("1|a", "2|b", "3|c"));
    }

    @Test
    void aHalfReadFolderIsRestoredOnlyWithItsFilter() throws Exception {
        numbers(1_000_000);
        checkpointOnlyOnRequest();
        Slowly.registerIn(streaming, 1);
        streaming.run("CREATE TABLE nowhere (n BIGINT) WITH ('connector' = 'blackhole')");
        String insert = "INSERT INTO nowhere SELECT slowly(n) FROM numbers WHERE n > ";
        JobClient first = job(insert + 5);
        Eventually.holds(() -> assertThat(Slowly.rowsSeen()).isPositive());
        stop(first);

        awaitFailure(job(insert + 4), "another filter", "without its state");
        awaitRunning(job(insert + 5));
    }

    @Test
    void metricsShowTheBackfillAndTheLag() {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        sql.run("INSERT INTO t VALUES (1, 'b')");

        LiveQuery query = stream("SELECT * FROM t").awaitRows("1|b");

        Eventually.holds(
                () -> assertThat(LakeCluster.gauges(query.job.getJobID().toString()))
                        .containsAllEntriesOf(Map.of("backfillProgress", 1.0, "snapshotLag", 0, "timeLagMs", 0L)));
    }

    private Path copyAndStop(String... options) throws Exception {
        declare(KEYED, options);
        Path copy = declareOther("copied", KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        checkpointEvery("100 ms");
        JobClient job = job("INSERT INTO copied SELECT * FROM t");
        awaitTable(job, copy, List.of("1|a", "2|b"));
        stop(job);
        return copy;
    }

    private Long taggedSnapshot() {
        SnapshotRef tag = iceberg().table().refs().get("lake-consumer-my copy");
        return tag == null ? null : tag.snapshotId();
    }

    private void expire() {
        iceberg()
                .table()
                .expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .retainLast(1)
                .commit();
    }
}
