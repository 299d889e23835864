package io.flinklake.benchmark.retention;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Suite;
import io.flinklake.benchmark.retention.RetentionResult.Point;
import java.util.List;
import org.junit.jupiter.api.Test;

class RetentionReportTest {
    private final RetentionResult result = new RetentionResult(RetentionShape.ALL.get(0));

    @Test
    void growthIsTheRatioOfTheLongHistoryToTheShortOne() {
        result.bytes().put(new Point(Contender.LAKE, 1), 100_000L);
        result.bytes().put(new Point(Contender.LAKE, 10), 120_000L);
        result.bytes().put(new Point(Contender.FLINK, 1), 50_000L);
        result.bytes().put(new Point(Contender.FLINK, 10), 500_000L);
        assertThat(report()).contains("| Top-3 | 100 | 120 | **1.20x** | 50 | 500 | **10.00x** |");
    }

    @Test
    void aRefusedQueryHasNoFiguresButANote() {
        result.notes().add("stock Flink cannot run it");

        assertThat(report()).contains("| Top-3 | - | - | - | - | - | - |", "- stock Flink cannot run it\n");
    }

    private String report() {
        Suite suite = new RetentionSuite();
        return RetentionReport.markdown(
                List.of(result), Options.parseFor(suite, List.of("--backends", "heap"), List.of(suite)));
    }
}
