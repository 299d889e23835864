package io.flinklake.benchmark.index;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;

/** The index suite's results as Markdown. */
final class IndexReport {
    private static final String ABSENT = "-";

    private final List<BackfillRuns> cases;
    private final BackfillRun emptyJob;
    private final List<Contender> contenders;

    private IndexReport(List<BackfillRuns> cases, BackfillRun emptyJob) {
        this.cases = cases;
        this.emptyJob = emptyJob;
        this.contenders = cases.get(0).runs().keySet().stream().sorted().toList();
    }

    static String backfills(Options options, List<BackfillRuns> cases, BackfillRun emptyJob) {
        IndexReport report = new IndexReport(cases, emptyJob);
        return "## index, streaming backfills of %,d rows\n".formatted(options.rows())
                + report.figures("Seconds", BackfillRun::seconds)
                + report.figures("MB read", run -> run.bytes() / 1e6)
                + report.plans()
                + method(options);
    }

    /** The tables of write costs, or an empty string if every table was reused. */
    static String costs(Map<Contender, TableCost> costs) {
        if (costs.isEmpty()) {
            return "";
        }
        StringBuilder writes = new StringBuilder("""

                | One batch INSERT | seconds | against lake without an index | MB, with any index |
                | --- | ---: | ---: | ---: |
                """);
        StringBuilder indexes = new StringBuilder();
        TableCost plain = costs.get(Contender.LAKE);
        costs.forEach((contender, cost) -> {
            String ratio = plain == null ? ABSENT : "%.2fx".formatted(cost.insertSeconds() / plain.insertSeconds());
            writes.append("| %s | %.2f | %s | %.1f |\n"
                    .formatted(contender.title(), cost.insertSeconds(), ratio, cost.bytes() / 1e6));
            cost.index()
                    .ifPresent(index -> indexes.append(index(contender, "the INSERT", ABSENT, index.inserted()))
                            .append(index(
                                    contender, "CREATE INDEX", "%.2f".formatted(index.buildSeconds()), index.built())));
        });
        return indexes.isEmpty() ? writes.toString() : writes + """

                | Index | made by | seconds | segments | files covered | MB |
                | --- | --- | ---: | ---: | ---: | ---: |
                """ + indexes;
    }

    private static String index(Contender contender, String maker, String seconds, TableCost.Size size) {
        return "| %s | %s | %s | %d | %d of %d | %.1f |\n"
                .formatted(
                        contender.title(),
                        maker,
                        seconds,
                        size.segments(),
                        size.coveredFiles(),
                        size.files(),
                        size.bytes() / 1e6);
    }

    private String figures(String title, ToDoubleFunction<BackfillRun> figure) {
        StringBuilder out =
                new StringBuilder("\n").append(row(title, BackfillRuns::name)).append(row("---", any -> "---:"));
        for (Contender contender : contenders) {
            out.append(row(contender.title(), each -> number("%.3f", each.median(contender, figure))));
        }
        out.append(row("An empty job", any -> number("%.3f", figure.applyAsDouble(emptyJob))));
        for (Contender ours : contenders.stream().filter(Contender::isOurs).toList()) {
            out.append(ratios(ours, "the best peer", Contender::isFlinkPeer, figure));
            out.append(
                    ratios(ours, "lake without an index", other -> other == Contender.LAKE && other != ours, figure));
        }
        return out.toString();
    }

    /** A row of ratios of the best rival's figure to ours, or an empty string if no rival ran. */
    private String ratios(
            Contender ours, String title, Predicate<Contender> isRival, ToDoubleFunction<BackfillRun> figure) {
        List<Contender> rivals = contenders.stream().filter(isRival).toList();
        if (rivals.isEmpty()) {
            return "";
        }
        Function<BackfillRuns, String> cell = each -> {
            double best = rivals.stream()
                    .mapToDouble(rival -> each.median(rival, figure))
                    .min()
                    .orElseThrow();
            return number("**%.2fx**", best / each.median(ours, figure));
        };
        return row("**%s, against %s**".formatted(ours.title(), title), cell);
    }

    private String plans() {
        StringBuilder out = new StringBuilder("\n")
                .append(row("The planner's use of an index", BackfillRuns::name))
                .append(row("---", any -> "---:"))
                .append(row("Rows kept", each -> "%,d".formatted(each.rows())));
        for (Contender ours : contenders.stream().filter(Contender::isOurs).toList()) {
            out.append(row(ours.title(), each -> each.uses().getOrDefault(ours, ABSENT)));
        }
        return out.toString();
    }

    private static String method(Options options) {
        return """

                - Medians of %d interleaved runs after %d to warm up, from the SQL text to the last row of id, k and v.
                - The job counts and checksums its rows, and is then cancelled. Every answer agreed with DuckDB's.
                - Bytes are all that the process read meanwhile. The empty job shows how many are not the table's.
                - Checkpoints are %d ms apart. Rows in a page: %s.
                """.formatted(
                options.runs(),
                options.warmUps(),
                options.streaming().checkpointInterval().toMillis(),
                options.pageRows() == 0 ? "each writer's default, but 1024 under Paimon's index" : options.pageRows());
    }

    private String row(String title, Function<BackfillRuns, String> cell) {
        return cases.stream().map(cell).collect(joining(" | ", "| " + title + " | ", " |\n"));
    }

    private static String number(String format, double value) {
        return Double.isNaN(value) ? ABSENT : format.formatted(value);
    }
}
