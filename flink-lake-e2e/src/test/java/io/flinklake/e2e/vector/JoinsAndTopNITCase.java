package io.flinklake.e2e.vector;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.QueryResults;
import io.flinklake.e2e.Sql;
import io.flinklake.exec.FullHeap;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.apache.flink.table.api.ExplainDetail;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Joins, Top-N and stacked aggregates in scans give DuckDB's rows, with one reader or several, and with little memory. */
@ExtendWith(LakeCluster.class)
class JoinsAndTopNITCase {
    @TempDir
    static Path folder;

    private static DuckDb duckDb;
    private static SessionPair sessions;

    @BeforeAll
    static void write() {
        duckDb = new DuckDb();
        sessions = SessionPair.batch();
        table("sales", "id BIGINT, shop INT, item STRING, qty INT, price DECIMAL(10, 2), tags ARRAY<INT>", """
  SELECT id, if(id % 17 = 0, NULL, hash(id, 1) % 60)::INT AS shop, if(id % 23 = 0, NULL, 'item-' || hash(id, 2) % 400) AS item,
   if(id % 29 = 0, NULL, hash(id, 3) % 9)::INT AS qty, ((hash(id, 4) % 9000) / 100)::DECIMAL(10, 2) AS price, [id::INT] AS tags FROM range(30000) n(id)""");
        table(
                "shops",
                "shop BIGINT, city STRING, staff INT",
                "SELECT if(id = 3, NULL, id % 45) AS shop, if(id % 9 = 0, NULL, 'city-' || id % 7) AS city, (id % 5)::INT AS staff FROM range(50) n(id)");
        table(
                "cities",
                "city STRING, land STRING",
                "SELECT if(id = 0, NULL, 'city-' || id) AS city, 'land-' || id % 2 AS land FROM range(6) n(id)");
        table(
                "items",
                "item STRING, weight INT",
                "SELECT 'item-' || id AS item, (id % 11)::INT AS weight FROM range(0, 500, 2) n(id)");
        table("reals", "id BIGINT, d DOUBLE, f FLOAT", """
  SELECT id, CASE WHEN id % 50 = 0 THEN 'nan'::DOUBLE WHEN id % 61 > 0 THEN (hash(id) % 41)::DOUBLE - 20 END AS d,
   ['nan', '0.0', '-0.0', 'inf', '1.5', NULL][1 + id % 6]::FLOAT AS f FROM range(9000) n(id)""");
        table("texts", "id BIGINT, s STRING", "SELECT id, repeat('x', 20000) || id % 3 AS s FROM range(3000) n(id)");
        table(
                "big",
                "id BIGINT, k STRING, v BIGINT",
                "SELECT id, md5((id % 400000)::VARCHAR) AS k, (hash(id) % 1000)::INT AS v FROM range(500000) n(id)");
    }

    private static void table(String name, String columns, String rows) {
        Path file = folder.resolve(name + ".parquet");
        duckDb.run("CREATE TABLE " + name + " AS " + rows);
        duckDb.run("COPY %s TO '%s' (ROW_GROUP_SIZE %d)", name, file, name.equals("big") ? 50_000 : 4096);
        sessions.declare(name, columns, file);
    }

    @AfterAll
    static void close() throws Exception {
        duckDb.close();
    }

