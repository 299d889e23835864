package io.flinklake.benchmark.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.stream.StreamEngine.Written;
import io.flinklake.benchmark.stream.UpsertRun.Scan;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StreamReportTest {
    private static final Options OPTIONS = Options.parse(List.of(), List.of());
    private static final Scan STOPPED = new Scan(20, true);
    private static final Scan ENDED = new Scan(2, false);

    @Test
    void ratiosCompareMediansAndAStoppedScanGivesABound() {
        assertThat(report(List.of(run(1, ENDED), run(9, ENDED), run(2, ENDED)), List.of(run(6, STOPPED))))
                .contains("| 100 | 50 | over 20.000 |", "| **3.00x** | **3.00x** | **over 10.00x** |");
    }

    @Test
    void oneStoppedScanInThreeLeavesTheMedianExact() {
        assertThat(report(List.of(run(1, ENDED)), List.of(run(1, ENDED), run(1, STOPPED), run(1, ENDED))))
                .contains("| **1.00x** | **1.00x** | **1.00x** |");
    }

    @Test
    void twoBoundsGiveNoRatio() {
        assertThat(report(List.of(run(1, STOPPED)), List.of(run(1, STOPPED)))).contains("| **1.00x** | - |");
    }

    @Test
    void aJobWithTooFewCheckpointsIsMarked() {
        assertThat(report(List.of(run(1, ENDED)), List.of(run(1, ENDED))))
                .contains(
                        "| load | **0, too few: lower --checkpoint-ms** | - | - |", "| updates | 3 | 0.200 | 0.900 |");
    }

    private static String report(List<UpsertRun> ours, List<UpsertRun> theirs) {
        return StreamReport.upserts(OPTIONS, Map.of(Contender.LAKE_KEYED, ours, Contender.ICEBERG_UPSERT, theirs), 1);
    }

    private static UpsertRun run(double seconds, Scan scan) {
        return new UpsertRun(
                new Written(600, seconds, List.of()), new Written(300, seconds, List.of(0.9, 0.1, 0.2)), scan);
    }
}
