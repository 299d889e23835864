package io.flinklake.benchmark.stream;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.stream.StreamEngine.Written;
import io.flinklake.benchmark.stream.UpsertRun.Scan;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** The stream suite's results as Markdown. */
final class StreamReport {
    /** With fewer checkpoints before its final one, a job is more of a batch than a stream. */
    private static final int SEVERAL = 3;

    private StreamReport() {}

    static String upserts(Options options, Map<Contender, List<UpsertRun>> runs, double inputRowsPerSecond) {
        StringBuilder out = new StringBuilder(
                """
                ## stream, %,d keys and %,d updates

                | | load, rows/s | updates, rows/s | scan, seconds |
                | --- | ---: | ---: | ---: |
                """.formatted(options.rows(), options.streaming().updates()));
        runs.forEach((contender, own) -> out.append("| %s | %,.0f | %,.0f | %s%.3f |\n"
                .formatted(
                        contender.title(),
                        rate(own, UpsertRun::load),
                        rate(own, UpsertRun::updates),
                        isBound(own) ? "over " : "",
                        scan(own))));
        List<UpsertRun> ours = runs.get(Contender.LAKE_KEYED);
        runs.forEach((contender, own) -> {
            if (ours != null && contender.isFlinkPeer()) {
                out.append(ratios(contender, ours, own));
            }
        });
        out.append("""

                | Checkpoints | of | fewest in a job | median, seconds | maximum, seconds |
                | --- | --- | ---: | ---: | ---: |
                """);
        runs.forEach((contender, own) -> out.append(checkpoints(contender, "load", own, UpsertRun::load))
                .append(checkpoints(contender, "updates", own, UpsertRun::updates)));
        return out.append(method(options, inputRowsPerSecond)).toString();
    }

    static String delays(Options options, Map<Duration, Samples> delays) {
        StringBuilder out = new StringBuilder("""
                ## stream, from commit to emitted change, %d one-row updates of %,d keys

                | scan.discovery-interval | median, ms | maximum, ms |
                | --- | ---: | ---: |
                """.formatted(options.streaming().commits(), options.rows()));
        delays.forEach((interval, millis) ->
                out.append("| %d ms | %.0f | %.0f |\n".formatted(interval.toMillis(), millis.median(), millis.max())));
        return out.toString();
    }

    private static String ratios(Contender peer, List<UpsertRun> ours, List<UpsertRun> theirs) {
        String scan = isBound(ours)
                ? "-"
                : "**%s%.2fx**".formatted(isBound(theirs) ? "over " : "", scan(theirs) / scan(ours));
        return "| **lake against %s** | **%.2fx** | **%.2fx** | %s |\n"
                .formatted(
                        peer.title(),
                        rate(ours, UpsertRun::load) / rate(theirs, UpsertRun::load),
                        rate(ours, UpsertRun::updates) / rate(theirs, UpsertRun::updates),
                        scan);
    }

    private static String checkpoints(
            Contender contender, String title, List<UpsertRun> runs, Function<UpsertRun, Written> job) {
        List<List<Double>> jobs =
                runs.stream().map(job).map(Written::checkpoints).toList();
        int fewest = jobs.stream().mapToInt(List::size).min().orElseThrow();
        Samples all = new Samples(jobs.stream().flatMap(List::stream).toList());
        return "| %s | %s | %s | %s |\n"
                .formatted(
                        contender.title(),
                        title,
                        fewest < SEVERAL ? "**" + fewest + ", too few: lower --checkpoint-ms**" : fewest,
                        all.values().isEmpty() ? "- | -" : "%.3f | %.3f".formatted(all.median(), all.max()));
    }

    private static String method(Options options, double inputRowsPerSecond) {
        return """

                - Medians of %d interleaved runs after %d to warm up on 1/%d of the rows, from the SQL text to the job's end.
                - Checkpoints are %d ms apart, from the end of one to the next. Those of all runs count, but no job's final one.
                - The input alone, into the blackhole connector: %,.0f rows/s.
                - Every scan that ended agreed with a replay of the input. One marked "over" was stopped, and not checked.
                - Rows in a page: %s.
                """.formatted(
                        options.runs(),
                        options.warmUps(),
                        StreamSuite.WARM_UP_DIVISOR,
                        options.streaming().checkpointInterval().toMillis(),
                        inputRowsPerSecond,
                        options.pageRows() == 0 ? "each writer's default" : options.pageRows());
    }

    private static double rate(List<UpsertRun> runs, Function<UpsertRun, Written> job) {
        return median(runs, run -> job.apply(run).rowsPerSecond());
    }

    private static double scan(List<UpsertRun> runs) {
        return median(runs, run -> run.scan().seconds());
    }

    /** Whether the median depends on a scan that was stopped, which makes it only a lower bound. */
    private static boolean isBound(List<UpsertRun> runs) {
        return 2 * runs.stream().map(UpsertRun::scan).filter(Scan::stopped).count() >= runs.size();
    }

    private static double median(List<UpsertRun> runs, ToDoubleFunction<UpsertRun> figure) {
        return new Samples(runs.stream().map(figure::applyAsDouble).toList()).median();
    }
}
