package io.flinklake.e2e.index;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/**
 * Compares the plans in {@code index.plans} with today's. A case there is a comment, a mode with any options, a
 * statement, and its plan. After a change that is meant, {@code target/index.plans} is the file to copy over it.
 */
class GoldenPlansITCase extends IndexCase {
    @Test
    void thePlansAreAsRecorded() throws IOException {
        sql.set("parallelism.default", "1");
        fill("sort-by=id");
        sql.run("CREATE INDEX narrow ON t (a, b)");
        sql.run("CREATE INDEX wide ON t (a) INCLUDE (b, id)");
        sql.run("CREATE INDEX on_b ON t (b DESC)");
        declareAs("timed", "(" + COLUMNS + ", ts AS TO_TIMESTAMP_LTZ(id, 3), WATERMARK FOR ts AS ts)");
        declareOther("keyed", "(" + COLUMNS + ", PRIMARY KEY (id) NOT ENFORCED)");
        sql.run("INSERT INTO keyed SELECT * FROM t");
        sql.run("CREATE INDEX with_key ON keyed (a) INCLUDE (id)");
        sql.run("CREATE INDEX without_key ON keyed (b)");
        declareOther("tiny", "(" + COLUMNS + ")");
        sql.run("INSERT INTO tiny SELECT * FROM t WHERE id < 10");
        sql.run("CREATE INDEX on_a ON tiny (a)");
        Path stale = declareOther("stale", "(" + COLUMNS + ")");
        sql.run("CREATE INDEX on_a ON stale (a)");
        var append = IcebergTable.load(stale).table().newAppend();
        iceberg().files().forEach(file -> append.appendFile(file.file()));
        append.commit();
        String recorded;
        try (InputStream in = getClass().getResourceAsStream("index.plans")) {
            recorded = new String(in.readAllBytes(), UTF_8);
        }

        String found = Stream.of(recorded.split("\n\n")).map(this::planned).collect(Collectors.joining("\n"));

        Files.writeString(Path.of("target/index.plans"), found);
        assertThat(found).isEqualTo(recorded);
    }

    private String planned(String record) {
        List<String> head = record.lines().limit(3).toList();
        String[] words = head.get(1).split(" ");
        Sql session = words[0].equals("batch") ? sql : streaming;
        session.set("lake.index-selection.enabled", "true").set("lake.in-expansion.max-branches", "8");
        Stream.of(words).skip(1).forEach(option -> session.set(option.split("=")[0], option.split("=")[1]));
        String plan = session.explain(head.get(2))
                .replaceFirst("(?s).*== Optimized Execution Plan ==\n", "")
                // The target of a change is numbered anew in each statement.
                .replaceAll("(?<=[ _]t)\\$\\d+", "")
                .strip();
        return String.join("\n", head) + "\n"
                + plan.replaceAll("default_catalog, default_database, |, metadata=\\[]|, fields=\\[[^]]*]", "") + "\n";
    }
}
