package io.flinklake.benchmark.batch;

import static io.flinklake.benchmark.Contender.DUCKDB;
import static io.flinklake.benchmark.Contender.LAKE;
import static io.flinklake.benchmark.Contender.LAKE_AFTER_DELETE;
import static io.flinklake.benchmark.Contender.LAKE_KEYED;
import static io.flinklake.benchmark.Contender.PAIMON_EVOLVING;
import static io.flinklake.benchmark.Contender.PAIMON_KEYED;
import static io.flinklake.benchmark.Contender.PAIMON_KEYED_UPSERT;
import static io.flinklake.benchmark.Contender.PAIMON_KEYED_VECTORS;

import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Change;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** DELETE, UPDATE and MERGE on the scan suite's table, and what deleted rows cost a scan. */
public final class ChangeSuite implements BatchSuite {
    /** A predicate that matches 1% of the rows, spread over every page. */
    static final String ONE_PERCENT = "k < " + ScanSuite.PRIME / 100;

    // The new value depends on the old one, or a blind upsert could stand in for the MERGE.
    private static final String MERGE = """
            MERGE INTO events USING updates ON events.id = updates.id
            WHEN MATCHED THEN UPDATE SET v = v + amount
            WHEN NOT MATCHED THEN INSERT VALUES (updates.id, updates.k, amount, updates.s)
            """;
    private static final String PAIMON_MERGE = """
            CALL sys.merge_into(
              target_table => 'bench.events', source_table => 'bench.updates',
              merge_condition => 'events.id = updates.id',
              matched_upsert_setting => 'v = v + amount', not_matched_insert_values => '*')
            """;

    /** An upsert that reads the table once. Paimon's merge procedure reads it once for each clause. */
    private static final String PAIMON_UPSERT = """
            INSERT INTO events
            SELECT u.id, COALESCE(e.k, u.k), COALESCE(e.v, 0) + u.amount, COALESCE(e.s, u.s)
            FROM updates u LEFT JOIN events e ON e.id = u.id
            """;

    @Override
    public String name() {
        return "change";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(
                LAKE,
                LAKE_AFTER_DELETE,
                LAKE_KEYED,
                PAIMON_KEYED,
                PAIMON_KEYED_UPSERT,
                PAIMON_KEYED_VECTORS,
                PAIMON_EVOLVING);
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--warm-ups", "1", "--runs", "3");
    }

    @Override
    public boolean changesTables() {
        return true;
    }

    @Override
    public List<Dataset> datasets(long rows) {
        Dataset events = ScanSuite.events(rows);
        // Takes one id from each equal range of the table, unordered. Every tenth id is moved past the table's end, so
        // that the MERGE inserts it.
        long count = Math.min(100_000, rows);
        String updates = """
                SELECT id, -id AS k, (1 + n %% 100)::DOUBLE AS amount, md5(n::VARCHAR) AS s
                FROM (
                  SELECT n, n * %1$d // %2$d + (hash(n) %% (%1$d // %2$d))::BIGINT + if(n %% 10 = 9, %1$d, 0) AS id
                  FROM range(%2$d) numbers(n))
                ORDER BY s
                """.formatted(rows, count);
        // Paimon takes no qualified name within a SET expression, so the third column has a name of its own.
        return List.of(
                events, new Dataset("updates", "id BIGINT, k BIGINT, amount DOUBLE, s STRING", List.of(), updates));
    }

    @Override
    public List<Case> cases(long rows, int parallelism) {
        String deleteOne = "DELETE FROM events WHERE id = " + rows / 2;
        String delete = "DELETE FROM events WHERE " + ONE_PERCENT;
        String update = "UPDATE events SET v = v + 1 WHERE " + ONE_PERCENT;
        String evolvingUpdate = evolvingUpdate(parallelism);
        String checksum = checksum(rows);
        return List.of(
                new Change("delete-one-row", forms(deleteOne, Map.of(PAIMON_EVOLVING, deleteOne)), checksum),
                new Change("delete-1-percent", forms(delete, Map.of(PAIMON_EVOLVING, delete)), checksum),
                new Change("update-1-percent", forms(update, Map.of(PAIMON_EVOLVING, evolvingUpdate)), checksum),
                new Change(
                        "merge-100000-rows",
                        forms(
                                MERGE,
                                Map.of(
                                        PAIMON_KEYED,
                                        PAIMON_MERGE,
                                        PAIMON_KEYED_VECTORS,
                                        PAIMON_MERGE,
                                        PAIMON_KEYED_UPSERT,
                                        PAIMON_UPSERT)),
                        checksum),
                new ScanOverDeletes("aggregate-over-deletes", delete, ScanSuite.FULL_AGGREGATE));
    }

    /** A Paimon table with data evolution does not support UPDATE. This merge without an insert has the same effect. */
    private static String evolvingUpdate(int parallelism) {
        return """
            CALL sys.data_evolution_merge_into(
              target_table => 'bench.events',
              source_sqls => 'CREATE TEMPORARY VIEW hits AS
                SELECT _ROW_ID, v + 1 AS v FROM bench.`events$row_tracking` WHERE %s',
              source_table => 'hits', merge_condition => 'events._ROW_ID = hits._ROW_ID',
              matched_update_set => 'events.v = hits.v', sink_parallelism => %d)
            """.formatted(ONE_PERCENT, parallelism);
    }

    private static Map<Contender, String> forms(String standard, Map<Contender, String> others) {
        Map<Contender, String> statements = new EnumMap<>(Contender.class);
        for (Contender contender : List.of(DUCKDB, LAKE, LAKE_KEYED, PAIMON_KEYED, PAIMON_KEYED_VECTORS)) {
            statements.put(contender, standard);
        }
        statements.putAll(others);
        return statements;
    }

    /**
     * Integer sums, so that no tolerance hides one wrong row, weighted by id, so that values cannot swap rows. Strings
     * are most of the bytes, and are read only for the ids at both ends, which hold updated and inserted rows.
     */
    private static String checksum(long rows) {
        return """
                SELECT 'numbers', COUNT(*), SUM(id), SUM(k), SUM(CAST(FLOOR(v) AS BIGINT) * (1 + id %% 1009))
                FROM events
                UNION ALL
                SELECT 'strings', COUNT(s), SUM(id), SUM(CHAR_LENGTH(s) * id), SUM(ASCII(s) * id)
                FROM events WHERE id <= %d OR id >= %d
                """.formatted(rows / 100, rows - 1);
    }
}
