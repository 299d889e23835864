package io.flinklake.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.benchmark.batch.ScanSuite;
import io.flinklake.benchmark.stream.StreamSuite;
import java.util.List;
import org.junit.jupiter.api.Test;

class OptionsTest {
    private static final Suite SCAN = new ScanSuite();
    private static final Suite STREAM = new StreamSuite();

    @Test
    void eachSuiteHasItsOwnDefaults() {
        assertThat(parse(SCAN)).extracting(Options::rows, Options::runs).containsExactly(11_000_000L, 5);
        assertThat(parse(STREAM)).extracting(Options::rows, Options::runs).containsExactly(5_000_000L, 3);
    }

    @Test
    void theCommandLineOverridesASuitesDefaults() {
        assertThat(parse(STREAM, "--rows", "10", "--runs", "7"))
                .extracting(Options::rows, Options::runs)
                .containsExactly(10L, 7);
    }

    @Test
    void thereAreAsManyUpdatesAsRowsUnlessTheyAreGiven() {
        assertThat(parse(STREAM, "--rows", "10").streaming().updates()).isEqualTo(10);
        assertThat(parse(STREAM, "--updates", "3", "--rows", "10").streaming().updates())
                .isEqualTo(3);
    }

    @Test
    void aCaseChoosesItsSuite() {
        assertThat(parse(STREAM, "--cases", "upsert").suites()).containsExactly(STREAM);
        assertThat(parse(SCAN, "--cases", "empty-job").suites()).containsExactly(SCAN);
    }

    @Test
    void anIntervalThatFlinkWouldRefuseIsRefusedAtOnce() {
        assertThatThrownBy(() -> parse(STREAM, "--checkpoint-ms", "9"))
                .hasMessage("Invalid --checkpoint-ms 9: expected a number from 10 to 999999999");
    }

    @Test
    void aRepeatedListReplacesTheEarlierOne() {
        assertThat(parse(SCAN, "--engines", "paimon", "--engines", "duckdb,lake")
                        .contenders())
                .containsExactly(Contender.LAKE, Contender.DUCKDB);
    }

    @Test
    void anUnknownNameIsRefusedWithTheKnownOnes() {
        assertThatThrownBy(() -> parse(SCAN, "--suites", "scan,scam"))
                .hasMessage("Invalid --suites scam: expected one of scan, stream");
    }

    private static Options parse(Suite suite, String... arguments) {
        return Options.parseFor(suite, List.of(arguments), List.of(SCAN, STREAM));
    }
}
