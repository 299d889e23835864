package io.flinklake.e2e.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.CollectionUtil;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Runs each {@link Example} of the manual in a session of its own, and checks the results that the manual shows.
 * {@code setups.sql} has what an example takes for granted. The folders, servers and snapshots that it names are
 * replaced with the test's own.
 *
 * <p>A result is a line of column names and then the rows, in any order, with {@code |} between the columns. For a
 * streaming query it is what the changelog adds up to. For {@code EXPLAIN} it is a part of the plan, in which
 * {@code ...} stands for any text.
 */
class ExamplesITCase extends StreamCase {
    private static final Pattern SET = Pattern.compile("SET '(.*)' = '(.*)'");
    private static final Pattern DECLARATION = Pattern.compile("(?s)CREATE TABLE \\w+ \\(.*'connector'.*");

    @TempDir
    Path folder;

    private Sql session = Sql.batch();
    private boolean streams;
    private final List<String> declarations = new ArrayList<>();

    @ParameterizedTest
    @MethodSource("io.flinklake.e2e.manual.Example#all")
    void runs(Example example) throws Exception {
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (SELECT TIMESTAMP '2001-01-01' AS date, delay::BIGINT AS delay, origin"
                            + " FROM (VALUES (5, 'GPT'), (15, 'GPT'), (40, 'SFO')) AS f (delay, origin)) TO '%s'",
                    Files.createDirectories(folder.resolve("data/flights")).resolve("a.parquet"));
        }
        HttpServer nothing = HttpServer.create(new InetSocketAddress("127.0.0.1", 0), 0);
        nothing.start();
        try {
            String server = "http://127.0.0.1:" + nothing.getAddress().getPort();
            run(new Example.Script(setupOf(example), Optional.empty()), server);
            for (Example.Step step : example.steps()) {
                if (step instanceof Example.Script script) {
                    assertThat(statements(script)).isNotEmpty();
                    run(script, server);
                } else if (step instanceof Example.Shell shell) {
                    run(shell);
                }
            }
        } finally {
            nothing.stop(0);
        }
    }

    private void run(Example.Shell shell) throws IOException, InterruptedException {
        Process process = new ProcessBuilder("sh", "-ec", shell.commands().replace(Example.DEMO_FOLDER, "demo"))
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
    }

    private void run(Example.Script script, String server) {
        List<String> statements = statements(script);
        for (int i = 0; i < statements.size(); i++) {
            String statement = withOwnLocations(withOwnSnapshots(statements.get(i)), server);
            if (i == statements.size() - 1 && script.result().isPresent()) {
                assertResult(statement, script.result().get());
            } else {
                execute(statement);
            }
        }
    }

    private static List<String> statements(Example.Script script) {
        return Stream.of(script.text().replaceAll("(?m)(^| +)-- .*$", "").split(";\\s*(\n|$)"))
                .map(String::strip)
                .filter(text -> !text.isEmpty())
                .toList();
    }

    private void execute(String statement) {
        var set = SET.matcher(statement);
        if (set.matches()) {
            set(set.group(1), set.group(2));
        } else if (streams && statement.matches("(?s)(SELECT|INSERT).*")) {
            awaitRunning(
                    session.environment().executeSql(statement).getJobClient().orElseThrow());
        } else if (statement.startsWith("SELECT")) {
            assertThat(session.rows(statement)).as(statement).isNotEmpty();
        } else {
            session.run(statement);
            if (DECLARATION.matcher(statement).matches()) {
                declarations.add(statement);
            }
        }
    }

    /** A {@code TableEnvironment} cannot change its mode as the SQL client can, so a new one takes over its tables. */
    private void set(String option, String value) {
        if (!option.equals("execution.runtime-mode")) {
            session.set(option, value);
        } else if (streams != value.equals("streaming")) {
            streams = !streams;
            session = streams ? Sql.streaming() : Sql.batch();
            declarations.forEach(session::run);
        }
    }

    private void assertResult(String statement, String shown) {
        TableResult result = session.environment().executeSql(statement);
        if (statement.startsWith("EXPLAIN")) {
            assertThat(result.collect().next().<String>getFieldAs(0))
                    .containsSubsequence(shown.strip().split(" ?\\.\\.\\. ?"));
            return;
        }
        List<String> lines =
                shown.lines().map(line -> line.replaceAll(" *\\| *", "|")).toList();
        assertThat(String.join("|", result.getResolvedSchema().getColumnNames()))
                .as(statement)
                .isEqualTo(lines.get(0));
        List<String> expected = lines.subList(1, lines.size());
        if (streams && statement.startsWith("SELECT")) {
            new LiveQuery(result).awaitRows(expected).job.cancel().join();
        } else {
            List<Row> rows = CollectionUtil.iteratorToList(result.collect());
            assertThat(DuckDb.asRows(rows)).as(statement).containsExactlyInAnyOrderElementsOf(expected);
        }
    }

    private String withOwnLocations(String statement, String server) {
        return statement
                .replaceAll(
                        "'(?:hdfs://[^/]*|/raw|/data)?(/in|/warehouse/[^']*|/lake/[^']*)'", "'" + folder + "/data$1'")
                .replaceAll("'/(?:data|raw)(/[^']*)?'", "'" + folder + "/data$1'")
                .replace(Example.DEMO_FOLDER, folder.resolve("demo").toString())
                .replaceAll("'https?://[^']*'", "'" + server + "'")
                .replaceAll("'jdbc:[^']*'", "'jdbc:sqlite:" + folder.resolve("catalog.db") + "'");
    }

    private String withOwnSnapshots(String statement) {
        if (!statement.matches("(?s).*('4711'|'audit'|AS OF TIMESTAMP).*")) {
            return statement;
        }
        var orders = IcebergTable.load(folder.resolve("data/shop/orders")).table();
        long snapshot = orders.currentSnapshot().snapshotId();
        if (statement.contains("'audit'")) {
            orders.manageSnapshots().createTag("audit", snapshot).commit();
        }
        return statement
                .replace("4711", Long.toString(snapshot))
                .replace(
                        "2026-01-31 12:00:00",
                        Instant.now().plusSeconds(1).toString().substring(0, 19).replace('T', ' '));
    }

    /** The sections whose first line names the example. */
    private static String setupOf(Example example) throws IOException {
        try (InputStream in = ExamplesITCase.class.getResourceAsStream("setups.sql")) {
            return String.join(
                    "\n",
                    Stream.of(new String(in.readAllBytes(), UTF_8).split("\n\n"))
                            .filter(section -> List.of(section.lines()
                                            .findFirst()
                                            .orElseThrow()
                                            .split(" "))
                                    .contains(example.name()))
                            .toList());
        }
    }
}
