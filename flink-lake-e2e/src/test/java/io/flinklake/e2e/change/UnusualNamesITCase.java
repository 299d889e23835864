package io.flinklake.e2e.change;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.TableCase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.table.utils.EncodingUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A user's text stays text: as a table's, a column's, an alias's and an index's name, and as a partition's value. */
class UnusualNamesITCase extends TableCase {
    @ParameterizedTest
    @ValueSource(strings = {"../../up", "a`; DROP TABLE t; --", "it's \"%s\" */ $1 \\", "東京 ʕ é"})
    void throughEveryStatementThatWeTranslate(String text) throws IOException {
        String name = EncodingUtils.escapeIdentifier(text);
        String value = literal(text);
        sql.run("CREATE TABLE %1$s (id INT, %1$s STRING, twice AS id * 2) PARTITIONED BY (%1$s) %2$s", name, with());
        sql.run("CREATE INDEX %1$s ON %1$s (%1$s) INCLUDE (id)", name);
        sql.run("INSERT INTO %1$s VALUES (1, %2$s), (2, 'plain'), (3, %2$s), (4, %2$s)", name, value);
        sql.run(
                "MERGE INTO %1$s USING (VALUES (2, %2$s), (5, %2$s)) AS s (id, %1$s) ON %1$s.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
                name, value);
        sql.run("UPDATE %1$s SET %1$s = 'plain' WHERE %1$s = %2$s AND id = 1", name, value);
        sql.run("DELETE FROM %1$s WHERE %1$s = %2$s AND twice = 6", name, value);
        sql.run("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '%s')", path.resolveSibling("warehouse"));
        String table = literal(path.toString());
        sql.run("CALL lake.sys.compact(`table` => %s, `filter` => %s)", table, literal(name + " = " + value));
        sql.run(
                "CALL lake.sys.create_index(`table` => %s, name => %s, `columns` => %s)",
                table, literal(text + "2"), literal(name + " DESC"));

        assertThat(sql.rows("SELECT id FROM %1$s /*+ OPTIONS('scan.index' = %2$s) */ WHERE %1$s = %2$s", name, value))
                .containsExactly("2", "4", "5");
        assertThat(iceberg().rows()).containsExactly("1|plain", "2|" + text, "4|" + text, "5|" + text);
        try (Stream<Path> files = Files.walk(path.getParent())) {
            assertThat(files.filter(Files::isRegularFile)
                            .map(file -> path.relativize(file).toString()))
                    .allMatch(file -> file.matches("(data|metadata|_lake/sidecars|_lake/indexes/[-0-9a-f]+)/[-.\\w]+"));
        }
    }

    private static String literal(String text) {
        return "'" + EncodingUtils.escapeSingleQuotes(text) + "'";
    }
}
