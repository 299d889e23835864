package io.flinklake.benchmark.keys;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Contender;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class KeysReportTest {
    private static final Scenario CASE = Scenario.named("uuid");

    @Test
    void upsertsAreComparedWithPeersThatAreCheapToReadAndLookupsWithAll() {
        KeysReport report = new KeysReport(1000, Duration.ofSeconds(1));
        report.add(CASE, Contender.LAKE_KEYED, Map.of(Figure.UPSERTS, 600.0, Figure.SCAN, 1.0, Figure.LOOKUPS, 50.0));
        report.add(CASE, Contender.PAIMON_KEYED_VECTORS, Map.of(Figure.UPSERTS, 200.0, Figure.SCAN, Double.NaN));
        report.add(
                CASE, Contender.PAIMON_KEYED, Map.of(Figure.UPSERTS, 900.0, Figure.SCAN, 4.0, Figure.LOOKUPS, 100.0));

        assertThat(report.toMarkdown())
                .contains("| 200 | failed | failed | failed | stopped | failed |")
                .contains("| **3.0x** | - | - | - | **4.0x** | **0.5x** | - | - |");
    }
}
