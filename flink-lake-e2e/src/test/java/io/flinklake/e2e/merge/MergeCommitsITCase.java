package io.flinklake.e2e.merge;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What merging writes to a table, and how it meets other writers, the waterline and the table's upkeep. */
class MergeCommitsITCase extends StreamCase {
    private static final String VERSIONED = "(id BIGINT, v BIGINT, version BIGINT, PRIMARY KEY (id) NOT ENFORCED)";
    private static final String[] SUMS = {"merge-engine=aggregation", "fields.v.aggregate-function=sum"};

    @ParameterizedTest
    @ValueSource(
            strings = {
                "sequence.field=version",
                "merge-engine=first-row",
                "merge-engine=partial-update",
                "merge-engine=aggregation"
            })
    void aChangeThatAltersNothingWritesNothing(String option) throws Exception {
        declare(
                "(id BIGINT, v ROW<a ARRAY<STRING>, d DECIMAL(30, 2)>, version TIMESTAMP(9), PRIMARY KEY (id) NOT ENFORCED)",
                option);
        String row = "(%s, ROW(ARRAY['x', CAST(NULL AS STRING)], 1.5), TIMESTAMP '2024-01-01 00:00:00.123456789')";
        sql.run("INSERT INTO t VALUES " + row, 1);
        long snapshot = snapshotId();

        sql.run("INSERT INTO t VALUES " + row, 1);
        assertThat(snapshotId()).isEqualTo(snapshot);

        sql.run("INSERT INTO t VALUES " + row + ", " + row, 1, 2);
        assertThat(iceberg().table().currentSnapshot().summary())
                .containsEntry("added-records", "1")
                .containsEntry("lake.rows-updated", "0");
        assertThat(path.resolve("_lake/changes").toFile().list()).isNullOrEmpty();
        assertThat(path.resolve("data").toFile().list()).hasSize(2);
    }

    @Test
    void aDeletedKeyIsRememberedAcrossUpkeepAndAWiderKeyUntilARollback() throws Exception {
        declare(VERSIONED.replace("BIGINT", "INT"), "sequence.field=version");
        sql.run("INSERT INTO t VALUES (1, 1, 1), (2, 1, 1)");
        iceberg()
                .table()
                .updateSchema()
                .updateColumn("id", Types.LongType.get())
                .commit();
        declare(VERSIONED.replace("version BIGINT", "version INT").replace("v BIGINT", "v INT"));
        feed(
                "id BIGINT, v INT, version INT",
                GenericRowData.ofKind(RowKind.DELETE, 2L, 1, 5),
                GenericRowData.ofKind(RowKind.DELETE, 3L, null, 5));
        iceberg()
                .table()
                .updateSchema()
                .updateColumn("version", Types.LongType.get())
                .updateColumn("v", Types.LongType.get())
                .commit();
        declare(VERSIONED);
        PathProcedures.callOn(sql, "compact", path);
        PathProcedures.callOn(sql, "expire_snapshots", path, "0 s");
        PathProcedures.callOn(sql, "remove_orphan_files", path, "0 s");
        long before = snapshotId();

        sql.run("INSERT INTO t VALUES (2, 4, 4), (3, 4, 4), (4, 4, 4)");
        assertThat(iceberg().rows()).containsExactly("1|1|1", "4|4|4");

        feed("id BIGINT, v BIGINT, version BIGINT", GenericRowData.ofKind(RowKind.DELETE, 4L, 1L, 99L));
        sql.run("CALL paths.sys.`rollback`('%s', %s)", path.toString().replace("'", "''"), before);
        sql.run("INSERT INTO t VALUES (2, 4, 4), (3, 5, 5), (4, 4, 4)");
        assertThat(iceberg().rows()).containsExactly("1|1|1", "3|5|5", "4|4|4");

        sql.run("INSERT OVERWRITE t VALUES (1, 0, 0)");
        sql.run("INSERT INTO t VALUES (2, 0, 0)");
        assertThat(iceberg().rows()).containsExactly("1|0|0", "2|0|0");
        assertThat(path.resolve("_lake/tombstones").toFile().list()).isNullOrEmpty();
    }

