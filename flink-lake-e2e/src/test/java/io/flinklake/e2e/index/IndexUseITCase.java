package io.flinklake.e2e.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.QueryResults;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.flink.table.api.TableDescriptor;
import org.apache.flink.table.api.TableResult;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** That each kind of statement reads less with an index, and still gives the same. */
class IndexUseITCase extends IndexCase {
    private static final String UNINDEXED = " /*+ OPTIONS('scan.index' = 'none') */";

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT b FROM t%s WHERE a = 25007",
                "SELECT * FROM t%s WHERE a = 25007",
                "SELECT * FROM t%s WHERE a = 25007 OR b = 35009",
                "SELECT COUNT(*), MAX(b) FROM t%s WHERE a BETWEEN 25007 AND 25300"
            })
    void aQueryReadsAFewPages(String query) {
        fill();
        sql.run("CREATE INDEX on_a ON t (a) INCLUDE (b)");
        sql.run("CREATE INDEX on_b ON t (b)");

        assertRight(query.formatted(""));
        assertThat(pagesRead(query.formatted(""))).isLessThan(pagesRead(query.formatted(UNINDEXED)) / 4);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DELETE FROM t WHERE a = 25007",
                "UPDATE t SET s = 'x' WHERE a = 25007",
                "MERGE INTO t USING (SELECT n FROM (VALUES (CAST(25007 AS BIGINT)), (25008)) AS v(n) WHERE n < 25008 + RAND() * 0) k ON a = k.n WHEN MATCHED THEN UPDATE SET s = 'x'"
            })
    void aChangeFindsItsRowsByBitmap(String statement) {
        fill();
        sql.run("CREATE INDEX on_a ON t (a)");
        List<String> others = reference("SELECT COUNT(*) FROM t WHERE a <> 25007");

        String job = sql.run(statement).getJobClient().orElseThrow().getJobID().toString();

        assertThat(LakeCluster.scanCounts(job).get("pagesRead")).isLessThan(20);
        assertThat(reference("SELECT COUNT(*) FROM t WHERE s <> 'x'")).isEqualTo(others);
    }

    @Test
    void aLookupJoinUsesAnIndexOnItsKey() {
        fill();
        sql.run("CREATE INDEX on_a ON t (a)");
        sql.run("UPDATE t SET a = 25007 WHERE id = 5");
        sql.run(
                "CREATE VIEW probe AS SELECT k, PROCTIME() AS now FROM (VALUES (CAST(25007 AS BIGINT)), (CAST(25009 AS BIGINT))) AS v(k)");
        String join = "SELECT id FROM probe p JOIN t%s FOR SYSTEM_TIME AS OF p.now ON p.k = t.a";

        assertThat(batch(join.formatted(""))).isEqualTo(reference("SELECT id FROM t WHERE a IN (25007, 25009)"));
        assertThatThrownBy(() -> sql.explain(join, " /*+ OPTIONS('scan.index' = 'nope') */"))
                .hasStackTraceContaining("has no index 'nope'");
        assertThat(pagesRead(join.formatted(""))).isLessThan(pagesRead(join.formatted(UNINDEXED)) / 4);
    }

    /** Each partition is sorted by the key, but all of them span all keys. */
    @Test
    void aLookupJoinUsesAnIndexOnTheSortColumnOnlyWhereThatIsCheaper() {
        numbers(20_000);
        sql.set("parallelism.default", "1");
        sql.run(
                "CREATE VIEW probe AS SELECT k, PROCTIME() AS now FROM (VALUES (CAST(10007 AS BIGINT)), (CAST(13009 AS BIGINT))) AS v(k)");
        String join = "SELECT id, p FROM probe JOIN t%s FOR SYSTEM_TIME AS OF now ON k = id";
        declare("(id BIGINT, p BIGINT) PARTITIONED BY (p)", "sort-by=id");
        sql.run("CREATE INDEX by_id ON t (id)");

        sql.run("INSERT INTO t SELECT n, 0 FROM numbers");
        assertThat(pagesRead(join.formatted(""))).isEqualTo(pagesRead(join.formatted(UNINDEXED)));

        sql.run("INSERT OVERWRITE t SELECT n, MOD(n, 40) FROM numbers");
        assertThat(batch(join.formatted(""))).containsExactly("10007|7", "13009|9");
        assertThat(pagesRead(join.formatted(""))).isLessThan(pagesRead(join.formatted(UNINDEXED)) / 4);
    }

    /** The first file's key column is overwritten, so only an index can tell that it holds none of the keys. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anUpsertLooksItsKeysUpInAnIndex(boolean inBatch) throws IOException {
        declare(KEYED, "sort-by=v");
        sql.run("CREATE INDEX by_key ON t (id)");
        sql.set("parallelism.default", "1").run("INSERT INTO t VALUES (1, 'a'), (9, 'b')");
        Path first = Path.of(iceberg().files().get(0).file().location().replaceFirst("^file:", ""));
        sql.run("INSERT INTO t VALUES (5, 'c'), (6, 'd')");
        byte[] bytes = Files.readAllBytes(first);
        Files.write(first, new byte[bytes.length]);

        (inBatch ? sql : streaming).run("INSERT INTO t VALUES (5, 'new'), (7, 'e')");

        Files.write(first, bytes);
        assertThat(iceberg().rows()).containsExactly("1|a", "5|new", "6|d", "7|e", "9|b");
    }

    @Test
    void eachChangeReachesOneBranchOfAnExpandedList() {
        fill();
        sql.run("CREATE INDEX on_a ON t (a) INCLUDE (id)");
        String select = "SELECT id, a FROM t WHERE a IN (7, 8, 8, 9, CAST(NULL AS INT))";
        assertThat(streaming.explain(select)).contains("Union");
        LiveQuery query = stream(select);

        sql.run("UPDATE t SET a = a + 1 WHERE a BETWEEN 6 AND 9");
        sql.run("INSERT INTO t (id, a) VALUES (-1, 8), (-2, CAST(NULL AS BIGINT))");

        query.awaitRows(reference(select));
    }

    @Test
    void anAnonymousTableUsesAnIndexToo() {
        fill();
        sql.run("CREATE INDEX on_a ON t (a)");
        org.apache.flink.table.api.Table found = sql.environment()
                .from(TableDescriptor.forConnector("lake")
                        .option("path", path.toString())
                        .schema(org.apache.flink.table.api.Schema.newBuilder()
                                .column("a", "BIGINT")
                                .build())
                        .build())
                .filter(org.apache.flink.table.api.Expressions.$("a").isEqual(25007L));

        assertThat(found.explain()).contains("index=on_a");
        assertThat(DuckDb.asRows(QueryResults.fetch(found.execute(), Duration.ofSeconds(1))))
                .isEqualTo(reference("SELECT a FROM t WHERE a = 25007"));
    }

    @Test
    void oneKeyWithManyRowsIsSharedAmongReaders() {
        numbers(600_000);
        declare("(id BIGINT, a BIGINT, p BIGINT) PARTITIONED BY (p)");
        sql.run("INSERT INTO t SELECT n, MOD(n, 2), MOD(n, 5) FROM numbers");
        sql.run("CREATE INDEX on_a ON t (a) INCLUDE (id)");
        sql.run("DELETE FROM t WHERE p = 1 OR (p = 4 AND id < 1000)");

        TableResult result = sql.environment()
                .executeSql(
                        "SELECT COUNT(*), SUM(id) FROM t /*+ OPTIONS('scan.index' = 'on_a', 'scan.parallelism' = '2') */ WHERE a = 1");

        assertThat(DuckDb.asRows(QueryResults.fetch(result, Duration.ofSeconds(1))))
                .isEqualTo(reference("SELECT COUNT(*), SUM(id) FROM t WHERE a = 1"));
        assertThat(LakeCluster.scanCounts(
                        result.getJobClient().orElseThrow().getJobID().toString()))
                .as("splits of the one segment")
                .containsEntry("filesRead", 2L);
    }

    @Test
    void anIndexOnAColumnThatNoSchemaRemembersIsPassedOver() {
        declare("(id BIGINT, a BIGINT)");
        sql.run("CREATE INDEX ix ON t (a) INCLUDE (id)");
        sql.run("INSERT INTO t VALUES (1, 1)");
        iceberg().table().updateSchema().deleteColumn("a").commit();
        declare("(id BIGINT)");
        sql.run("INSERT INTO t VALUES (2)");
        iceberg()
                .table()
                .expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .cleanExpiredMetadata(true)
                .commit();

        assertThat(iceberg().table().schemas()).hasSize(1);
        assertRight("SELECT id FROM t WHERE id > 0");
        assertThat(coverage()).containsExactly("ix|1|1|2");
    }

    @Test
    void aFieldThatAStructLostAfterASnapshotIsStillReadAtIt() {
        declare("(k INT, r ROW<x INT, y ROW<z INT>>)");
        sql.run("INSERT INTO t VALUES (1, ROW(10, ROW(20)))");
        long before = snapshotId();
        iceberg().table().updateSchema().deleteColumn("r.y").commit();
        declareAs("narrow", "(k INT, r ROW<x INT>)");
        sql.run("CREATE INDEX ix ON narrow (k) INCLUDE (r)");

        assertThat(batch("SELECT t.r.y.z FROM t /*+ OPTIONS('scan.index' = 'ix', 'scan.snapshot-id' = '" + before
                        + "') */ WHERE k = 1 AND t.r.y.z = 20"))
                .containsExactly("20");
    }

    @Test
    void renamedWidenedAndDroppedColumnsDoNoHarm() {
        fill();
        sql.run("CREATE INDEX ix ON t (b) INCLUDE (a, s)");
        iceberg()
                .table()
                .updateSchema()
                .renameColumn("a", "c")
                .updateColumn("b", Types.LongType.get())
                .deleteColumn("s")
                .commit();
        declare("(id BIGINT, c BIGINT, b BIGINT)");

        sql.run("INSERT INTO t VALUES (-1, 1, 9), (-2, 2, 9000000000)");

        assertThat(sql.explain("SELECT c FROM t WHERE b = 35009")).contains("use=covering");
        assertRight("SELECT c FROM t WHERE b = 9 OR b > 100000");
        assertThatThrownBy(() -> sql.run("ALTER INDEX ix ON t REFRESH"))
                .hasStackTraceContaining("one of its columns was dropped");
    }
}
