package io.flinklake.benchmark.index;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class IndexReportTest {
    @Test
    void theBestPeerIsChosenForTimeAndForBytesApart() {
        assertThat(report(Map.of(
                        Contender.LAKE, List.of(new BackfillRun(3, 8e6)),
                        Contender.LAKE_COVERING,
                                List.of(new BackfillRun(9, 1e6), new BackfillRun(1, 1e6), new BackfillRun(2, 1e6)),
                        Contender.ICEBERG, List.of(new BackfillRun(10, 90e6)),
                        Contender.PAIMON, List.of(new BackfillRun(20, 70e6)))))
                .containsSubsequence(
                        "| Seconds |",
                        "covering index, against the best peer** | **5.00x** |",
                        "covering index, against lake without an index** | **1.50x** |",
                        "| MB read |",
                        "covering index, against the best peer** | **70.00x** |",
                        "covering index, against lake without an index** | **8.00x** |");
    }

    @Test
    void whatWasNotMeasuredGivesNoFigure() {
        assertThat(report(Map.of(Contender.LAKE, List.of(new BackfillRun(1, Double.NaN)))))
                .contains("| lake | - |", "| An empty job | 0.100 |")
                .doesNotContain("against", "NaN");
        assertThat(IndexReport.costs(Map.of())).isEmpty();
    }

    @Test
    void theUseOfAnIndexComesFromThePlan() {
        assertThat(BackfillRuns.useIn("hints=[[[OPTIONS options:{index=ix, use=covering}]]]"))
                .isEqualTo("covering");
        assertThat(BackfillRuns.useIn("Exchange(reuse=1)")).isEqualTo("none");
    }

    @Test
    void anIndexedWriteIsComparedWithThePlainOne() {
        TableCost.Index index =
                new TableCost.Index(new TableCost.Size(2, 2, 3, 2_000_000), 7, new TableCost.Size(1, 3, 3, 3_000_000));
        assertThat(IndexReport.costs(Map.of(
                        Contender.LAKE, new TableCost(10, 5_000_000, Optional.empty()),
                        Contender.LAKE_COVERING, new TableCost(15, 7_000_000, Optional.of(index)))))
                .contains(
                        "| lake, covering index | 15.00 | 1.50x | 7.0 |",
                        "| the INSERT | - | 2 | 2 of 3 | 2.0 |",
                        "| CREATE INDEX | 7.00 | 1 | 3 of 3 | 3.0 |");
    }

    private static String report(Map<Contender, List<BackfillRun>> runs) {
        BackfillRuns each = new BackfillRuns("backfill", 1, runs, Map.of());
        return IndexReport.backfills(Options.parse(List.of(), List.of()), List.of(each), new BackfillRun(0.1, 5000));
    }
}
