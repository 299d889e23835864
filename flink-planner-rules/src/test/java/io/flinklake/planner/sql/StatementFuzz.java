package io.flinklake.planner.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.flink.table.api.SqlParserException;

/** Any text is split into its clauses, left to Flink, or refused with a line and a column. */
public final class StatementFuzz {
    private static final List<String> SEEDS = List.of(
            """
            EXPLAIN PLAN_ADVICE MERGE INTO c.d.`t``` /*+ OPTIONS('a' = 'b') */ AS a USING (SELECT 1) s (x) ON a.k[1] = s.x
            WHEN MATCHED AND CASE WHEN x THEN 'it''s' END THEN UPDATE SET a.v = 1, w = (2) -- note
            WHEN NOT MATCHED BY TARGET THEN INSERT (k) VALUES (x) WHEN NOT MATCHED BY SOURCE THEN DELETE;""",
            "MERGE INTO t USING s ON TRUE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
            "UPDATE t SET v = v + 1 /* c */ WHERE k IN (1, 2)",
            "EXECUTE DELETE FROM t x WHERE \"é\" = 1",
            "CREATE INDEX IF NOT EXISTS ix ON t (a ASC, b DESC) INCLUDE (c, d)",
            "DROP INDEX IF EXISTS ix ON d.t",
            "ALTER INDEX ix ON t REFRESH",
            "SHOW INDEXES FROM t");

    private StatementFuzz() {}

    public static void fuzzerInitialize(String[] arguments) throws IOException {
        for (int i = 0; i < SEEDS.size(); i++) {
            Files.writeString(Path.of(arguments[0], "seed-" + i), SEEDS.get(i));
        }
    }

    public static void fuzzerTestOneInput(byte[] input) {
        StatementText script = new StatementText(new String(input, UTF_8));
        try {
            if (IndexParser.parse(script) == null) {
                ChangeParser parser = new ChangeParser(script);
                ChangeParser.Head head = parser.head();
                if (head != null) {
                    assertThat(parser.rest(head).clauses()).isNotEmpty();
                }
            }
        } catch (SqlParserException e) {
            assertThat(e.getMessage()).containsPattern("^Invalid statement at line \\d+, column \\d+: ");
        }
    }
}
