package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.Sql;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.functions.ScalarFunction;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Feeds each shape a random history, with a watermark after nearly every row, and compares it with the batch query. */
@ExtendWith(LakeCluster.class)
class RandomShapesITCase {
    private static final String BY_TIME = "OVER (PARTITION BY k ORDER BY ts, id)";
    private static final String MINUTE = "FLOOR(a.ts TO MINUTE) = FLOOR(b.ts TO MINUTE)";
    private static final String BAND =
            "a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '7' SECOND AND a.ts + INTERVAL '3' SECOND";
    private static final String PAIR = "SELECT a.id, a.ts, b.id, b.v, b.ts FROM ";
    private static final String TUMBLED =
            "(SELECT * FROM TUMBLE(TABLE %s, DESCRIPTOR(ts), INTERVAL '30' SECOND)) AS %<s";

    /** Each has that many bounded operators. No result depends on how ties are broken. */
    record Shape(String query, int bounded, Changes.Kind kind, String inBatch) {
        Shape(String query, int bounded, Changes.Kind kind) {
            this(query, bounded, kind, query);
        }
    }

    /** The number of elements in a multiset, for which Flink has no function. */
    public static class SizeOf extends ScalarFunction {
        public int eval(@DataTypeHint("MULTISET<BIGINT>") Map<Long, Integer> counts) {
            return counts.values().stream().mapToInt(Integer::intValue).sum();
        }
    }

    private enum Run {
        ON_THE_HEAP,
        ON_ROCKSDB_WITH_MINI_BATCHES_AND_A_RESTORE,
        ON_THE_HEAP_WITH_UNALIGNED_CHECKPOINTS_AND_A_RESTORE
    }

