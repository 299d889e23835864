package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Path;
import java.time.Duration;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LookupJoinITCase extends StreamCase {
    private static final String JOIN =
            "SELECT o.k, d.v FROM orders o LEFT JOIN %s FOR SYSTEM_TIME AS OF o.now AS d ON %s";

    @BeforeEach
    void declareOrders(@TempDir Path folder) {
        declareAt(folder.resolve("orders"), "orders", "(k BIGINT, now AS PROCTIME())", "append-only=true");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "lookup.cache=NONE",
                "lookup.cache=PARTIAL,lookup.partial-cache.expire-after-write=50 ms",
                "lookup.cache=FULL,lookup.full-cache.periodic-reload.interval=50 ms"
            })
    void itFindsLiveRowsAndSeesLaterCommits(String options) {
        declare("(id BIGINT, v STRING)", options.split(","));
        sql.run("INSERT INTO t VALUES (1, 'a'), (1, 'b'), (2, 'gone'), (CAST(NULL AS BIGINT), 'null')");
        sql.run("DELETE FROM t WHERE id = 2");
        sql.run("INSERT INTO orders VALUES (1), (2), (CAST(NULL AS BIGINT))");
        LiveQuery query = stream(JOIN, "t", "o.k = d.id").awaitRows("1|a", "1|b", "2|NULL", "NULL|NULL");

        sql.run("UPDATE t SET v = 'c' WHERE v = 'a'");
        iceberg().compact();

        Eventually.holds(() -> {
            sql.run("INSERT INTO orders VALUES (1)");
            assertThat(query.rows()).contains("1|c");
        });
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "scan.pruning=true",
                "scan.pruning=false",
                "lookup.cache=FULL,lookup.full-cache.periodic-reload.interval=1 h"
            })
    void filtersOfTheTableAndConstantsOfTheConditionHold(String options) {
        declare("(id BIGINT, v STRING, n BIGINT, d DECIMAL(9, 2))", options.split(","));
        sql.run("INSERT INTO t VALUES (1, 'a', 5, 1.5), (1, 'b', 6, 2.5), (2, 'b', 5, 1.5)");
        sql.run("INSERT INTO orders VALUES (1), (2)");

        assertThat(streaming.explain(JOIN, "t", "o.k = d.id AND d.v > 'a'")).contains("LookupJoin");
        stream(JOIN, "t", "o.k = d.id AND d.v > 'a'").awaitRows("1|b", "2|b");
        stream(JOIN, "t", "o.k = d.id AND d.n = 6 AND d.d = 2.5").awaitRows("1|b", "2|NULL");
    }

    @Test
    void aPushedFilterSparesTheLookupAFile() {
        declare("(id BIGINT, v STRING) PARTITIONED BY (v)");
        sql.run("INSERT INTO t VALUES (1, 'a'), (1, 'b')");
        sql.run("INSERT INTO orders VALUES (1)");
        iceberg().files().stream()
                .filter(file -> file.file().partition().get(0, String.class).equals("a"))
                .forEach(file -> iceberg().table().io().deleteFile(file.file().location()));

        stream(JOIN, "t", "o.k = d.id AND d.v > 'a'").awaitRows("1|b");
    }

    @Test
    void aLookupReadsOnePageOfEachColumnInBatchModeToo() {
        numbers(50_000);
        declare(KEYED);
        sql.run("INSERT INTO t SELECT n, CAST(-n AS STRING) FROM numbers");
        sql.run(
                "CREATE VIEW probe AS SELECT k, PROCTIME() AS now FROM (VALUES (CAST(31234 AS BIGINT)), (CAST(-1 AS BIGINT))) AS v(k)");
        sql.set("parallelism.default", "1");

        TableResult result =
                sql.environment().executeSql("SELECT v FROM probe p JOIN t FOR SYSTEM_TIME AS OF p.now ON p.k = t.id");

        assertThat(QueryResults.fetch(result, Duration.ofSeconds(1))).containsExactly(Row.of("-31234"));
        assertThat(LakeCluster.scanCounts(
                                result.getJobClient().orElseThrow().getJobID().toString())
                        .get("pagesRead"))
                .isBetween(2L, 3L);
    }

    @Test
    void aKeyOfSeveralTypesIsMatchedAsAnOrdinaryJoinMatchesIt() {
        numbers(60);
        String columns = "s STRING, d DOUBLE, ts TIMESTAMP(3), b BYTES, n BIGINT";
        declare("(" + columns + ")");
        sql.run(
                "INSERT INTO t SELECT CAST(MOD(n, 2) AS STRING), MOD(n, 3) / 2e0, TIMESTAMPADD(SECOND, CAST(MOD(n, 5) AS INT), TIMESTAMP '2026-01-01 00:00:00'),"
                        + " CAST(CAST(MOD(n, 2) AS STRING) AS BYTES), n FROM numbers");
        declareAs("probe", "(" + columns + ", now AS PROCTIME())");
        String select =
                "SELECT p.n, t.n FROM probe p JOIN t %s ON p.s = t.s AND p.d = t.d AND p.ts = t.ts AND p.b = t.b";

        assertThat(sql.rows(select, "FOR SYSTEM_TIME AS OF p.now")).hasSize(120).isEqualTo(sql.rows(select, ""));
    }

    @Test
    void plainParquetServesLookupsAndANestedKeyIsRefused() {
        numbers(10);
        sql.run("INSERT INTO orders VALUES (3), (30)");
        stream("SELECT k, n FROM orders o JOIN numbers FOR SYSTEM_TIME AS OF o.now ON k = n")
                .awaitRows("3|3");

        declare("(ids ARRAY<BIGINT>, v STRING)");
        sql.run("INSERT INTO t VALUES (ARRAY[CAST(1 AS BIGINT)], 'a')");
        assertThatThrownBy(() -> stream(JOIN, "t", "ARRAY[o.k] = d.ids")).hasStackTraceContaining("by 'ids'");
    }
}
