package io.flinklake.benchmark.retention;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

class HistoryTest {
    @Test
    void itRetractsOnlyRowsThatExistAndAreNotFrozen() {
        Set<List<Long>> rows = new HashSet<>();
        Set<Long> times = new HashSet<>();
        for (long step = 0; step < 12_000; step++) {
            long waterline = History.waterlineAfter(step);
            History.emit(step, change -> {
                long time = change.getTimestamp(4, 3).getMillisecond();
                List<Long> row = List.of(change.getLong(0), change.getLong(2), change.getLong(3), time);
                RowKind kind = change.getRowKind();
                boolean adds = kind == RowKind.INSERT || kind == RowKind.UPDATE_AFTER;
                assertThat(time).isGreaterThanOrEqualTo(waterline);
                assertThat(adds ? rows.add(row) : rows.remove(row)).isTrue();
                times.add(time);
            });
        }
        assertThat(rows).hasSize(11_500);
        assertThat(times).hasSize(12_000);
    }

    @Test
    void aWatermarkThatIsHeldBackALittleStillTellsItsStep() {
        long waterline = History.waterlineAfter(6_000);
        assertThat(History.stepsBefore(waterline)).isEqualTo(6_000);
        assertThat(History.stepsBefore(waterline - 10_001)).isEqualTo(6_000);
        assertThat(History.stepsBefore(History.waterlineAfter(4_000))).isEqualTo(4_000);
    }

    @Test
    void aChecksumIgnoresOrderAndRetractedRowsButNotColumns() {
        Checksum both = Checksum.EMPTY.plus(1, 1, 2).plus(1, 3, 4);
        assertThat(Checksum.EMPTY.plus(1, 3, 4).plus(1, 5, 6).plus(1, 1, 2).plus(-1, 5, 6))
                .isEqualTo(both);
        assertThat(Checksum.EMPTY.plus(1, 1, 4).plus(1, 3, 2)).isNotEqualTo(both);
    }
}
