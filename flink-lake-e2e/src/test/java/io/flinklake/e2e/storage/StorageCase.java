package io.flinklake.e2e.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.Sql;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.extension.ExtendWith;

/** What must work on every kind of storage. Each test has a new table {@code t (id BIGINT, k BIGINT, v STRING)}. */
@ExtendWith(LakeCluster.class)
abstract class StorageCase {
    static final String COLUMNS = "(id BIGINT, k BIGINT, v STRING)";

    final Sql sql = Sql.batch();
    String name;

    /** Makes the table known as {@code t}. */
    abstract void declare(Sql session) throws Exception;

    /** The locations of all files beneath the table's folder, by the store's own client. */
    abstract List<String> files() throws Exception;

    /** Makes a catalog {@code lake} that reaches the table, and returns what its procedures call it. */
    abstract String declareCatalog();

    /** Leaves a file with the store's own client. */
    abstract void create(String location) throws Exception;

    @BeforeEach
    void declareTable(TestInfo test) throws Exception {
        name = test.getTestMethod().orElseThrow().getName();
        declare(sql);
    }

    /** The values of {@code k} are distinct and scattered. */
    void fill(int rows) {
        sql.run(
                "CREATE TEMPORARY TABLE numbers (n BIGINT) WITH ('connector' = 'datagen', 'number-of-rows' = '%s',"
                        + " 'rows-per-second' = '100000000', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0',"
                        + " 'fields.n.end' = '%s')",
                rows, rows - 1);
        sql.run("INSERT INTO t SELECT n, MOD(n * 7919, %s), MD5(CAST(n AS STRING)) FROM numbers", rows);
    }

    @Test
    void changesReachABatchAndAStream() throws Exception {
        sql.run("INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b'), (3, 30, 'c')");
        Sql streaming = Sql.streaming();
        declare(streaming);
        LiveQuery stream = new LiveQuery(streaming
                .environment()
                .executeSql("SELECT * FROM t /*+ OPTIONS('scan.discovery-interval' = '200 ms') */"));
        stream.awaitRows("1|10|a", "2|20|b", "3|30|c");

        sql.run("DELETE FROM t WHERE id = 1");
        sql.run("UPDATE t SET v = 'B' WHERE id = 2");
        sql.run("MERGE INTO t USING (VALUES (3, 'C'), (4, 'D')) AS s (id, v) ON t.id = s.id"
                + " WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT VALUES (s.id, 40, s.v)");

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("2|20|B", "3|30|C", "4|40|D");
        stream.awaitRows("2|20|B", "3|30|C", "4|40|D");
    }

    @Test
    void aStreamingInsertCommitsAtCheckpoints() throws Exception {
        sql.run("INSERT INTO t VALUES (0, 0, 'first')");
        Sql streaming = Sql.streaming().set("execution.checkpointing.interval", "200 ms");
        declare(streaming);
        streaming.run(
                "CREATE TEMPORARY TABLE numbers (n BIGINT) WITH ('connector' = 'datagen',"
                        + " 'rows-per-second' = '40', 'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '60')");
        streaming.run("INSERT INTO t SELECT n, n, 'next' FROM numbers");

        Eventually.holds(
                () -> assertThat(sql.rows("SELECT COUNT(*), SUM(id) FROM t")).containsExactly("61|1830"));
    }

    @Test
    void racingCommitsLoseNoRow() throws Exception {
        CyclicBarrier start = new CyclicBarrier(4);
        List<CompletableFuture<TableResult>> writers = new ArrayList<>();
        for (int writer = 0; writer < start.getParties(); writer++) {
            int id = writer;
            // Calcite ties a session to the thread that made it.
            writers.add(Meanwhile.call(() -> {
                Sql session = Sql.batch().set("parallelism.default", "1");
                declare(session);
                start.await(90, TimeUnit.SECONDS);
                return session.run("INSERT INTO t VALUES (%s, 0, 'x')", id);
            }));
        }
        writers.forEach(CompletableFuture::join);

        assertThat(sql.rows("SELECT id FROM t")).containsExactly("0", "1", "2", "3");
    }

    @Test
    void anIndexIsBuiltUsedAndRemoved() throws Exception {
        fill(10_000);
        sql.run("CREATE INDEX by_k ON t (k) INCLUDE (id)");

        Row index = CollectionUtil.iteratorToList(
                        sql.environment().executeSql("SHOW INDEXES FROM t").collect())
                .get(0);
        assertThat(index.getField(4)).as("covered files").isEqualTo(index.getField(5));
        String query = "SELECT %s FROM t /*+ OPTIONS('scan.index' = 'by_k') */ WHERE k = 7919";
        assertThat(sql.explain(query, "id")).contains("by_k");
        assertThat(sql.rows(query, "id")).containsExactly("1");
        assertThat(sql.rows(query, "v")).containsExactly("c4ca4238a0b923820dcc509a6f75849b");
        assertThat(files()).anyMatch(file -> file.contains("/_lake/indexes/"));

        sql.run("DROP INDEX by_k ON t");
        assertThat(files()).isNotEmpty().noneMatch(file -> file.contains("/_lake/indexes/"));
    }

    @Test
    void proceduresLeaveJustWhatTheRowsNeed() throws Exception {
        String table = declareCatalog();
        sql.run("INSERT INTO t VALUES (1, 10, 'a'), (2, 20, 'b')");
        sql.run("CALL lake.sys.create_index('%s', 'by_k', 'k')", table);
        sql.run("INSERT INTO t VALUES (3, 30, 'c')");
        sql.run("CALL lake.sys.merge_into('%s', '(SELECT 2 AS id)', 't.id = s.id', 'WHEN MATCHED THEN DELETE')", table);
        Row rollback = sql.collect(
                        "CALL lake.sys.`rollback`(`table` => '%s', as_of => '%s')", table, beforeAnotherInsert())
                .get(0);
        assertThat(rollback.getField(0)).isNotEqualTo(rollback.getField(1));

        assertThat(sql.rows("CALL lake.sys.compact('%s')", table).get(0)).endsWith("|1|2|0");
        sql.run("CALL lake.sys.expire_snapshots('%s', '0 s')", table);
        String data = files().stream()
                .filter(file -> file.contains("/data/"))
                .reduce((one, other) -> one + " and " + other)
                .orElseThrow();
        assertThat(data).doesNotContain(" and ");
        create(data + ".left-over");
        assertThat(sql.rows("CALL lake.sys.remove_orphan_files('%s')", table)).isEmpty();
        // A store may round a file's time up to a second.
        Eventually.holds(() -> {
            sql.run("CALL lake.sys.remove_orphan_files('%s', '0 s')", table);
            assertThat(files()).filteredOn(file -> file.contains("/data/")).containsExactly(data);
        });

        assertThat(sql.rows("SELECT * FROM t /*+ OPTIONS('scan.index' = 'by_k') */ WHERE k > 0"))
                .containsExactly("1|10|a", "3|30|c");
        assertThat(files())
                .filteredOn(file -> file.contains("/_lake/indexes/") && file.endsWith(".parquet"))
                .hasSize(1);
    }

    private Instant beforeAnotherInsert() {
        Instant now = Instant.now();
        sql.run("INSERT INTO t VALUES (4, 40, 'undone')");
        return now;
    }
}