    private static final List<Shape> SHAPES = List.of(
            updating(top("k, id, v, n", "PARTITION BY k ORDER BY v DESC, id", "n <= 3")),
            updating(top("k, s", "PARTITION BY k ORDER BY s NULLS LAST", "n BETWEEN 3 AND 70")),
            keyed(top("id, v, n", "PARTITION BY id ORDER BY v", "n <= 2")),
            updating(top("k, v, n", "PARTITION BY k ORDER BY v DESC NULLS FIRST", "n > 1 AND n < 5")),
            updating(top("k, ts", "PARTITION BY k ORDER BY ts DESC", "n = 1")),
            updating(top("k, id, v", "PARTITION BY k ORDER BY ts, id", "n = 1")),
            updating(top("FLOOR(ts TO MINUTE), v, n", "PARTITION BY FLOOR(ts TO MINUTE) ORDER BY v", "n <= 2")),
            updating("SELECT id, v FROM a ORDER BY v DESC, id LIMIT 5 OFFSET 2"),
            updating(
                    "SELECT k, MIN(v), MAX(v), COUNT(*), SUM(v), MAX(s), MIN(ts), MAX(id) FILTER (WHERE v < 0) FROM a GROUP BY k"),
            updating(
                    "SELECT MAX(v + id), AVG(v), COUNT(DISTINCT s) FROM (SELECT id, v, s FROM a WHERE k = 0 UNION ALL SELECT id, -v, s FROM b)"),
            updating(
                    "SELECT DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm'), k, SUM(v), MAX(v), COUNT(DISTINCT s) FROM a GROUP BY DATE_FORMAT(ts, 'yyyy-MM-dd HH:mm'), k"),
            inserts("SELECT CAST(ts AS DATE), MIN(v), COUNT(*) FROM a GROUP BY CAST(ts AS DATE)"),
            inserts("SELECT DISTINCT k, FLOOR(ts + INTERVAL '7' SECOND TO MINUTE) FROM a"),
            updating("SELECT DISTINCT CAST(ts AS STRING), YEAR(ts) FROM a"),
            updating(
                    "SELECT window_start, SUM(v) FROM HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '10' SECOND, INTERVAL '30' SECOND) GROUP BY window_start"),
            new Shape(
                    "SELECT FLOOR(m TO HOUR), MAX(total) FROM (SELECT FLOOR(ts TO MINUTE) AS m, k, SUM(v) AS total FROM a GROUP BY FLOOR(ts TO MINUTE), k) GROUP BY FLOOR(m TO HOUR)",
                    2,
                    Changes.Kind.WITH_DUPLICATES),
            new Shape(
                    "SELECT m, c, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY m ORDER BY c DESC) AS n FROM (SELECT FLOOR(ts TO MINUTE) AS m, k, COUNT(*) AS c FROM a GROUP BY FLOOR(ts TO MINUTE), k)) WHERE n <= 2",
                    2,
                    Changes.Kind.INSERTS),
            updating("SELECT k, ts, LAG(ts, 2) OVER (PARTITION BY k ORDER BY ts) FROM a"),
            updating("SELECT id, LAG(v) %s, LAG(s, 3, 'none') %<s, LEAD(v, 2, -1) %<s, LEAD(id) %<s FROM a"
                    .formatted(BY_TIME)),
            inserts("SELECT id, LEAD(v) %s FROM a".formatted(BY_TIME)),
            updating("SELECT id, LAG(v, 2, id) OVER (ORDER BY ts DESC, id) FROM a"),
            updating(
                    "SELECT id, SUM(v) OVER w, COUNT(*) OVER w, MAX(s) OVER w, AVG(v) OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY ts)"),
            updating("SELECT id, RANK() OVER w, DENSE_RANK() OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY ts)"),
            new Shape(
                    "SELECT id, LEAD(v) %s, SUM(v) OVER (PARTITION BY s ORDER BY ts, id ROWS UNBOUNDED PRECEDING) FROM a"
                            .formatted(BY_TIME),
                    2,
                    Changes.Kind.KEYED),
            updating("SELECT id, MIN(v) OVER (PARTITION BY k ORDER BY ts, id ROWS 3 PRECEDING) FROM a"),
            // Flink's batch mode has no DISTINCT in a window.
            new Shape(
                    "SELECT id, COUNT(DISTINCT s) OVER w, SUM(DISTINCT v) OVER w, COUNT(DISTINCT id) OVER w, RANK() OVER w FROM a WINDOW w AS (PARTITION BY k ORDER BY ts)",
                    1,
                    Changes.Kind.KEYED,
                    "SELECT a.id, COUNT(DISTINCT x.s), SUM(DISTINCT x.v), COUNT(*), 1 + COUNT(*) FILTER (WHERE x.ts < a.ts) FROM a JOIN a AS x ON COALESCE(a.k, -1) = COALESCE(x.k, -1) AND x.ts <= a.ts GROUP BY a.id"),
            keyed(
                    "SELECT id, size_of(COLLECT(v) OVER w), LISTAGG(s) OVER w, ARRAY_JOIN(ARRAY_AGG(s) OVER w, ''), LAST_VALUE(s) OVER w, weighted(v) OVER w, LAG(v, 2) %s FROM a WINDOW w AS (PARTITION BY k ORDER BY ts, id)"
                            .formatted(BY_TIME)),
            updating(
                    "SELECT FLOOR(ts TO MINUTE), size_of(COLLECT(v)), CHAR_LENGTH(LISTAGG(s)), weighted(v), MAX(s) FROM a GROUP BY FLOOR(ts TO MINUTE)"),
            // Flink's batch code for such a frame does not compile.
            new Shape(
                    "SELECT id, SUM(v) OVER (PARTITION BY k ORDER BY ts RANGE INTERVAL '30' SECOND PRECEDING) FROM a",
                    1,
                    Changes.Kind.KEYED,
                    "SELECT a.id, SUM(x.v) FROM a JOIN a AS x ON COALESCE(a.k, -1) = COALESCE(x.k, -1) AND x.ts BETWEEN a.ts - INTERVAL '30' SECOND AND a.ts GROUP BY a.id"),
            // Flink takes the rows of any OVER window for ones that never change.
            updating(
                    "SELECT k, MAX(next_v), MIN(next_v) FROM (SELECT k, LEAD(v) %s AS next_v FROM a) WHERE next_v <> k GROUP BY k"
                            .formatted(BY_TIME)),
            keyed(
                    "SELECT id, next_v FROM (SELECT id, LEAD(v) OVER (ORDER BY ts, id) AS next_v FROM a) ORDER BY next_v DESC, id LIMIT 4"),
            asOf("a JOIN b ON a.k = b.k AND b.ts <= a.ts", Changes.Kind.KEYED),
            asOf(
                    "a LEFT JOIN b ON a.k = b.k AND b.ts < a.ts - INTERVAL '2' SECOND AND a.v > 0",
                    Changes.Kind.WITH_DUPLICATES),
            asOf("b JOIN a ON a.k = b.k AND a.ts + INTERVAL '5' SECOND >= b.ts", Changes.Kind.INSERTS),
            asOf("a LEFT JOIN b ON " + BAND, Changes.Kind.KEYED),
            updating(PAIR + "a JOIN b ON " + BAND),
            updating(PAIR + "a FULL JOIN b ON " + BAND + " AND a.v < b.v"),
            keyed(PAIR + "a LEFT JOIN b ON a.ts = b.ts"),
            updating(PAIR + "a RIGHT JOIN b ON a.k IS NOT DISTINCT FROM b.k AND a.v = b.v AND " + MINUTE),
            inserts(PAIR
                    + "a JOIN b ON a.v = b.v AND DATE_FORMAT(a.ts, 'yyyyMMddHH') = DATE_FORMAT(b.ts, 'yyyyMMddHH')"),
            updating(PAIR + "a JOIN b ON a.v = b.v AND a.s = b.s AND a.ts > b.ts"),
            updating(PAIR + TUMBLED.formatted("a") + " JOIN " + TUMBLED.formatted("b")
                    + " ON a.v = b.v AND a.window_start = b.window_start AND a.window_end = b.window_end"),
            updating("SELECT id FROM a WHERE EXISTS (SELECT 1 FROM b WHERE " + BAND + ")"),
            updating("SELECT id FROM a WHERE NOT EXISTS (SELECT 1 FROM b WHERE " + BAND + ")"),
            new Shape(
                    "SELECT FLOOR(b.ts TO MINUTE), COUNT(*) FROM a JOIN b ON " + BAND
                            + " GROUP BY FLOOR(b.ts TO MINUTE)",
                    2,
                    Changes.Kind.WITH_DUPLICATES),
            inserts("SELECT FLOOR(b.ts TO MINUTE), COUNT(*) FROM a JOIN b ON " + BAND
                    + " GROUP BY FLOOR(b.ts TO MINUTE)"),
            inserts("SELECT window_end, MAX(c) FROM (SELECT window_start, window_end, k, COUNT(*) AS c FROM "
                    + TUMBLED.formatted("a") + " GROUP BY window_start, window_end, k) GROUP BY window_end"),
            updating(ranks("RANK", "k, id, v, n", "PARTITION BY k ORDER BY MOD(v, 9) DESC", "n <= 4")),
            updating(ranks("DENSE_RANK", "k, id, n", "PARTITION BY k ORDER BY s NULLS LAST", "n BETWEEN 2 AND 3")),
            keyed(ranks("RANK", "id, v", "PARTITION BY FLOOR(ts TO MINUTE) ORDER BY v", "n > 1 AND n < 9")),
            inserts(ranks("DENSE_RANK", "id, n", "ORDER BY ts DESC", "n <= 3")),
            updating(ranks("DENSE_RANK", "k, id, v", "PARTITION BY k ORDER BY MOD(v, 40)", "n <= 12")),
            updating(ranks("RANK", "k, id, v", "PARTITION BY k ORDER BY MOD(v, 40)", "n <= 12")));

