package io.flinklake.benchmark.retention;

import static io.flinklake.benchmark.retention.RetentionResult.LONG;
import static io.flinklake.benchmark.retention.RetentionResult.SHORT;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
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
        out.append("""

        | State in kB | lake, 1x | lake, 10x | growth | stock, 1x | stock, 10x | growth |
        | --- | ---: | ---: | ---: | ---: | ---: | ---: |
        """);
        results.forEach(result -> out.append("| %s | %s | %s |\n"
                .formatted(result.shape().title(), state(result, Contender.LAKE), state(result, Contender.FLINK))));
        out.append('\n');
        results.forEach(result ->
                result.notes().forEach(note -> out.append("- ").append(note).append('\n')));
        return out.append("""
        - Stock is the same SQL with `lake.retention.enabled` = false.
        - The input has %,d keys, %,d unfrozen rows and a watermark every %,d. Of its rows, 5%% are updated and 5%% deleted.
        - State is the size of a canonical savepoint.
        - The answers at 10x agreed with DuckDB's by a checksum, unless noted.
        """.formatted(History.KEYS, History.UNFROZEN_STEPS, History.STEPS_PER_WATERMARK))
                .toString();
    }

    private static String state(RetentionResult result, Contender contender) {
        Optional<Double> early = result.state(contender, SHORT);
        Optional<Double> late = result.state(contender, LONG);
        String growth = early.flatMap(first -> late.map(last -> "**%.2fx**".formatted(last / first)))
                .orElse(ABSENT);
        return String.join(" | ", kilobytes(early), kilobytes(late), growth);
    }

    private static String kilobytes(Optional<Double> bytes) {
        return bytes.map(value -> "%,.0f".formatted(value / 1e3)).orElse(ABSENT);
    }
}
