package io.flinklake.benchmark.retention;

import static io.flinklake.benchmark.retention.RetentionResult.LONG;
import static io.flinklake.benchmark.retention.RetentionResult.SHORT;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.retention.RetentionResult.Point;
import java.util.List;
import java.util.Optional;

/** The retention suite's results as Markdown. */
final class RetentionReport {
    private static final String ABSENT = "-";

    private RetentionReport() {}

    static String markdown(List<RetentionResult> results, Options options) {
        long rows = History.wholeMinutes(options.rows());
        StringBuilder out =
                new StringBuilder("## retention, %,d rows at 1x and %,d at 10x\n".formatted(rows, LONG * rows));
        for (StateBackendKind backend : options.retention().backends()) {
            out.append("""

                    | State in kB, %s | lake, 1x | lake, 10x | growth | stock, 1x | stock, 10x | growth |
                    | --- | ---: | ---: | ---: | ---: | ---: | ---: |
                    """.formatted(backend.title()));
            results.forEach(result -> out.append(
                    row(result, state(result, Contender.LAKE, backend), state(result, Contender.FLINK, backend))));
            out.append("""

                    | Rows/s, %s | lake, 1x | stock, 1x | ratio | lake, 10x | stock, 10x | ratio |
                    | --- | ---: | ---: | ---: | ---: | ---: | ---: |
                    """.formatted(backend.title()));
            results.forEach(
                    result -> out.append(row(result, speed(result, backend, SHORT), speed(result, backend, LONG))));
        }
        out.append('\n');
        for (RetentionResult result : results) {
            result.notes()
                    .forEach(note ->
                            out.append("- %s: %s\n".formatted(result.shape().title(), note)));
        }
        return out.append(method(options)).toString();
    }

    private static String row(RetentionResult result, String left, String right) {
        return "| %s | %s | %s |\n".formatted(result.shape().title(), left, right);
    }

    private static String state(RetentionResult result, Contender contender, StateBackendKind backend) {
        Optional<Double> early = result.state(new Point(contender, backend, SHORT));
        Optional<Double> late = result.state(new Point(contender, backend, LONG));
        String growth = ratio(late, early).map("**%.2fx**"::formatted).orElse(ABSENT);
        return String.join(" | ", kilobytes(early), kilobytes(late), growth);
    }

    private static String speed(RetentionResult result, StateBackendKind backend, int history) {
        Point ours = new Point(Contender.LAKE, backend, history);
        Point stock = new Point(Contender.FLINK, backend, history);
        boolean partial = result.stopped(ours).or(() -> result.stopped(stock)).isPresent();
        String ratio = ratio(result.rate(ours), result.rate(stock))
                .map(value -> "**%s%.2fx**".formatted(partial ? "about " : "", value))
                .orElse(ABSENT);
        return String.join(" | ", rate(result, ours), rate(result, stock), ratio);
    }

    private static String rate(RetentionResult result, Point point) {
        return result.rate(point).map("%,.0f"::formatted).orElse(ABSENT)
                + result.stopped(point)
                        .map(leg -> ", stopped at %d%%".formatted((int) (100 * leg.share())))
                        .orElse("");
    }

    private static String kilobytes(Optional<Double> bytes) {
        return bytes.map(value -> "%,.0f".formatted(value / 1e3)).orElse(ABSENT);
    }

    private static Optional<Double> ratio(Optional<Double> above, Optional<Double> below) {
        return below.filter(value -> value > 0).flatMap(divisor -> above.map(value -> value / divisor));
    }

    private static String method(Options options) {
        return """
                - Stock is the same SQL with `lake.retention.enabled` = false.
                - The input has %,d keys, %,d unfrozen rows and a watermark every %,d. Of its rows, 5%% are updated and 5%% deleted.
                - State is the size of a canonical savepoint, taken outside the timing.
                - Rates are medians of %d interleaved runs after %d to warm up at 1x, from the first input row to the output of the last. An update counts as two rows.
                - The parallelism is 1, and checkpoints are %d ms apart. RocksDB has %d MiB, and its checkpoints are incremental.
                - A run is stopped after %d ms and not repeated. It shows the rate up to there, and has no state or answer.
                - The answers at 1x and 10x agreed with DuckDB's by a checksum, unless noted.
                """.formatted(
                        History.KEYS,
                        History.UNFROZEN_STEPS,
                        History.STEPS_PER_WATERMARK,
                        options.runs(),
                        options.warmUps(),
                        options.streaming().checkpointInterval().toMillis(),
                        RetentionSuite.ROCKSDB_MEGABYTES,
                        options.retention().limit().toMillis());
    }
}
