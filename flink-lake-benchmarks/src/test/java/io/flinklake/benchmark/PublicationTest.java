package io.flinklake.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PublicationTest {
    private static final String PAGE =
            "![](charts/a.svg)\n<!-- results: a -->\n\n%s\n\n<!-- end -->\nWords\n<!-- results: b -->\n\nkept\n\n<!-- end -->\n";

    @TempDir
    Path folder;

    @Test
    void onlyTheSuitesOwnPartIsReplacedAndItsChartIsCopied() throws IOException {
        Path page = Files.writeString(folder.resolve("page.md"), PAGE.formatted("old"));
        Options options = Options.parse(List.of("--work", folder.resolve("work").toString()), List.of());
        Publication.addChart(options, "a", "chart");

        new Publication(page).put("a", "## a, 5 rows\n\n| $1 |\n", options);

        assertThat(page).hasContent(PAGE.formatted("*5 rows*\n\n| $1 |"));
        assertThat(folder.resolve("charts/a.svg")).hasContent("chart");
        assertThatThrownBy(() -> new Publication(page).check("c")).hasMessageContainingAll("page.md", "results: c");
    }

    @Test
    void barsAreInProportionAndOneFarBehindIsCutAndMarked() {
        String svg = BarChart.svg(List.of(new Timings(
                "case",
                Map.of(
                        Contender.LAKE,
                        List.of(1.5),
                        Contender.PAIMON,
                        List.of(2.0),
                        Contender.ICEBERG,
                        List.of(60.0)))));

        assertThat(svg)
                .containsPattern("width='95'.*>1.50 s")
                .containsPattern("width='127'.*>2.00 s")
                .containsPattern("width='380'.*>… 60.00 s");
    }
}