    @Test
    void aJobWhoseTableStartsToMergeFailsAndItsLastCheckpointMergesEveryLaterChange() throws Exception {
        declare("(id BIGINT PRIMARY KEY NOT ENFORCED, v BIGINT)");
        declareOther("amounts", "(id BIGINT, v BIGINT)", "append-only=true");
        sql.run("INSERT INTO amounts VALUES (1, 500)");
        Path checkpoints = path.resolveSibling("checkpoints");
        checkpointEvery("100 ms");
        streaming.set("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
        JobClient plain = job("INSERT INTO t SELECT * FROM amounts");
        awaitTable(plain, path, List.of("1|500"));

        iceberg()
                .table()
                .updateProperties()
                .set("lake.option.merge-engine", "aggregation")
                .set("lake.option.fields.v.aggregate-function", "sum")
                .commit();
        sql.run("INSERT INTO amounts VALUES (1, 3), (1, 4)");
        awaitFailure(plain, "its merge options have changed");
        try (Stream<Path> files =
                Files.walk(checkpoints.resolve(plain.getJobID().toString()))) {
            restoreFrom(files.filter(file -> file.endsWith("_metadata"))
                    .findAny()
                    .orElseThrow()
                    .getParent()
                    .toString());
        }

        awaitTable(job("INSERT INTO t SELECT * FROM amounts"), path, List.of("1|507"));
    }

    @Test
    void aDeletedKeyIsForgottenAfterItsRetention() throws Exception {
        declare(VERSIONED, "sequence.field=version", "sequence.delete-retention=1 ms");
        feed("id BIGINT, v BIGINT, version BIGINT", GenericRowData.ofKind(RowKind.DELETE, 1L, 1L, 5L));

        sql.run("INSERT INTO t VALUES (1, 1, 1)");

        assertThat(iceberg().rows()).containsExactly("1|1|1");
        assertThat(path.resolve("_lake/tombstones").toFile().list()).isNullOrEmpty();
    }

    @Test
    void theOldRowOfAnUpdateDeletesOnlyARowThatHasMovedAway() throws Exception {
        declare(VERSIONED, "sequence.field=version");
        sql.run("INSERT INTO t VALUES (1, 1, 5), (2, 1, 5), (3, 1, 5)");

        feed(
                "id BIGINT, v BIGINT, version BIGINT",
                GenericRowData.ofKind(RowKind.UPDATE_BEFORE, 1L, 1L, 5L),
                GenericRowData.ofKind(RowKind.UPDATE_AFTER, 1L, 2L, 3L),
                GenericRowData.ofKind(RowKind.UPDATE_BEFORE, 2L, 1L, 5L),
                GenericRowData.ofKind(RowKind.UPDATE_AFTER, 4L, 1L, 6L),
                GenericRowData.ofKind(RowKind.UPDATE_AFTER, 3L, 2L, 5L),
                GenericRowData.ofKind(RowKind.UPDATE_BEFORE, 3L, 1L, 5L));

        assertThat(iceberg().rows()).containsExactly("1|1|5", "3|2|5", "4|1|6");
    }

    @Test
    void aRunningJobKeepsAddedColumnsAndFoldsRowsThatAnotherEngineAppends() throws Exception {
        declare(VERSIONED, SUMS);
        declareOther("feed", "(id BIGINT, v BIGINT)", "append-only=true");
        sql.run("INSERT INTO feed VALUES (1, 1), (2, 1)");
        checkpointEvery("50 ms");
        JobClient job = job("INSERT INTO t (id, v) SELECT * FROM feed");
        awaitTable(job, path, List.of("1|1|NULL", "2|1|NULL"));

        iceberg()
                .table()
                .updateSchema()
                .addColumn("note", Types.StringType.get())
                .commit();
        IcebergTable table = iceberg();
        table.append(List.of(table.row(1L, 10L, 7L, "theirs")));
        sql.run("UPDATE t SET v = 100 WHERE id = 2");
        sql.run("INSERT INTO feed VALUES (1, 2), (2, 2)");

        awaitTable(job, path, List.of("1|13|7|theirs", "2|102|NULL|NULL"));
    }

    @Test
    void concurrentStatementsEachAddTheirAmounts() throws Exception {
        numbers(3000);
        declare(VERSIONED, SUMS);
        sql.run("INSERT INTO t (id, v) SELECT n, 1 FROM numbers WHERE n < 1000");

        List<TableResult> running = IntStream.range(0, 3)
                .mapToObj(
                        i -> sql.environment().executeSql("INSERT INTO t (id, v) SELECT MOD(n, 1500), 10 FROM numbers"))
                .toList();
        for (TableResult statement : running) {
            statement.await();
        }

        assertThat(sql.rows("SELECT v, COUNT(*) FROM t GROUP BY v")).containsExactly("60|500", "61|1000");
    }

    @Test
    void aStreamingOverwriteStartsItsSumsAnewOnlyOnce() throws Exception {
        declare(VERSIONED, SUMS);
        declareOther("feed", VERSIONED);
        sql.run("INSERT INTO t VALUES (1, 9223372036854775807, 0), (9, 9, 9)");
        sql.run("INSERT INTO feed VALUES (10, 5, 1), (11, 6, 1)");
        checkpointEvery("50 ms");
        String insert = "INSERT OVERWRITE t (id, v) SELECT version, v FROM feed";
        assertThat(streaming.explain(insert)).doesNotContain("upsertMaterialize");
        JobClient first = job(insert);
        awaitTable(first, path, List.of("1|11|NULL"));
        stop(first);

        sql.run("UPDATE feed SET version = 2 WHERE id = 11");

        awaitTable(job(insert), path, List.of("1|5|NULL", "2|6|NULL"));
    }

    @Test
    void onlyTheLateChangesOfAKeyAreDivertedEvenAfterTheJobHasFailedOnThem() throws Exception {
        declare(
                "(id BIGINT, v BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK(), PRIMARY KEY (id) NOT ENFORCED)",
                SUMS[0],
                SUMS[1],
                "waterline.lateness=1 h");
        Path late = declareOther("late", "(id BIGINT, v BIGINT, _change_type STRING)");
        declareOther("feed", "(id BIGINT, v BIGINT, ts TIMESTAMP(3))", "append-only=true");
        sql.run("INSERT INTO t VALUES (0, 1, %s), (1, 1, %s), (2, 1, %s)", at(1), at(8), at(12));
        PathProcedures.callOn(
                sql,
                "expire_rows",
                path,
                Duration.between(Instant.parse("2020-01-01T04:00:00Z"), Instant.now())
                                .toMinutes() + " min");
        sql.run(
                "INSERT INTO feed VALUES (0, 5, %s), (1, 10, %s), (2, 20, %s), (2, 40, CAST(NULL AS TIMESTAMP(3))), (3, 80, %s)",
                at(12), at(12), at(2), at(12));
        checkpointEvery("50 ms");
        streaming.set("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");
        JobClient failing = job("INSERT INTO t SELECT * FROM feed");
        awaitFailure(failing, "'waterline.on-late' = 'divert'");
        try (Stream<Path> files = Files.walk(
                path.resolveSibling("checkpoints").resolve(failing.getJobID().toString()))) {
            restoreFrom(files.filter(file -> file.endsWith("_metadata"))
                    .findAny()
                    .orElseThrow()
                    .toUri()
                    .toString());
        }

        JobClient job = job("INSERT INTO t /*+ OPTIONS('waterline.on-late' = 'divert', 'waterline.late-table' = '"
                + late + "') */ SELECT * FROM feed");
        Eventually.holds(() -> assertThat(sql.rows("SELECT id, v FROM t")).containsExactly("1|1", "2|41", "3|80"));
        sql.run("INSERT INTO feed VALUES (3, 1, %s), (3, 2, %s)", at(2), at(12));

        Eventually.holds(() -> assertThat(sql.rows("SELECT * FROM late"))
                .containsExactly("0|5|INSERT", "1|10|INSERT", "2|20|INSERT", "3|1|INSERT"));
        assertThat(sql.rows("SELECT id, v FROM t")).containsExactly("1|1", "2|41", "3|82");
        awaitRunning(job);
    }

    @ParameterizedTest
    @ValueSource(strings = {"10 gb", "200 kb", "0"})
    void manyKeysMergeAlikeWithAnyCache(String cacheSize) throws Exception {
        numbers(40_000);
        declare(
                "(id STRING, shard INT, v BIGINT, PRIMARY KEY (shard, id) NOT ENFORCED)",
                SUMS[0],
                SUMS[1],
                "key-cache.size=" + cacheSize);
        declareOther("feed", "(n BIGINT)", "append-only=true");
        String amounts = "SELECT MD5(CAST(n / 2 AS STRING)), CAST(MOD(n, 2) AS INT), n FROM ";
        sql.run("INSERT INTO t " + amounts + "numbers");
        sql.run("INSERT INTO feed VALUES 0");
        checkpointEvery("50 ms");
        JobClient job = job("INSERT INTO t " + amounts + "feed");

        for (int round = 0; round < 6; round++) {
            sql.run("INSERT INTO feed SELECT n FROM numbers WHERE MOD(n, 100 + %s) = 0", round);
        }

        List<String> expected =
                sql.rows("SELECT 40000, SUM(n) FROM (SELECT * FROM feed UNION ALL SELECT * FROM numbers)");
        Eventually.holds(
                () -> assertThat(sql.rows("SELECT COUNT(*), SUM(v) FROM t")).isEqualTo(expected));
        assertThat(LakeCluster.values(job.getJobID().toString(), "keyCacheBytes")
                                .sum()
                        > 0)
                .isEqualTo(!cacheSize.equals("0"));
    }

    /** Streams a changelog into the table, and waits for its end. */
    private void feed(String columns, GenericRowData... changes) throws Exception {
        streaming.run("DROP TABLE IF EXISTS changes");
        streaming.run(
                "CREATE TABLE changes (%s) %s", columns, ScriptedTables.with(List.of(changes), ChangelogMode.all()));
        streaming.set("parallelism.default", "1");
        job("INSERT INTO t SELECT * FROM changes").getJobExecutionResult().get();
    }

    private static String at(int hour) {
        return "TIMESTAMP '2020-01-01 %02d:00:00'".formatted(hour);
    }
}
