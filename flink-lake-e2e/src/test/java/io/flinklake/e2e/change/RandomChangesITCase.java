package io.flinklake.e2e.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random statements run on us and on DuckDB, and the tables agree after each, also for Iceberg's own reader. */
class RandomChangesITCase extends ChangeCase {
    private static final int STEPS = Integer.getInteger("lake.test.steps", 14);
    private static final String COLUMNS = "id INT, a INT, b BIGINT, region STRING";

    private Random random;
    private boolean keyed;

    @ParameterizedTest
    @CsvSource({"2, false, false", "3, false, true", "2, true, true", "3, true, false"})
    void tablesAgreeAfterEachStatement(int version, boolean hasKey, boolean partitioned) throws SQLException {
        random = new Random(Long.getLong("lake.test.seed", 0) + version * 10L + (hasKey ? 1 : 0));
        keyed = hasKey;
        declare(
                "(" + COLUMNS + (keyed ? ", PRIMARY KEY (id) NOT ENFORCED" : "") + ")"
                        + (partitioned ? " PARTITIONED BY (region)" : ""),
                "format-version=" + version,
                "write.parquet.page-row-limit=4",
                "write.parquet.row-group-row-limit=12");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("CREATE TABLE t (%s%s)", COLUMNS, keyed ? ", PRIMARY KEY (id)" : "");
            Set<List<String>> states = new HashSet<>();
            for (int step = 0; step < STEPS; step++) {
                String statement =
                        switch (step < 2 ? 0 : random.nextInt(7)) {
                            case 0 -> "INSERT INTO t SELECT * FROM " + values(30);
                            case 1, 2 -> "DELETE FROM t WHERE " + condition("") + " AND " + condition("");
                            case 3, 4 -> "UPDATE t SET " + assignments("") + " WHERE " + condition("");
                            default -> merge();
                        };
                sql.run(statement);
                duckDb.run(keyed ? statement.replace("INSERT INTO", "INSERT OR REPLACE INTO") : statement);
                List<String> rows = rows();
                assertThat(rows).as("after step %s: %s", step, statement).isEqualTo(duckDb.rows("FROM t"));
                states.add(rows);
            }
            assertThat(states.size()).as("statements that changed something").isGreaterThan(STEPS / 2);
        }
    }

    private String merge() {
        List<String> clauses = new ArrayList<>();
        if (random.nextBoolean()) {
            clauses.add("MATCHED AND " + condition("s.") + " THEN DELETE");
        }
        clauses.add("MATCHED AND " + condition("t.") + " THEN UPDATE SET " + assignments("s."));
        if (random.nextBoolean()) {
            clauses.add("MATCHED THEN UPDATE SET " + assignments("t."));
        }
        if (random.nextInt(4) > 0) {
            clauses.add("NOT MATCHED AND " + condition("s.") + " THEN INSERT (id, region) VALUES (s.id, 'new')");
            clauses.add("NOT MATCHED THEN INSERT *");
        }
        if (random.nextInt(3) == 0) {
            clauses.add("NOT MATCHED BY SOURCE AND " + condition("t.") + " THEN "
                    + pick("DELETE", "UPDATE SET " + assignments("t.")));
        }
        return "MERGE INTO t USING " + values(15) + " ON t.id = s.id"
                + (keyed ? "" : pick("", " AND t.a > 2", " AND t.region = s.region"))
                + clauses.stream().map(clause -> " WHEN " + clause).collect(Collectors.joining());
    }

    /** Rows with distinct ids, in a form that is quick to plan. */
    private String values(int count) {
        String ids = random.ints(0, 80)
                .distinct()
                .limit(count)
                .mapToObj(id -> "(" + id + ")")
                .collect(Collectors.joining(", "));
        int salt = random.nextInt(100);
        return ("(SELECT id, NULLIF(MOD(id + %1$s, 7), 0) AS a, CAST(id * %1$s AS BIGINT) AS b,"
                        + " 'r' || CAST(NULLIF(MOD(id * %1$s, 4), 3) AS STRING) AS region FROM (VALUES %2$s) AS v (id)) AS s")
                .formatted(salt, ids);
    }

    private String assignments(String from) {
        List<String> all = new ArrayList<>(List.of(
                "a = " + pick(from + "a + 1", "CAST(NULL AS INT)", "MOD(" + from + "id, 5)"),
                "b = " + pick(from + "a", from + "b - 7"),
                "region = " + pick("'moved'", from + "region")));
        Collections.shuffle(all, random);
        return String.join(", ", all.subList(0, 1 + random.nextInt(3)));
    }

    private String condition(String from) {
        int number = random.nextInt(70);
        String subquery = from.isEmpty()
                ? pick("id IN (SELECT a * 9 FROM t)", "b > (SELECT MAX(b) - 900 FROM t)")
                : from + "b > 99";
        return pick(
                from + "id BETWEEN " + number + " AND " + (number + 30),
                from + "a <> " + number % 7,
                "(" + from + "a IS NULL OR " + from + "id < " + number + ")",
                from + "region IN ('r1', 'moved')",
                "NOT (" + from + "region = 'r0')",
                "MOD(" + from + "id, 3) = 1",
                subquery);
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