    @BeforeEach
    void useOneReader() {
        sessions.set("parallelism.default", "1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "land, weight, COUNT(*), SUM(price) FROM cities c JOIN shops h ON c.city = h.city JOIN sales s ON s.shop = h.shop JOIN items i ON i.item = s.item WHERE weight + staff > qty GROUP BY land, weight",
                "city, COUNT(*), COUNT(staff) FROM sales s LEFT JOIN shops h ON s.shop = h.shop AND staff < qty GROUP BY city",
                "city, COUNT(*), SUM(qty) FROM sales s RIGHT JOIN shops h ON s.shop = h.shop AND price > 89 GROUP BY city",
                "land, COUNT(*) FROM sales s LEFT JOIN shops h ON s.shop = h.shop JOIN cities c ON h.city IS NOT DISTINCT FROM c.city GROUP BY land",
                "COUNT(*), SUM(id) FROM sales s JOIN shops h ON s.shop IS NOT DISTINCT FROM h.shop AND s.qty = h.staff",
                "COUNT(*), SUM(id) FROM sales s WHERE EXISTS (SELECT 1 FROM shops h WHERE s.shop = h.shop AND staff <> qty) AND NOT EXISTS (SELECT 1 FROM items i WHERE i.item = s.item)",
                "COUNT(*) FROM sales WHERE shop NOT IN (SELECT shop FROM shops WHERE staff = 1)",
                "COUNT(*) FROM sales WHERE shop NOT IN (SELECT shop FROM shops)",
                "id FROM sales WHERE price = (SELECT MAX(price) FROM sales)",
                "COUNT(*) FROM sales WHERE price > (SELECT 2 * MIN(price) FROM sales WHERE id < 0)",
                "COUNT(*) FROM sales s JOIN (SELECT shop, MAX(price) AS most FROM sales GROUP BY shop HAVING COUNT(*) > 470) m ON s.shop = m.shop WHERE price > most - 1",
                "SUM(MOD(100, qty)) FROM sales s JOIN shops h ON s.qty = h.staff AND staff * staff > 0 WHERE s.shop = 4",
                "id, v FROM shops h JOIN big b ON b.id = h.shop * 1000"
            })
    void aJoinRunsInTheScan(String query) {
        assertThat(sessions.plan("SELECT " + query)).contains(" join(on=").doesNotContain("Join(");
        agreesWithOneReaderAndSeveral("SELECT " + query);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id, item FROM sales ORDER BY price DESC, id LIMIT 7",
                "id FROM sales WHERE qty > shop ORDER BY item DESC NULLS FIRST, id LIMIT 90 OFFSET 5",
                "id, price * qty AS total FROM sales ORDER BY total NULLS LAST, id DESC LIMIT 3000",
                "id FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY qty DESC NULLS LAST, id) AS n FROM sales) WHERE n BETWEEN 2 AND 3",
                "id, n FROM (SELECT id, RANK() OVER (PARTITION BY item ORDER BY qty NULLS FIRST) AS n FROM sales) WHERE n <= 2",
                "id, tags[1] FROM (SELECT * FROM sales ORDER BY price, id LIMIT 4)"
            })
    void theScanPicksTheFirstRows(String query) {
        assertThat(sessions.plan("SELECT " + query)).contains("top(");
        agreesWithOneReaderAndSeveral("SELECT " + query);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "d DESC NULLS LAST, id LIMIT 200",
                "d NULLS FIRST, id LIMIT 400 OFFSET 100",
                "f DESC NULLS LAST, d NULLS LAST, id LIMIT 4700",
                "MOD(id, 3), d DESC NULLS FIRST, id"
            })
    void nanIsTheGreatestNumber(String order) {
        String query = "SELECT id FROM reals ORDER BY " + order;
        for (String parallelism : List.of("1", "3")) {
            assertThat(sessions.set("parallelism.default", parallelism).vectors().collect(query).stream()
                            .map(Sql::text)
                            .toList())
                    .isEqualTo(
                            duckDb.table(query).stream().map(row -> row.get(0)).toList());
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY CAST(MOD(id, 7) AS STRING) ORDER BY d DESC NULLS LAST, id) AS n FROM reals) WHERE n <= 40",
                "id, n FROM (SELECT id, RANK() OVER (PARTITION BY MOD(id, 5) ORDER BY d NULLS LAST) AS n FROM reals) WHERE n <= 50",
                "id, DENSE_RANK() OVER (ORDER BY d DESC NULLS FIRST), COUNT(*) OVER (PARTITION BY d) FROM reals",
                "id FROM (SELECT id, d FROM reals UNION ALL SELECT -id, d + 1 FROM reals) ORDER BY d DESC NULLS LAST, id LIMIT 700",
                "MIN(id), COUNT(*), MAX(s) FROM (SELECT id, d, CAST(MOD(id, 3) AS STRING) AS s FROM reals) GROUP BY s, d",
                "id, RANK() OVER (PARTITION BY MOD(id, 5) ORDER BY f NULLS LAST) FROM reals",
                "COUNT(*), SUM(a.id) FROM reals a, reals b WHERE a.d = b.d AND b.id BETWEEN 1 AND 49",
                "COUNT(*), COUNT(b.id) FROM reals a LEFT JOIN reals b ON a.d IS NOT DISTINCT FROM b.d AND b.id BETWEEN 51 AND 61",
                "COUNT(*), SUM(id) FROM reals WHERE d IN (SELECT d FROM reals WHERE id BETWEEN 1 AND 9)",
                "COUNT(*), SUM(a.id) FROM reals a, reals b WHERE a.d = b.d AND MOD(b.id, 50) = 0",
                "MOD(id, 700), MIN(d), MAX(d), MIN(f) = MAX(f), MAX(d) FILTER (WHERE id < 900) FROM reals GROUP BY MOD(id, 700)",
                "id, MIN(d) OVER w, MAX(d) OVER w FROM reals WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND CURRENT ROW)",
                "id, COUNT(*) OVER (ORDER BY d NULLS LAST RANGE BETWEEN 1 PRECEDING AND CURRENT ROW) FROM reals ",
                "id, COUNT(*) OVER (PARTITION BY r) FROM (SELECT id, ROW(d, 1) AS r FROM reals)",
                "MIN(id), COUNT(*) FROM (SELECT id, d, MOD(id, 3) AS m FROM reals) GROUP BY ARRAY[d, m]",
                "id FROM (SELECT id, ROW(d, id) AS r FROM reals WHERE d IS NOT NULL) ORDER BY r DESC LIMIT 900",
                "id FROM reals WHERE d IS NOT NULL ORDER BY ARRAY[d], id LIMIT 900"
            })
    void nanDoesNotUpsetFlinksSorts(String query) {
        for (Sql session : List.of(sessions.vectors(), sessions.flink())) {
            session.set("table.exec.disabled-operators", "HashAgg, HashJoin, NestedLoopJoin");
            try {
                assertThat(DuckDb.asRows(session.collect("SELECT " + query)))
                        .isNotEmpty()
                        .isEqualTo(duckDb.rows("SELECT " + query));
            } finally {
                session.set("table.exec.disabled-operators", "");
            }
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "COUNT(*), MAX(CHAR_LENGTH(x)) FROM (SELECT DISTINCT s || CAST(id AS STRING) AS x FROM texts)",
                "SUM(id) FROM texts WHERE CHAR_LENGTH(REPEAT(CAST(id AS STRING), 9000)) = 27000",
                "COUNT(*), SUM(CHAR_LENGTH(b.s)) FROM texts a JOIN texts b ON a.id = b.id AND UPPER(a.s) = UPPER(b.s)",
                "SUM(CHAR_LENGTH(s)) FROM (SELECT s FROM texts ORDER BY id DESC LIMIT 1000) AS newest"
            })
    void longStringsAreTakenAFewAtATime(String query) {
        try (FullHeap unused = new FullHeap()) {
            agreesWithDuckDb("SELECT " + query);
        }
    }

    @Test
    void aWindowThatAlsoCountsGetsAllRows() {
        agreesWithDuckDb(
                "SELECT id, c FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY shop ORDER BY id) AS n,"
                        + " COUNT(*) OVER (PARTITION BY shop ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) AS c FROM sales) WHERE n = 1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "n, COUNT(*), SUM(total), MIN(k) FROM (SELECT k, COUNT(*) AS n, SUM(v) AS total FROM big GROUP BY k) GROUP BY n",
                "COUNT(*), SUM(a.v - b.v) FROM big a JOIN big b ON a.k = b.k AND a.id <> b.id",
                "COUNT(*), COUNT(b.id) FROM big a LEFT JOIN big b ON a.k = b.k AND a.id < b.id",
                "COUNT(*), SUM(v) FROM big a WHERE NOT EXISTS (SELECT 1 FROM big b WHERE a.k = b.k AND a.v < b.v)",
                "COUNT(*), SUM(id) FROM (SELECT id, ROW_NUMBER() OVER (PARTITION BY k ORDER BY id DESC) AS n FROM big) WHERE n = 1"
            })
    void whatOutgrowsTheHeapIsStillRight(String query) {
        assertThat(sessions.plan("SELECT " + query)).contains(SessionPair.FUSED).doesNotContain("Join(");
        try (FullHeap unused = new FullHeap()) {
            agreesWithDuckDb("SELECT " + query);
        }
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "id, v FROM big ORDER BY id DESC LIMIT 20",
                "v FROM big b JOIN shops h ON b.id = h.shop",
                "v FROM big b JOIN shops h ON b.id = h.shop JOIN cities c ON h.city = c.city WHERE land = 'land-1'",
                "v FROM big b JOIN (VALUES (7, 'a'), (9, 'b')) AS w(id, tag) ON b.id = w.id",
                "/*+ SHUFFLE_HASH(h) */ v FROM big b JOIN shops h ON b.id = h.shop"
            })
    void mostOfTheLargeTableIsSkipped(String query) throws Exception {
        TableResult result = sessions.vectors().environment().executeSql("SELECT " + query);
        List<Row> rows = QueryResults.fetch(result, Duration.ofSeconds(1));

        assertThat(DuckDb.asRows(rows)).isNotEmpty().isEqualTo(duckDb.rows("SELECT " + query));
        assertThat(LakeCluster.scanCounts(
                                result.getJobClient().orElseThrow().getJobID().toString())
                        .get("bytesRead"))
                .isLessThan(Files.size(folder.resolve("big.parquet")) / 10);
    }

    @Test
    void scansThatWaitForTheSameKeysInDifferentColumnsStayApart() {
        String part = "SELECT id, v FROM big b JOIN (VALUES (CAST(7 AS BIGINT)), (9)) AS w(x) ON b.%s = w.x";
        String query = part.formatted("id") + " UNION ALL " + part.formatted("v");

        assertThat(sessions.plan(query)).contains("JOIN_KEYS options:[id]", "JOIN_KEYS options:[v]");
        agreesWithDuckDb(query);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "COUNT(*) FROM sales s FULL JOIN shops h ON s.shop = h.shop | it is a FULL join",
                "id FROM sales WHERE qty > shop AND RAND() < qty | RAND is not deterministic",
                "shop, LISTAGG(item) FROM sales GROUP BY shop | this has LISTAGG",
                "tags, city FROM sales s JOIN shops h ON s.shop = h.shop | the type ARRAY<INT>",
                "/*+ BROADCAST(h) */ id FROM sales s JOIN shops h ON s.shop = h.shop | the statement has a join hint"
            })
    void theAdviceSaysWhatFlinkRunsAndWhy(String query, String reason) {
        assertThat(sessions.vectors().environment().explainSql("SELECT " + query, ExplainDetail.PLAN_ADVICE))
                .contains("This does not run on vectors in the scan, because", reason);
    }

    private static void agreesWithOneReaderAndSeveral(String query) {
        agreesWithDuckDb(query);
        sessions.set("parallelism.default", "3");
        agreesWithDuckDb(query);
    }

    private static void agreesWithDuckDb(String query) {
        assertThat(DuckDb.asRows(sessions.vectors().collect(query)))
                .isNotEmpty()
                .isEqualTo(duckDb.rows(query));
    }
}
