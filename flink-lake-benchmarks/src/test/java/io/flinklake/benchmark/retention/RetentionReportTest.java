package io.flinklake.benchmark.retention;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Suite;
import io.flinklake.benchmark.retention.RetentionJob.Leg;
import io.flinklake.benchmark.retention.RetentionResult.Point;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetentionReportTest {
    private final RetentionResult result = new RetentionResult(RetentionShape.ALL.get(0));

    @Test
    void growthIsTheRatioOfTheLongHistoryToTheShortOne() {
        result.bytes().put(new Point(Contender.LAKE, StateBackendKind.HEAP, 1), 100_000L);
        result.bytes().put(new Point(Contender.LAKE, StateBackendKind.HEAP, 10), 120_000L);
        result.bytes().put(new Point(Contender.FLINK, StateBackendKind.HEAP, 1), 50_000L);
        result.bytes().put(new Point(Contender.FLINK, StateBackendKind.HEAP, 10), 500_000L);
        assertThat(report()).contains("| Top-3 | 100 | 120 | **1.20x** | 50 | 500 | **10.00x** |");
    }

    @Test
    void ratesAreMediansAndAStoppedRunSaysHowFarItCame() {
        for (double rate : List.of(10.0, 80.0, 900.0)) {
            run(Contender.LAKE, 1, rate, 1);
        }
        run(Contender.FLINK, 1, 100, 1);
        run(Contender.LAKE, 10, 90, 1);
        run(Contender.FLINK, 10, 30, 0.25);
        assertThat(report()).contains("| Top-3 | 80 | 100 | **0.80x** | 90 | 30, stopped at 25% | **about 3.00x** |");
    }

    @Test
    void aRefusedQueryHasNoRatioButANote() {
        run(Contender.LAKE, 1, 80, 1);
        result.notes().add("stock Flink cannot run it");
        assertThat(report()).contains("| Top-3 | 80 | - | - | - | - | - |", "- Top-3: stock Flink cannot run it\n");
    }

    @Test
    void backEndsThatWereNotChosenHaveNoTables() {
        assertThat(report()).contains("Rows/s, heap").doesNotContain("Rows/s, RocksDB");
    }

    private void run(Contender contender, int history, double rate, double share) {
        result.add(new Point(contender, StateBackendKind.HEAP, history), new Leg(rate, share, Checksum.EMPTY));
    }

    private String report() {
        Suite suite = new RetentionSuite();
        return RetentionReport.markdown(
                List.of(result), Options.parseFor(suite, List.of("--backends", "heap"), List.of(suite)));
    }
}
