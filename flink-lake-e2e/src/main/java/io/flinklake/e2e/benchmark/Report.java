package io.flinklake.e2e.benchmark;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** The results as Markdown. */
final class Report {
    private static final String ENGINE_JARS =
            "(flink-lake|flink-runtime|flink-parquet|iceberg-flink-runtime|paimon-flink|duckdb_jdbc)-\\d.*\\.jar";

    private Report() {}

    static String suite(Suite suite, Options options, List<Timings> cases, Map<Contender, Layout> layouts) {
        StringBuilder out = new StringBuilder(String.format("## %s, %,d rows\n\n", suite.name(), options.rows()));
        out.append(row("Seconds", cases, Timings::name)).append(row("---", cases, any -> "---:"));
        for (Contender contender : options.contenders()) {
            out.append(row(contender.title(), cases, each -> String.format("%.3f", each.median(contender))));
        }
        if (options.contenders().stream().anyMatch(Contender::isFlinkPeer)) {
            options.contenders().stream()
                    .filter(Contender::isOurs)
                    .forEach(ours -> out.append(row(
                            "**Against the best Flink peer: " + ours.title() + "**",
                            cases,
                            each -> String.format(
                                    "**%.2fx**", each.speedUp(ours).orElseThrow()))));
        }
        out.append("\n| Written by | files | row groups | codec | MB |\n| --- | ---: | ---: | --- | ---: |\n");
        layouts.forEach((writer, layout) -> out.append(String.format(
                "| %s | %d | %d | %s | %.1f |\n",
                writer.title(), layout.files(), layout.rowGroups(), layout.codec(), layout.bytes() / 1e6)));
        return out.toString();
    }

    static String conditions(Options options) throws IOException {
        return String.format(
                """
                ## Conditions

                - Medians of %d interleaved runs after %d to warm up, from the SQL text to the last row.
                - Every answer agreed with DuckDB's over the generated data.
                - Parallelism, and DuckDB's threads: %d. Rows in a page: %s.
                - %s, %d cores, %s %s. Java %s with a heap of %d MiB.
                - %s.
                """,
                options.runs(),
                options.warmUps(),
                options.parallelism(),
                options.pageRows() == 0
                        ? "each writer's default"
                        : options.pageRows()
                                + ", but the filesystem connector and DuckDB cannot be told and keep their own",
                processor(),
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                System.getProperty("java.version"),
                Runtime.getRuntime().maxMemory() >> 20,
                versions());
    }

    private static String row(String title, List<Timings> cases, Function<Timings, String> cell) {
        return cases.stream().map(cell).collect(joining(" | ", "| " + title + " | ", " |\n"));
    }

    private static String processor() throws IOException {
        Path info = Path.of("/proc/cpuinfo");
        try (Stream<String> lines = Files.exists(info) ? Files.lines(info) : Stream.empty()) {
            return lines.filter(line -> line.startsWith("model name"))
                    .map(line -> line.substring(line.indexOf(':') + 1).strip())
                    .findFirst()
                    .orElse("An unknown processor");
        }
    }

    private static String versions() {
        return Arrays.stream(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(entry -> new File(entry).getName())
                .filter(jar -> jar.matches(ENGINE_JARS))
                .map(jar -> jar.substring(0, jar.lastIndexOf('.')))
                .collect(joining(", "));
    }
}
