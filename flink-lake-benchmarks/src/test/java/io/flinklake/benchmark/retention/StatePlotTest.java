package io.flinklake.benchmark.retention;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.retention.RetentionResult.Point;
import java.io.StringReader;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.xml.sax.InputSource;

class StatePlotTest {
    private final RetentionResult result = new RetentionResult(RetentionShape.ALL.get(0));

    @Test
    void bothAxesAreLogarithmic() {
        size(Contender.LAKE, 1, 100_000);
        size(Contender.LAKE, 10, 100_000);
        size(Contender.FLINK, 1, 1_000_000);
        size(Contender.FLINK, 2, 2_000_000);
        size(Contender.FLINK, 10, 10_000_000);
        assertThat(plot())
                .contains("points='0,150 140,150'", "points='0,75 42,52 140,0'", ">100 kB<", ">1 MB<", ">10 MB<")
                .doesNotContain("no result");
    }

    @Test
    void aLineThatIsMissingSaysSo() {
        size(Contender.LAKE, 1, 100_000);
        assertThat(plot()).contains(">stock Flink: no result<");
    }

    @Test
    void everyShapeFitsInOneWellFormedDocument() throws Exception {
        String svg = StatePlot.svg(
                RetentionShape.ALL.stream().map(RetentionResult::new).toList());
        assertThat(DocumentBuilderFactory.newDefaultInstance()
                        .newDocumentBuilder()
                        .parse(new InputSource(new StringReader(svg)))
                        .getElementsByTagName("g")
                        .getLength())
                .isEqualTo(RetentionShape.ALL.size());
    }

    private void size(Contender contender, int history, long bytes) {
        result.bytes().put(new Point(contender, history), bytes);
    }

    private String plot() {
        return StatePlot.svg(List.of(result));
    }
}
