package io.flinklake.e2e.benchmark;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.function.Function;
import java.util.stream.Stream;

/** The results as Markdown. */
final class Report {
    private static final String ENGINE_JARS =
            "(flink-lake|flink-runtime|flink-parquet|iceberg-flink-runtime|paimon-flink|duckdb_jdbc)-\\d.*\\.jar";

    private static final String ABSENT = "-";

    private Report() {}

    static String suite(BatchSuite suite, Options options, List<Timings> cases, Map<Contender, Layout> layouts) {
        StringBuilder out = new StringBuilder(String.format("## %s, %,d rows\n\n", suite.name(), options.rows()));
        out.append(row("Seconds", cases, Timings::name)).append(row("---", cases, any -> "---:"));
        List<Contender> contenders = options.contendersOf(suite);
        for (Contender contender : contenders) {
            out.append(row(
                    contender.title(),
                    cases,
                    each -> each.has(contender) ? String.format("%.3f", each.median(contender)) : ABSENT));
        }
        for (Contender ours : contenders.stream().filter(Contender::isOurs).toList()) {
            out.append(ratios("Against the best Flink peer: " + ours.title(), cases, each -> each.speedUp(ours)));
        }
        out.append(ratios("Time with deleted rows over time without", cases, Report::costOfDeletes));
        out.append("\n| Written by | files | row groups | codec | MB |\n| --- | ---: | ---: | --- | ---: |\n");
        layouts.forEach((writer, layout) -> out.append(String.format(
                "| %s | %d | %d | %s | %.1f |\n",
                writer.title(), layout.files(), layout.rowGroups(), layout.codec(), layout.bytes() / 1e6)));
        return out.append(method(options)).toString();
    }

    private static String method(Options options) {
        return """

                - Medians of %d interleaved runs after %d to warm up, from the SQL text to the last row or the commit.
                - Every answer, and a checksum after every change, agreed with DuckDB's over the generated data.
                - Rows in a page: %s.
                """.formatted(
                        options.runs(),
                        options.warmUps(),
                        options.pageRows() == 0
                                ? "each writer's default"
                                : options.pageRows()
                                        + ", but the filesystem connector and DuckDB cannot be told and keep their own");
    }

    static String conditions(Options options) throws IOException {
        return String.format(
                """
                ## Conditions

                - Parallelism, and DuckDB's threads: %d.
                - %s, %d cores, %s %s. Java %s with a heap of %d MiB.
                - %s.
                """,
                options.parallelism(),
                processor(),
                Runtime.getRuntime().availableProcessors(),
                System.getProperty("os.name"),
                System.getProperty("os.arch"),
                System.getProperty("java.version"),
                Runtime.getRuntime().maxMemory() >> 20,
                versions());
    }

    /** A row of ratios, or nothing if no case has one. */
    private static String ratios(String title, List<Timings> cases, Function<Timings, OptionalDouble> ratio) {
        if (cases.stream().map(ratio).allMatch(OptionalDouble::isEmpty)) {
            return "";
        }
        return row(
                "**" + title + "**",
                cases,
                ratio.andThen(value -> value.isPresent() ? String.format("**%.2fx**", value.getAsDouble()) : ABSENT));
    }

    private static OptionalDouble costOfDeletes(Timings timings) {
        return timings.has(Contender.LAKE_AFTER_DELETE) && timings.has(Contender.LAKE)
                ? OptionalDouble.of(timings.median(Contender.LAKE_AFTER_DELETE) / timings.median(Contender.LAKE))
                : OptionalDouble.empty();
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
