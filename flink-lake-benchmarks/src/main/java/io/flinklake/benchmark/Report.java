package io.flinklake.benchmark;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.batch.ScanSuite;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The results as Markdown. */
public final class Report {
    private static final String ENGINE_JARS =
            "(flink-lake|flink-runtime|flink-parquet|iceberg-flink-runtime|paimon-flink|duckdb_jdbc)-\\d.*\\.jar";

    private static final String ABSENT = "-";
    private static final int EMPTY_RUNS = 15;

    /** A suite with more cases than this gets a row for each, and no chart. */
    private static final int MOST_COLUMNS = 8;

    private Report() {}

    /**
     * Times the cases, draws the suite's chart and returns its report. The empty job is timed last, when the JVM is
     * warmest.
     */
    public static String measure(
            Suite suite, List<Case> cases, Map<Contender, Engine> engines, Engine reference, Options options)
            throws IOException {
        Map<Case, Timings> gross = new LinkedHashMap<>();
        cases.stream()
                .filter(work -> !work.equals(Case.Gross.EMPTY_JOB))
                .forEach(work -> gross.put(work, Timings.measure(work, engines, reference, options)));
        Timings empty = Timings.measure(Case.Gross.EMPTY_JOB, engines, reference, options.warmUps(), EMPTY_RUNS);
        List<Timings> net = gross.entrySet().stream()
                .map(each -> each.getKey().isNet() ? each.getValue().netOf(empty) : each.getValue())
                .toList();
        if (net.size() <= MOST_COLUMNS) {
            Publication.addChart(options, suite.name(), BarChart.svg(net));
        }
        List<String> whole = cases.stream()
                .filter(work -> !work.isNet() && !work.equals(Case.Gross.EMPTY_JOB))
                .map(Case::name)
                .toList();
        return String.format("## %s, %,d rows\n\n", suite.name(), options.rows())
                + (net.size() > MOST_COLUMNS ? timesByCase(net, empty) : times(net, empty))
                + (suite instanceof ScanSuite ? bytes(net, empty) : "")
                + method(options, whole, net);
    }

    public static String layouts(Map<Contender, Layout> layouts) {
        StringBuilder out = new StringBuilder(
                "\n| Written by | files | row groups | codec | MB |\n| --- | ---: | ---: | --- | ---: |\n");
        layouts.forEach((writer, layout) -> out.append(String.format(
                "| %s | %d | %d | %s | %.1f |\n",
                writer.title(), layout.files(), layout.rowGroups(), layout.codec(), layout.bytes() / 1e6)));
        return out.toString();
    }

    static String times(List<Timings> cases, Timings empty) {
        List<Timings> all = Stream.concat(cases.stream(), Stream.of(empty)).toList();
        StringBuilder out =
                new StringBuilder(row("Seconds", all, Timings::name)).append(row("---", all, any -> "---:"));
        for (Contender contender : empty.seconds().keySet()) {
            out.append(row(
                    contender.title(),
                    all,
                    each -> each.has(contender)
                            ? "%.3f%s"
                                    .formatted(
                                            each.equals(empty) ? each.least(contender) : each.median(contender),
                                            each.once().contains(contender) ? "†" : "")
                            : ABSENT));
        }
        for (Contender ours : empty.seconds().keySet()) {
            if (ours.isOurs()
                    && cases.stream().anyMatch(each -> each.speedUp(ours).isPresent())) {
                out.append(row(
                        "**%s, against the best Flink peer**".formatted(ours.title()),
                        all,
                        each -> each.equals(empty) ? ABSENT : ratio(each.speedUp(ours))));
            }
        }
        return out.toString();
    }

    /** A table with a row for each case, which ends with the geometric mean and the least of our speed-ups. */
    static String timesByCase(List<Timings> cases, Timings empty) {
        Set<Contender> contenders = empty.seconds().keySet();
        StringBuilder out = new StringBuilder(contenders.stream()
                        .map(Contender::title)
                        .collect(joining(" | ", "| Seconds | ", " | lake, against the best Flink peer |\n")))
                .append("| --- |")
                .append(" ---: |".repeat(contenders.size() + 1))
                .append('\n');
        for (Timings each : cases) {
            out.append(contenders.stream()
                    .map(contender -> "%.3f%s"
                            .formatted(each.median(contender), each.once().contains(contender) ? "†" : ""))
                    .collect(joining(
                            " | ", "| " + each.name() + " | ", " | " + ratio(each.speedUp(Contender.LAKE)) + " |\n")));
        }
        double[] ratios = cases.stream()
                .flatMapToDouble(each -> each.speedUp(Contender.LAKE).stream())
                .toArray();
        out.append("| **Geometric mean** |");
        contenders.forEach(contender -> out.append(" %.3f |"
                .formatted(geometricMean(cases.stream()
                        .mapToDouble(each -> each.median(contender))
                        .toArray()))));
        return out.append(" %s |\n| **Worst query** |%s %s |\n"
                        .formatted(
                                ratios.length == 0 ? ABSENT : ratio(geometricMean(ratios)),
                                " |".repeat(contenders.size()),
                                ratio(Arrays.stream(ratios).min())))
                .toString();
    }

    private static double geometricMean(double[] values) {
        return Math.exp(Arrays.stream(values).map(Math::log).average().orElseThrow());
    }

    private static String ratio(OptionalDouble value) {
        return value.isEmpty() ? ABSENT : ratio(value.getAsDouble());
    }

    public static String ratio(double value) {
        return "**%.1fx**".formatted(value);
    }

    private static String bytes(List<Timings> cases, Timings empty) {
        StringBuilder out = new StringBuilder("\n")
                .append(row("MB read", cases, Timings::name))
                .append(row("---", cases, any -> "---:"));
        for (Contender contender : empty.seconds().keySet()) {
            out.append(row(
                    contender.title(),
                    cases,
                    each -> each.has(contender) ? "%.2f".formatted(each.medianBytes(contender) / 1e6) : ABSENT));
        }
        return out.toString();
    }

    private static String method(Options options, List<String> whole, List<Timings> cases) {
        return "\nMedians of %d interleaved runs after %d to warm up, net of the quickest empty job%s. Rows in a page: %s.%s\n"
                .formatted(
                        options.runs(),
                        options.warmUps(),
                        whole.isEmpty() ? "" : " but for " + String.join(", ", whole),
                        options.pageRows() == 0
                                ? "each writer's default"
                                : options.pageRows()
                                        + ", but the filesystem connector and DuckDB cannot be told and keep their own",
                        cases.stream().allMatch(each -> each.once().isEmpty()) ? "" : " † Too slow to be run twice.");
    }

    static String conditions(Options options) throws IOException {
        return "%s, %d cores, %s %s. Java %s with a heap of %d MiB. Parallelism, and DuckDB's threads: %d.\n%s.\n"
                .formatted(
                        processor(),
                        Runtime.getRuntime().availableProcessors(),
                        System.getProperty("os.name"),
                        System.getProperty("os.arch"),
                        System.getProperty("java.version"),
                        Runtime.getRuntime().maxMemory() >> 20,
                        options.parallelism(),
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