    static Stream<Arguments> shapes() {
        return IntStream.range(0, SHAPES.size()).mapToObj(number -> Arguments.of(number, SHAPES.get(number)));
    }

    @ParameterizedTest
    @MethodSource("shapes")
    void theResultEqualsTheBatchQuerys(int number, Shape shape) {
        long seed = 2 * (number + 1000 * Long.getLong("lake.test.seed", 0));
        Map<String, Changes> tables =
                Map.of("a", new Changes(seed, shape.kind(), 900), "b", new Changes(seed + 1, shape.kind(), 900));
        Sql batch = Sql.batch().set("parallelism.default", "1");
        addFunctions(batch);
        tables.forEach((name, changes) -> batch.run(
                "CREATE TABLE %s (%s) %s",
                name, Changes.COLUMNS, ScriptedTables.with(changes.rows, ChangelogMode.insertOnly())));
        List<String> expected = DuckDb.asRows(batch.collect(shape.inBatch()));
        assertThat(expected).isNotEmpty();

        for (Run run :
                number % 4 == 0 ? List.of(Run.values()) : List.of(Run.values()).subList(0, 2)) {
            AtomicBoolean failurePending = new AtomicBoolean(run != Run.ON_THE_HEAP);
            Sql streaming = session(run);
            addFunctions(streaming);
            tables.forEach((name, changes) -> streaming.run(
                    "CREATE TABLE %s (%s, %s%s) %s",
                    name,
                    Changes.COLUMNS,
                    Changes.WATERMARK,
                    shape.kind() == Changes.Kind.KEYED ? ", PRIMARY KEY (id) NOT ENFORCED" : "",
                    ScriptedTables.with(new ScriptedTables.Script(
                            changes.log,
                            shape.kind() == Changes.Kind.INSERTS ? ChangelogMode.insertOnly() : ChangelogMode.all(),
                            run == Run.ON_THE_HEAP ? 0 : changes.log.size() / 6,
                            failurePending))));
            if (run == Run.ON_THE_HEAP) {
                String plan = streaming.explain(shape.query()).replaceFirst("(?s).*Optimized Execution Plan", "");
                assertThat(plan.split("retention=", -1)).as(plan).hasSize(shape.bounded() + 1);
            }

            assertThat(LiveQuery.sum(streaming.collect(shape.query())))
                    .as("%s", run)
                    .isEqualTo(expected);
            assertThat(failurePending).isFalse();
        }
    }

