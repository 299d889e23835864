package io.flinklake.benchmark.keys;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.Contender;
import java.time.Duration;
import java.util.Arrays;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The keys suite's results as Markdown. */
final class KeysReport {
    /** These merge sorted runs as they are read, so they do part of an upsert's work in every later scan. */
    private static final Set<Contender> MERGE_ON_READ = EnumSet.of(Contender.PAIMON_KEYED, Contender.PAIMON_DYNAMIC);

    private final long rows;
    private final Duration limit;
    private final Map<Scenario, Map<Contender, Map<Figure, Double>>> results = new LinkedHashMap<>();

    KeysReport(long rows, Duration limit) {
        this.rows = rows;
        this.limit = limit;
    }

    /** A figure is absent if the engine failed before it, and NaN if its step was stopped. */
    void add(Scenario scenario, Contender contender, Map<Figure, Double> figures) {
        results.computeIfAbsent(scenario, any -> new LinkedHashMap<>()).put(contender, figures);
    }

    String toMarkdown() {
        StringBuilder out = new StringBuilder();
        results.forEach((scenario, engines) -> {
            out.append(line(
                    "%s, %,d rows"
                            .formatted(scenario.name(), scenario.data(rows).rows()),
                    figure -> figure.title));
            out.append(line("---", figure -> "---:"));
            engines.forEach((contender, figures) ->
                    out.append(line(contender.title(), figure -> cell(contender, figure, figures.get(figure)))));
            out.append(line("**lake, against the best peer**", figure -> ratio(engines, figure)))
                    .append('\n');
        });
        return out.append("""
                - One run for each engine, in a JVM with a heap of 1 GB, after the same steps on a small table to warm up.
                - Upserts: %d checkpoints of %,d rows, half of them with new keys, from the first row to the last commit.
                  "Later half" leaves out the first half of the checkpoints, in which caches fill.
                - "Visible" is the median time from a checkpoint's last row to its commit. "Recovery" runs from a failure to the
                  commit of the next checkpoint's rows. The scan aggregates the table afterwards, and its answer is checked.
                - Lookups: %,d random keys before the upserts, from the job's start to its end. One in eleven finds no row.
                  "Later half" is the rate of the second half of those that were made.
                - A step is stopped after %d s, and then shows its rate so far.
                - For the upserts, "the best peer" leaves out Paimon without deletion vectors, whose scans merge on read.
                """.formatted(
                        KeyedRun.CHECKPOINTS, KeyedRows.UPSERTS_PER_CHECKPOINT, KeyedRun.LOOKUPS, limit.toSeconds()))
                .toString();
    }

    private static String line(String first, Function<Figure, String> cell) {
        return Arrays.stream(Figure.values()).map(cell).collect(joining(" | ", "| " + first + " | ", " |\n"));
    }

    private static String cell(Contender contender, Figure figure, @Nullable Double value) {
        if (value == null) {
            return contender.isIceberg() && isOfLookups(figure) ? "-" : "failed";
        }
        return value.isNaN() ? "stopped" : figure.format.formatted(value);
    }

    private static String ratio(Map<Contender, Map<Figure, Double>> engines, Figure figure) {
        Double ours = engines.getOrDefault(Contender.LAKE_KEYED, Map.of()).get(figure);
        if (ours == null || ours.isNaN()) {
            return "-";
        }
        boolean ofReads = isOfLookups(figure) || figure == Figure.SCAN;
        return engines.entrySet().stream()
                .filter(engine -> !engine.getKey().isOurs() && (ofReads || !MERGE_ON_READ.contains(engine.getKey())))
                .map(engine -> engine.getValue().getOrDefault(figure, Double.NaN))
                .map(theirs -> figure.isRate() ? ours / theirs : theirs / ours)
                .filter(Double::isFinite)
                .min(Comparator.naturalOrder())
                .map("**%.1fx**"::formatted)
                .orElse("-");
    }

    private static boolean isOfLookups(Figure figure) {
        return figure == Figure.LOOKUPS || figure == Figure.WARM_LOOKUPS || figure == Figure.FIRST_ROW;
    }
}
