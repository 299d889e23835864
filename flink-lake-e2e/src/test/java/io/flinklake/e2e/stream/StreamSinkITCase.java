package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.apache.flink.table.api.PlanReference;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StreamSinkITCase extends StreamCase {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aBoundedInputIsCommittedAtItsEnd(boolean checkpointing) {
        numbers(10);
        declare("(id BIGINT, n BIGINT, PRIMARY KEY (id) NOT ENFORCED)");
        if (checkpointing) {
            checkpointOnlyOnRequest();
        }

        streaming.run("INSERT INTO t VALUES (0, 99), (7, 99)");
        streaming.run("INSERT INTO t SELECT MOD(n, 3), COUNT(*) FROM numbers GROUP BY MOD(n, 3)");

        assertThat(iceberg().rows()).containsExactly("0|4", "1|3", "2|3", "7|99");
        assertThat(iceberg().table().snapshots()).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void debeziumChangesMoveAKeyBetweenPartitionsWithoutEqualityDeletes(int version) throws IOException {
        Path topic = Files.createDirectory(path.resolveSibling("topic"));
        streaming
                .set("parallelism.default", "1")
                .run(
                        "CREATE TABLE cdc (id BIGINT, p STRING, PRIMARY KEY (id) NOT ENFORCED) WITH ('connector' = 'filesystem',"
                                + " 'format' = 'debezium-json', 'path' = '%s', 'source.monitor-interval' = '50 ms')",
                        topic);
        declare(
                "(id BIGINT, p STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (p)",
                "format-version=" + version,
                "sink.parallelism=2");
        checkpointEvery("100 ms");
        JobClient job = job("INSERT INTO t SELECT * FROM cdc");

        send(
                topic,
                LongStream.rangeClosed(1, 8)
                        .mapToObj(id -> event("c", id, null, "a"))
                        .toArray(String[]::new));
        awaitTable(job, path, List.of("1|a", "2|a", "3|a", "4|a", "5|a", "6|a", "7|a", "8|a"));
        send(
                topic,
                event("u", 1, "a", "b"),
                event("u", 1, "b", "c"),
                event("d", 2, "a", null),
                event("d", 3, "a", null),
                event("c", 3, null, "d"),
                event("c", 9, null, "a"),
                event("d", 9, "a", null));
        awaitTable(job, path, List.of("1|c", "3|d", "4|a", "5|a", "6|a", "7|a", "8|a"));

        assertThat(iceberg().files())
                .flatMap(FileScanTask::deletes)
                .isNotEmpty()
                .allMatch(file -> file.content() == FileContent.POSITION_DELETES
                        && (file.format() == FileFormat.PUFFIN) == (version == 3));
        Eventually.holds(() -> assertThat(path.resolve("_lake/keys")).isEmptyDirectory());
    }

    @Test
    void aQuietJobMakesNoSnapshotAndItsNewTableCanBeStreamedAtOnce() throws Exception {
        declare("(id BIGINT, p STRING) PARTITIONED BY (p)", "append-only=true");
        Path copy = declareOther("copied", "(id BIGINT, p STRING) PARTITIONED BY (p)", "append-only=true");
        sql.run("INSERT INTO t SELECT * FROM (VALUES (1, 'a')) WHERE FALSE");
        checkpointOnlyOnRequest();
        JobClient job = job("INSERT INTO copied SELECT * FROM t");
        awaitRunning(job);
        LiveQuery query = new LiveQuery(withoutCheckpoints("SELECT * FROM copied"));

        LakeCluster.get().triggerCheckpoint(job.getJobID()).get();
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'a')");
        Eventually.holds(() -> {
            LakeCluster.get().triggerCheckpoint(job.getJobID()).get();
            assertThat(query.rows()).containsExactly("1|a", "2|b", "3|a");
        });
        LakeCluster.get().triggerCheckpoint(job.getJobID()).get();
        stop(job);

        assertThat(IcebergTable.load(copy).table().snapshots())
                .isNotEmpty()
                .allSatisfy(snapshot -> assertThat(snapshot.summary()).containsKey("added-records"));
        assertThat(IcebergTable.load(copy).files()).hasSize(2);
    }

    @Test
    void aCommitOfASavepointIsNotRepeatedUnderANewJobIdEvenAfterExpiry() throws Exception {
        Path copy = startAppending();
        JobClient first = job("INSERT INTO copied SELECT * FROM t");
        awaitWritten(first, 1);
        stop(first);
        sql.run("INSERT INTO copied VALUES (100)");
        IcebergTable.load(copy)
                .table()
                .expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .retainLast(1)
                .commit();

        sql.run("INSERT INTO t VALUES (2)");
        JobClient second = job("INSERT INTO copied SELECT * FROM t");
        awaitWritten(second, 1);
        stop(second);

        assertThat(IcebergTable.load(copy).rows()).containsExactly("1", "100", "2");
    }

    @Test
    void aSavepointThatWasNeverCommittedIsCommittedByItsRestore() throws Exception {
        Path copy = startAppending();
        JobClient first = job("INSERT INTO copied SELECT * FROM t");
        awaitWritten(first, 1);
        restoreFrom(first.triggerSavepoint(savepoints(), SavepointFormatType.CANONICAL)
                .get());
        first.cancel().get();
        assertThat(IcebergTable.load(copy).rows()).isEmpty();

        awaitTable(job("INSERT INTO copied SELECT * FROM t"), copy, List.of("1"));
    }

    @Test
    void afterARewindLowerCheckpointsAreCommittedAgain() throws Exception {
        Path copy = startAppending();
        JobClient first = job("INSERT INTO copied SELECT * FROM t");
        awaitWritten(first, 1);
        stop(first);
        long atSavepoint = IcebergTable.load(copy).table().currentSnapshot().snapshotId();
        JobClient second = job("INSERT INTO copied SELECT * FROM t");
        awaitRunning(second);
        for (int i = 0; i < 5; i++) {
            LakeCluster.get().triggerCheckpoint(second.getJobID()).get();
        }
        sql.run("INSERT INTO t VALUES (2)");
        awaitWritten(second, 1);
        second.stopWithSavepoint(false, savepoints(), SavepointFormatType.CANONICAL)
                .get();
        assertThat(IcebergTable.load(copy).rows()).containsExactly("1", "2");
        IcebergTable.load(copy)
                .table()
                .manageSnapshots()
                .rollbackTo(atSavepoint)
                .commit();

        JobClient rewound = job("INSERT INTO copied SELECT * FROM t");
        awaitWritten(rewound, 1);
        stop(rewound);

        assertThat(IcebergTable.load(copy).rows()).containsExactly("1", "2");
    }

    @Test
    void stateIsNotRestoredIntoAnotherTable() throws Exception {
        startAppending();
        JobClient first = job("INSERT INTO copied SELECT * FROM t");
        awaitWritten(first, 1);
        stop(first);
        declareAt(path.resolveSibling("elsewhere"), "copied", "(id BIGINT)");

        awaitFailure(job("INSERT INTO copied SELECT * FROM t"), "files for another table");
    }

    @Test
    void itStaysRightBesideCompactionsDeletesAndMerges() throws Exception {
        numbers(300);
        String columns = "(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)";
        declare(columns);
        Path copy = declareOther("copied", columns);
        sql.run("INSERT INTO copied SELECT n, -1 FROM numbers");
        sql.run("INSERT INTO t SELECT n, 0 FROM numbers WHERE n < 200");
        checkpointEvery("50 ms");
        JobClient job = job("INSERT INTO copied SELECT * FROM t");

        for (int round = 1; round <= 4; round++) {
            sql.run("UPDATE t SET v = %s WHERE MOD(id, %s) = 0", round, round);
            Eventually.holds(() -> assertThat(catchThrowable(
                            () -> IcebergTable.besideOtherWriters(copy).compact()))
                    .as("Iceberg refuses a compaction whose files got new deletes")
                    .isNull());
            sql.run("UPDATE t SET v = v + 10 WHERE MOD(id, 7) = %s", round);
            runAgainOnConflict("DELETE FROM copied WHERE id = " + (200 + round));
            runAgainOnConflict(
                    "MERGE INTO copied c USING (SELECT n FROM numbers WHERE n >= 250) s ON c.id = s.n WHEN MATCHED THEN UPDATE SET v = v - 1");
        }

        awaitTable(
                job,
                copy,
                batch(
                        "SELECT * FROM t UNION ALL SELECT n, CASE WHEN n < 250 THEN -1 ELSE -5 END FROM numbers WHERE n = 200 OR n > 204"));
    }

    @Test
    void anAddedColumnIsHarmlessAndADroppedOneFailsTheJob() {
        declare(KEYED);
        Path copy = declareOther("copied", KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        checkpointEvery("100 ms");
        JobClient job = job("INSERT INTO copied SELECT * FROM t");
        awaitTable(job, copy, List.of("1|a"));

        IcebergTable.besideOtherWriters(copy)
                .table()
                .updateSchema()
                .addColumn("extra", Types.IntegerType.get())
                .commit();
        sql.run("UPDATE t SET v = 'b'");
        awaitTable(job, copy, List.of("1|b|NULL"));
        IcebergTable.besideOtherWriters(copy)
                .table()
                .updateSchema()
                .deleteColumn("v")
                .commit();
        sql.run("UPDATE t SET v = 'c'");

        awaitFailure(job, "column 'v' was dropped", "Change the DDL");
    }

    @Test
    void badInputIsRefusedByName() {
        numbers(3);
        declare(KEYED);
        declareOther("plain", "(id BIGINT, v STRING)");
        sql.run("INSERT INTO t VALUES (1, 'a')");
        declareAs("undeclared", "(id BIGINT, v STRING)");

        refuses("INSERT INTO plain SELECT * FROM t", "plain: it has no PRIMARY KEY");
        refuses("INSERT INTO t SELECT * FROM t", "Set 'execution.checkpointing.interval'");

        refuses("INSERT INTO t SELECT NULLIF(n, 1), 'x' FROM numbers", "Column 'id' is NOT NULL");
        refuses("INSERT INTO undeclared SELECT NULLIF(n, 1), 'x' FROM numbers", "column 'id'");
        assertThat(iceberg().rows()).containsExactly("1|a");
    }

    @Test
    void aCompiledPlanRunsAndRestores() throws Exception {
        declare(KEYED);
        Path copy = declareOther("copied", KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        checkpointEvery("100 ms");
        String plan = streaming
                .environment()
                .compilePlanSql("INSERT INTO copied SELECT * FROM t WHERE v < 'x'")
                .asJsonString();
        Supplier<JobClient> start = () -> streaming
                .environment()
                .executePlan(PlanReference.fromJsonString(plan))
                .getJobClient()
                .orElseThrow();
        JobClient first = start.get();
        awaitTable(first, copy, List.of("1|a", "2|b"));
        stop(first);

        sql.run("UPDATE t SET v = 'z' WHERE id = 1");

        awaitTable(start.get(), copy, List.of("2|b"));
    }

    private Path startAppending() {
        declare("(id BIGINT)", "append-only=true");
        sql.run("INSERT INTO t VALUES (1)");
        checkpointOnlyOnRequest();
        return declareOther("copied", "(id BIGINT)");
    }

    private static void awaitWritten(JobClient job, long rows) {
        awaitRunning(job);
        Eventually.holds(() ->
                assertThat(LakeCluster.recordsInto(job.getJobID(), "Write")).isEqualTo(rows));
    }

    private TableResult withoutCheckpoints(String query) {
        Sql session = Sql.streaming();
        session.run(
                "CREATE TABLE copied (id BIGINT, p STRING) %s",
                with(path.resolveSibling("copied"), "scan.discovery-interval=20 ms"));
        return session.environment().executeSql(query);
    }

    private void runAgainOnConflict(String statement) {
        Eventually.holds(() -> {
            Throwable failure = catchThrowable(() -> sql.run(statement));
            if (failure != null
                    && !ExceptionUtils.stringifyException(failure).contains("conflicts with a concurrent commit")) {
                throw new IllegalStateException(failure);
            }
            assertThat(failure).isNull();
        });
    }

    private void refuses(String statement, String message) {
        assertThatThrownBy(() -> streaming.run(statement)).hasStackTraceContaining(message);
    }

    private static String event(String operation, long id, String before, String after) {
        UnaryOperator<String> row = p -> p == null ? "null" : "{\"id\": %s, \"p\": \"%s\"}".formatted(id, p);
        return "{\"op\": \"%s\", \"before\": %s, \"after\": %s}"
                .formatted(operation, row.apply(before), row.apply(after));
    }

    private static void send(Path topic, String... events) throws IOException {
        Files.move(Files.write(topic.resolve(".draft"), List.of(events)), topic.resolve(UUID.randomUUID() + ".json"));
    }
}
