package io.flinklake.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

class TimingsTest {
    private static final Options OPTIONS = Options.parse(List.of("--warm-ups", "1", "--runs", "2"), List.of());
    private static final Case CASE = new Case.Query("one", "SELECT 1");
    private static final Engine RIGHT = sql -> new Answer(List.of(Row.of(1)));

    @Test
    void warmUpsAreNotCounted() {
        Timings timings = Timings.measure(CASE, Map.of(Contender.LAKE, RIGHT), RIGHT, OPTIONS);

        assertThat(timings.seconds().get(Contender.LAKE)).hasSize(2);
    }

    @Test
    void aWrongAnswerInTheLastRunStopsTheBenchmark() {
        AtomicInteger calls = new AtomicInteger();
        Engine flaky = sql -> new Answer(List.of(Row.of(calls.incrementAndGet() == 3 ? 2 : 1)));

        assertThatThrownBy(() -> Timings.measure(CASE, Map.of(Contender.PAIMON, flaky), RIGHT, OPTIONS))
                .hasMessageContaining("Wrong answer to one from paimon");
    }

    @Test
    void theSpeedUpComparesMediansWithTheFastestFlinkPeer() {
        Timings timings = new Timings(
                "case",
                Map.of(
                        Contender.LAKE, List.of(9.0, 1.0, 2.0),
                        Contender.LAKE_FILES, List.of(1.0),
                        Contender.FILESYSTEM, List.of(8.0),
                        Contender.PAIMON, List.of(7.0, 5.0),
                        Contender.DUCKDB, List.of(0.1)));

        assertThat(timings.speedUp(Contender.LAKE)).hasValue(3.0);
    }

    @Test
    void netTimesLeaveOutTheQuickestEmptyJobAndStayAboveTheNoise() {
        Timings gross = new Timings("case", Map.of(Contender.LAKE, List.of(3.0, 0.5)));
        Timings empty = new Timings("empty", Map.of(Contender.LAKE, List.of(2.0, 1.0, 2.0)));
        assertThat(gross.netOf(empty).seconds().get(Contender.LAKE)).containsExactly(2.0, Timings.LEAST_NET_SECONDS);
    }
}
