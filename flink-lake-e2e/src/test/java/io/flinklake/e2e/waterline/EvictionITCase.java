package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.ScriptedTables;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flink's ChangelogNormalize and sink materializer under a waterline. */
class EvictionITCase extends RetentionCase {
    private static final String PAIRS =
            "SELECT a.id, b.id, a.v + b.v, a.ts FROM t AS a JOIN t AS b ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '4' SECOND AND a.ts";

    @ParameterizedTest
    @CsvSource({"1, hashmap, false, 0 s", "2, rocksdb, false, 1 h", "3, hashmap, true, 0 s", "4, rocksdb, true, 0 s"})
    void upsertsAreNormalizedAsBeforeWhileFrozenKeysAreEvicted(
            long seed, String backend, boolean miniBatches, String ttl) {
        Changes changes = new Changes(seed, Changes.Kind.KEYED, 900);
        List<GenericRowData> upserts = changes.log.stream()
                .filter(row -> row.getRowKind() != RowKind.UPDATE_BEFORE)
                .toList();
        AtomicBoolean failurePending = new AtomicBoolean(true);
        sql.run(
                "CREATE TABLE a (%s) %s",
                Changes.COLUMNS, ScriptedTables.with(changes.rows, ChangelogMode.insertOnly()));
        streaming.run(
                "CREATE TABLE a (%s, %s, PRIMARY KEY (id) NOT ENFORCED) %s",
                Changes.COLUMNS,
                Changes.WATERMARK,
                ScriptedTables.with(new ScriptedTables.Script(
                        upserts, ChangelogMode.upsert(false), upserts.size() / 6, failurePending)));
        checkpointEvery("10 ms");
        streaming
                .set("lake.waterline.tables", "a")
                .set("pipeline.auto-watermark-interval", "1 ms")
                .set("state.backend.type", backend)
                .set("table.exec.state.ttl", ttl)
                .set("table.exec.mini-batch.enabled", String.valueOf(miniBatches))
                .set("table.exec.mini-batch.allow-latency", "5 ms")
                .set("table.exec.mini-batch.size", "50")
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.delay", "0 s");
        String query = "SELECT k, SUM(v), MAX(v), COUNT(*) FROM a GROUP BY k";
        assertThat(plan(query)).contains("Eviction(of=[ChangelogNormalize], closedBy=[ts])");

        assertThat(LiveQuery.sum(streaming.collect(query))).isEqualTo(batch(query));
        assertThat(failurePending).isFalse();
    }

    @Test
    void aNormalizerHoldsNoFrozenRow() {
        Changes changes = new Changes(1, Changes.Kind.INSERTS, 900);
        streaming.set("lake.waterline.tables", "a").set("parallelism.default", "1");
        streaming.run(
                "CREATE TABLE a (%s, %s, PRIMARY KEY (id) NOT ENFORCED) %s",
                Changes.COLUMNS, Changes.WATERMARK, ScriptedTables.with(changes.log, ChangelogMode.upsert(false)));

        LiveQuery count = stream("SELECT COUNT(*) FROM a WHERE MOD(v, 1) = 0 OR v IS NULL OR ts IS NULL")
                .awaitRows("900");

        Eventually.holds(() -> assertThat(total(count.job, "rowsDropped")).isEqualTo(900));
    }

    @Test
    void theMaterializerOfALakeSinkEvictsClosedKeys() throws Exception {
        numbers(1000);
        declare(KEYED_EVENTS, LATENESS);
        String columns = "(a BIGINT, b BIGINT, v BIGINT, ts TIMESTAMP(3), PRIMARY KEY (a, b, ts) NOT ENFORCED)";
        Path pairs = declareOther("pairs", columns);
        insert("t", 0, 500);
        checkpointEvery("100 ms");
        streaming.set("table.exec.sink.upsert-materialize", "FORCE");
        String insert = "INSERT INTO pairs " + PAIRS;
        assertThat(plan(insert)).contains("Eviction(of=[SinkMaterializer], closedBy=[ts])");
        JobClient first = job(insert);
        awaitTable(first, pairs, batch(PAIRS));
        stop(first);

        JobClient job = job(insert);
        sql.run("UPDATE t SET v = v + 1, k = MOD(k + 1, 4) WHERE id > 450 AND MOD(id, 3) = 0");
        sql.run("DELETE FROM t WHERE id > 420 AND MOD(id, 7) = 0");
        insert("t", 500, 1000);

        awaitTable(job, pairs, batch(PAIRS));
        // The join drops each of the 500 rows that froze from both of its sides, and the rest are pairs.
        Eventually.holds(() -> assertThat(total(job, "rowsDropped")).isGreaterThan(1800));
    }
}
