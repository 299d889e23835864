package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.ExplainDetail;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a stream emits for our own statements. */
class ChangelogITCase extends StreamCase {
    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void eachCommitFollowsTheBackfillAndAnUpdateIsAPair(int version) {
        declare(KEYED, "format-version=" + version);
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        LiveQuery query = stream("SELECT * FROM t");

        sql.run("UPDATE t SET v = 'c' WHERE id = 1");
        sql.run("INSERT INTO t VALUES (1, 'd'), (2, 'b')");
        sql.run("DELETE FROM t WHERE id = 1");
        sql.run("INSERT INTO t VALUES (1, 'e')");

        query.awaitRows("1|e", "2|b");
        assertThat(query.log())
                .filteredOn(change -> change.contains("1|"))
                .containsExactly("+I 1|a", "-U 1|a", "+U 1|c", "-U 1|c", "+U 1|d", "-D 1|d", "+I 1|e");
        assertThat(query.log()).filteredOn(change -> change.contains("2|")).containsExactly("+I 2|b");
    }

    @Test
    void theChangesOfEachKeyKeepTheirOrderAtAnyParallelism() {
        numbers(2000);
        declare(
                "(id BIGINT, v BIGINT, p BIGINT, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (p)",
                "scan.parallelism=3");
        sql.run("INSERT INTO t SELECT n, 0, MOD(n, 7) FROM numbers");
        long first = snapshotId();
        for (int round = 0; round < 4; round++) {
            sql.run("UPDATE t SET v = v + 1, p = MOD(p + id, 7)");
        }
        streaming.set("parallelism.default", "4");

        LiveQuery query = stream("SELECT id, v FROM t /*+ OPTIONS('scan.snapshot-id' = '%s') */", first)
                .awaitRows(batch("SELECT id, v FROM t"));

        Map<Object, String> byKey = query.changes().stream()
                .collect(Collectors.groupingBy(
                        row -> row.getField(0),
                        Collectors.mapping(
                                row -> row.getKind().shortString() + row.getField(1), Collectors.joining())));
        assertThat(byKey.values()).hasSize(2000).containsOnly("+I0-U0+U1-U1+U2-U2+U3-U3+U4");
    }

    @Test
    void anUpdateIsAPairWithoutItsKeyAndSilentInOtherColumns() {
        declare("(id BIGINT, v STRING, w STRING, PRIMARY KEY (id) NOT ENFORCED)");
        sql.run("INSERT INTO t VALUES (1, 'a', 'x')");
        LiveQuery values = stream("SELECT v FROM t");
        LiveQuery count = stream("SELECT COUNT(*) FROM t");

        sql.run("UPDATE t SET w = 'y'");
        sql.run("UPDATE t SET v = 'b'");

        assertThat(values.awaitRows("b").log()).containsExactly("+I a", "-U a", "+U b");
        sql.run("INSERT INTO t VALUES (2, 'c', 'z')");
        assertThat(count.awaitRows("2").log()).containsExactly("+I 1", "-U 1", "+U 2");
    }

    @Test
    void withoutAKeyEqualRowsAreCounted() {
        declare("(v STRING, tags ARRAY<INT>, place ROW<x DOUBLE, y DECIMAL(30, 2)>)");
        String row = "('a', ARRAY[1, CAST(NULL AS INT)], ROW(1.5, 2.25))";
        sql.run("INSERT INTO t VALUES %s, %s, %s", row, row, row);
        LiveQuery query = stream("SELECT * FROM t");
        LiveQuery count = stream("SELECT COUNT(*) FROM t").awaitRows("3");

        sql.run("INSERT OVERWRITE t VALUES %s", row);
        sql.run("INSERT INTO t (v) VALUES ('end')");

        query.awaitRows(batch("SELECT * FROM t"));
        assertThat(query.changes())
                .extracting(change -> change.getKind().shortString())
                .containsExactlyInAnyOrder("+I", "+I", "+I", "-D", "-D", "+I");
        count.awaitRows("2");
    }

    @ParameterizedTest
    @ValueSource(strings = {"v < 5", "MOD(v, 100) < 5", "v < 5 AND MOD(id, 9) < 8"})
    void aRowThatLeavesAFilterIsRetractedAlsoFromAKeyedCopy(String condition) {
        String columns = "(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)";
        declare(columns);
        Path copy = declareOther("copied", columns);
        sql.run("INSERT INTO t VALUES (1, 1), (2, 20), (3, 3)");
        LiveQuery query = stream("SELECT * FROM t WHERE " + condition);
        checkpointEvery("100 ms");
        JobClient job = job("INSERT INTO copied SELECT * FROM t WHERE " + condition);
        awaitTable(job, copy, List.of("1|1", "3|3"));

        sql.run("INSERT INTO t VALUES (1, 10), (2, 2), (3, 4)");

        query.awaitRows("2|2", "3|4");
        awaitTable(job, copy, List.of("2|2", "3|4"));
    }

