package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.StreamCase;
import io.flinklake.spill.SpillFile;
import java.util.List;
import java.util.stream.LongStream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.MemorySize;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Lookup joins that run long enough to fill their key cache. An ordinary join gives the expected rows. */
class LookupCacheITCase extends StreamCase {
    private static final int ROWS = 3000;
    private static final String LOOKUP = "FOR SYSTEM_TIME AS OF o.now";
    private static final String JOIN = "SELECT %s o.n, d.id, d.v FROM orders o LEFT JOIN t %s AS d ON %s";

    private int round;

    @BeforeEach
    void declareOrders() {
        numbers(ROWS);
        declareOther("orders", "(n BIGINT, k BIGINT, s STRING, now AS PROCTIME())", "append-only=true");
        streaming.set("parallelism.default", "2");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "o.k = d.id; ; 10 gb",
                "o.s = d.name; 'shuffle' = 'true'; 10 gb",
                "o.k = d.id AND o.s = d.name AND d.g = 1; 'async' = 'true', 'shuffle' = 'true'; 10 gb",
                "o.k = d.pair AND d.v <> 'moved'; 'async' = 'true'; 100 kb",
                "o.k = d.id; 'async' = 'true'; 40 kb"
            })
    void rowsStayRightWhileTheTableChanges(String condition, String hint, String size) {
        declare(
                "(id BIGINT, name STRING, pair BIGINT, g BIGINT, v STRING, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (g)",
                "key-cache.size=" + size);
        sql.run("INSERT INTO t SELECT n, MD5(CAST(n AS STRING)), n / 2, MOD(n, 3), 'first' FROM numbers");
        order();
        String hints = hint == null ? "" : "/*+ LOOKUP('table' = 'd', " + hint + ") */";
        assertThat(streaming.explain(JOIN, hints, LOOKUP, condition).contains("async=["))
                .isEqualTo(hints.contains("async"));
        LiveQuery query = stream(JOIN, hints, LOOKUP, condition);
        awaitRound(query, condition);
        assertThat(total(query, "keyCacheBytes")).isPositive().isLessThan(MemorySize.parseBytes(size));

        List<Runnable> changes = List.of(
                () -> {
                    sql.run("UPDATE t SET g = 1, v = 'moved' WHERE MOD(id, 7) = 0");
                    sql.run("DELETE FROM t WHERE MOD(id, 5) = 0");
                },
                () -> iceberg()
                        .table()
                        .manageSnapshots()
                        .rollbackTo(firstSnapshot())
                        .commit(),
                () -> {
                    iceberg().compact();
                    iceberg()
                            .table()
                            .updateSchema()
                            .addColumn("more", Types.IntegerType.get())
                            .commit();
                });
        for (Runnable change : changes) {
            change.run();
            order();
            awaitRound(query, condition);
        }
        // Flink does not look up the one key of each round that is NULL.
        assertThat(total(query, "keyCacheHits") + total(query, "keyCacheMisses"))
                .isEqualTo((long) round * (ROWS - 1));
    }

    @Test
    void aWarmJoinReadsNoDataFileAndEachSubtaskCachesItsShare() {
        declare(KEYED);
        sql.run("INSERT INTO t SELECT n, MD5(CAST(n AS STRING)) FROM numbers");
        order();
        LiveQuery whole = stream(JOIN, "", LOOKUP, "o.k = d.id");
        LiveQuery shared = stream(JOIN, "/*+ LOOKUP('table' = 'd', 'shuffle' = 'true') */", LOOKUP, "o.k = d.id");
        awaitRound(whole, "o.k = d.id");
        awaitRound(shared, "o.k = d.id");
        long misses = total(shared, "keyCacheMisses");

        order();
        awaitRound(shared, "o.k = d.id");

        assertThat(total(shared, "keyCacheMisses")).isEqualTo(misses).isPositive();
        long oneCopy = values(whole, "keyCacheBytes").max().orElseThrow();
        assertThat(values(shared, "keyCacheBytes")).hasSize(2).allMatch(bytes -> bytes > 0 && bytes < oneCopy * 0.6);
        assertThat(values(shared, "keyCacheAgeMs")).hasSize(2);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void plainParquetIsCachedInTheTaskManagersTemporaryFolder(boolean async) {
        streaming.run(
                "CREATE TABLE probes (k BIGINT, now AS PROCTIME()) WITH ('connector' = 'datagen', 'fields.k.min' = '0', 'fields.k.max' = '%s', 'rows-per-second' = '2000')",
                ROWS - 1);
        // No cache fits into a folder that does not exist.
        SpillFile.useFoldersOf(new Configuration()
                .set(CoreOptions.TMP_DIRS, path.resolve("absent").toString()));

        LiveQuery query = stream(
                "SELECT /*+ LOOKUP('table' = 'numbers', 'async' = '%s') */ k = n FROM probes p LEFT JOIN numbers FOR SYSTEM_TIME AS OF p.now ON k = n",
                async);

        Eventually.holds(() -> assertThat(total(query, "keyCacheBytes")).isPositive());
        int before = query.rows().size();
        Eventually.holds(() -> assertThat(query.rows()).hasSizeGreaterThan(before + 500));
        assertThat(query.rows()).allMatch("true"::equalsIgnoreCase);
    }

    @Test
    void anotherWritersEqualityDeletesHideCachedRows() {
        declare("(id BIGINT, v STRING)", "format-version=2");
        sql.run("INSERT INTO t SELECT n, 'old' FROM numbers");
        order();
        LiveQuery query = stream(JOIN, "", LOOKUP, "o.k = d.id");
        awaitRound(query, "o.k = d.id");

        IcebergTable table = iceberg();
        table.deleteEqual(
                List.of("id"),
                LongStream.range(0, ROWS / 2)
                        .mapToObj(id -> table.row(2 * id, null))
                        .toArray(Record[]::new));
        table.append(List.of(table.row(0L, "new"), table.row(2L, "new")));
        order();

        awaitRound(query, "o.k = d.id");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "DECIMAL(9, 2); n / 4.0; d.c = 2.5",
                "DECIMAL(30, 0); n * 3000000000000000; d.c = 9000000000000000000",
                "BIGINT; n; d.c = 7",
                "DOUBLE; n / 2e0; d.c = 4",
                "FLOAT; n / 2e0; d.c = 4.5",
                "TIMESTAMP(9); TIMESTAMPADD(SECOND, CAST(n AS INT), TIMESTAMP '2026-01-01 00:00:00'); d.c = TIMESTAMP '2026-01-01 00:00:09'",
                "BYTES; CAST(CAST(n AS STRING) AS BYTES); d.c = x'3132'"
            })
    void aConstantOfAnotherTypeFindsItsCachedRow(String type, String value, String constant) {
        declare("(id BIGINT, c %s, v STRING)".formatted(type), "scan.pruning=false");
        sql.run("INSERT INTO t SELECT 0, CAST(%s AS %s), CAST(n AS STRING) FROM numbers".formatted(value, type));
        order();
        String condition = "o.k = d.id AND " + constant;
        LiveQuery query = stream(JOIN, "", LOOKUP, condition);
        awaitRound(query, condition);

        order();
        awaitRound(query, condition);
    }

    /** Adds a round of orders. A tenth of them have the hot key 0, and some a key that is NULL or unknown. */
    private void order() {
        sql.run(
                "INSERT INTO orders SELECT n + %s, k, MD5(CAST(k AS STRING)) FROM (SELECT n, CASE WHEN MOD(n, 10) = 0 THEN 0 WHEN n = 1 THEN NULL ELSE n + 9 END AS k FROM numbers)",
                round++ * ROWS);
    }

    private void awaitRound(LiveQuery query, String condition) {
        long first = (long) (round - 1) * ROWS;
        List<String> expected = sql.rows(JOIN + " WHERE o.n >= " + first, "", "", condition);
        Eventually.holds(() -> assertThat(query.rows().stream()
                        .filter(row -> Long.parseLong(row.substring(0, row.indexOf('|'))) >= first)
                        .sorted()
                        .toList())
                .isEqualTo(expected.stream().sorted().toList()));
    }

    private long firstSnapshot() {
        return iceberg().table().history().get(0).snapshotId();
    }

    private static long total(LiveQuery query, String metric) {
        return values(query, metric).sum();
    }

    private static LongStream values(LiveQuery query, String metric) {
        return LakeCluster.values(query.job.getJobID().toString(), metric);
    }
}