    private static void addFunctions(Sql session) {
        session.environment().createTemporarySystemFunction("weighted", WeightedCount.class);
        session.environment().createTemporarySystemFunction("size_of", SizeOf.class);
    }

    private static Sql session(Run run) {
        Sql session = Sql.streaming()
                .set("lake.waterline.tables", "a, default_database.`b`")
                .set("pipeline.auto-watermark-interval", "1 ms")
                .set("execution.buffer-timeout.interval", "1 ms");
        if (run != Run.ON_THE_HEAP) {
            session.set("execution.checkpointing.interval", "10 ms")
                    .set("restart-strategy.type", "fixed-delay")
                    .set("restart-strategy.fixed-delay.attempts", "1")
                    .set("restart-strategy.fixed-delay.delay", "0 s");
        }
        if (run == Run.ON_ROCKSDB_WITH_MINI_BATCHES_AND_A_RESTORE) {
            session.set("state.backend.type", "rocksdb")
                    .set("lake.retention.cache-size", "20 kb")
                    .set("table.exec.mini-batch.enabled", "true")
                    .set("table.exec.mini-batch.allow-latency", "5 ms")
                    .set("table.exec.mini-batch.size", "50");
        }
        return session.set("execution.checkpointing.unaligned.enabled", Boolean.toString(run.ordinal() == 2));
    }

    private static String top(String columns, String window, String places) {
        return ranks("ROW_NUMBER", columns, window, places);
    }

    private static String ranks(String function, String columns, String window, String places) {
        return "SELECT %s FROM (SELECT *, %s() OVER (%s) AS n FROM a) WHERE %s"
                .formatted(columns, function, window, places);
    }

    private static Shape asOf(String join, Changes.Kind kind) {
        return new Shape(
                "SELECT id, ts, version, v FROM (SELECT a.id, a.ts, b.id AS version, b.v, ROW_NUMBER() OVER (PARTITION BY a.id ORDER BY b.ts DESC, b.id) AS n FROM %s) WHERE n = 1"
                        .formatted(join),
                2,
                kind);
    }

    private static Shape updating(String query) {
        return new Shape(query, 1, Changes.Kind.WITH_DUPLICATES);
    }

    private static Shape keyed(String query) {
        return new Shape(query, 1, Changes.Kind.KEYED);
    }

    private static Shape inserts(String query) {
        return new Shape(query, 1, Changes.Kind.INSERTS);
    }
}