    @Test
    void overlappingArmsGiveEachRowOnceAndKeepNull() {
        declare("(id BIGINT, v BIGINT)");
        sql.run("INSERT INTO t VALUES (1, 1), (2, 2), (3, CAST(NULL AS INT)), (4, 9)");
        String select = "SELECT * FROM t WHERE v IN (1, 2, 2) OR v < 2 OR v IS NULL OR id = 1";
        LiveQuery query = stream(select).awaitRows("1|1", "2|2", "3|NULL");

        sql.run("UPDATE t SET v = CASE WHEN id = 3 THEN 7 END WHERE id > 2");

        query.awaitRows("1|1", "2|2", "4|NULL");
    }

    @Test
    void aPartitionFilterSeesNewPartitionsAndReadsNoOthers() {
        declare("(id BIGINT, p STRING) PARTITIONED BY (p)");
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'x')");
        LiveQuery query = stream("SELECT * FROM t WHERE p < 'm'").awaitRows("1|a");

        sql.run("INSERT INTO t VALUES (3, 'b'), (4, 'y')");
        sql.run("DELETE FROM t WHERE p IN ('a', 'x')");

        query.awaitRows("3|b");
        assertThat(LakeCluster.scanCounts(query.job.getJobID().toString())).containsEntry("filesRead", 3L);
    }

    @Test
    void aOneRowDeleteReadsOnePageOfEachColumn() {
        numbers(50_000);
        declare("(id BIGINT, v BIGINT, w STRING, PRIMARY KEY (id) NOT ENFORCED)", "scan.startup.mode=latest");
        sql.run("INSERT INTO t SELECT n, -n, CAST(n AS STRING) FROM numbers");
        sql.run("DELETE FROM t WHERE MOD(id, 100) = 0");
        LiveQuery query = stream("SELECT * FROM t");

        sql.run("DELETE FROM t WHERE id = 31234");

        Eventually.holds(() -> assertThat(query.log()).containsExactly("-D 31234|-31234|31234"));
        Eventually.holds(
                () -> assertThat(LakeCluster.scanCounts(query.job.getJobID().toString()))
                        .containsEntry("pagesRead", 3L));
    }

    @Test
    void aKeyedCopyNeedsNoNormalizerAndNoMaterializer() {
        declare(KEYED);
        declareOther("copied", KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        checkpointEvery("1 s");

        assertThat(streaming.explain("INSERT INTO copied SELECT * FROM t WHERE v > 'a'"))
                .contains("filter=[>(v")
                .doesNotContain("ChangelogNormalize", "upsertMaterialize");
    }

    @Test
    void aLimitIsRefilledByLaterRows() {
        declare("(id BIGINT)", "append-only=true");
        sql.run("INSERT INTO t VALUES (1)");
        LiveQuery query = stream("SELECT id FROM t LIMIT 2").awaitRows("1");

        sql.run("INSERT INTO t VALUES (2)");

        query.awaitRows("1", "2");
    }

    @Test
    void anAppendOnlyTableIsInsertOnlyAndHasNoShuffle() {
        declare("(id BIGINT)", "append-only=true");
        sql.run("INSERT INTO t VALUES (1)");
        declare("(id BIGINT, pos BIGINT METADATA FROM '_pos' VIRTUAL)");

        assertThat(streaming
                        .environment()
                        .explainSql("SELECT * FROM t", ExplainDetail.CHANGELOG_MODE, ExplainDetail.JSON_EXECUTION_PLAN))
                .contains("changelogMode=[I]")
                .doesNotContain("HASH");
        LiveQuery query = stream("SELECT * FROM t");
        sql.run("INSERT INTO t VALUES (2)");
        query.awaitRows("1|0", "2|0");
    }

    @Test
    void metadataColumnsOfAnUpdatingTableAreRefused() {
        declare("(id BIGINT, pos BIGINT METADATA FROM '_pos' VIRTUAL)");
        sql.run("INSERT INTO t VALUES (1)");

        assertThatThrownBy(() -> stream("SELECT * FROM t"))
                .hasStackTraceContaining("Cannot stream metadata column '_pos'");
        stream("SELECT id FROM t").awaitRows("1");
    }

    @Test
    void atLeastOnceCheckpointsAreRefused() {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        checkpointEvery("1 s");
        streaming.set("execution.checkpointing.mode", "AT_LEAST_ONCE");

        assertThatThrownBy(() -> stream("SELECT * FROM t")).hasStackTraceContaining("with at-least-once checkpoints");
    }

    @Test
    void twoScansOfOneTableJoin() {
        declare("(id BIGINT, parent BIGINT, v STRING, PRIMARY KEY (id) NOT ENFORCED)");
        sql.run("INSERT INTO t VALUES (1, 1, 'a'), (2, 1, 'b')");
        LiveQuery query =
                stream("SELECT c.id, p.v FROM t c JOIN t p ON c.parent = p.id").awaitRows("1|a", "2|a");

        sql.run("UPDATE t SET parent = 2 WHERE id = 1");

        query.awaitRows("1|b", "2|a");
    }
}
