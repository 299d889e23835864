package io.flinklake.benchmark.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Answer;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

class UpsertsTest {
    private static final Upserts INPUT = new Upserts(1000, 1000);

    @Test
    void theLoadHasEachKeyOnceAndTheUpdatesScatterOverThemWithRepeats() {
        assertThat(ids(INPUT.load()))
                .isEqualTo(LongStream.range(0, 1000).boxed().toList());
        List<Long> updated = ids(INPUT.changes());
        assertThat(updated).hasSize(1000).isSubsetOf(ids(INPUT.load()));
        // Even draws hit 1 - 1/e of the keys.
        assertThat(updated.stream().distinct().count()).isBetween(600L, 665L);
    }

    @Test
    void theAggregateIsThatOfEachKeysLastRow() {
        assertThat(INPUT.aggregate().agreesWith(replay(2000))).isTrue();
    }

    @Test
    void theAggregateShowsOneLostUpdate() {
        assertThat(INPUT.aggregate().agreesWith(replay(1999))).isFalse();
    }

    private static List<Long> ids(Upserts.Stretch rows) {
        return LongStream.range(rows.from(), rows.to())
                .mapToObj(number -> INPUT.row(number).<Long>getFieldAs(0))
                .toList();
    }

    private static Answer replay(long count) {
        Map<Long, Row> table = new HashMap<>();
        LongStream.range(0, count).mapToObj(INPUT::row).forEach(row -> table.put(row.getFieldAs(0), row));
        Collection<Row> rows = table.values();
        return new Answer(List.of(Row.of(
                rows.size(),
                rows.stream().mapToLong(row -> row.<Long>getFieldAs(0)).sum(),
                rows.stream().mapToLong(row -> row.<Long>getFieldAs(1)).sum(),
                rows.stream().mapToDouble(row -> row.<Double>getFieldAs(2)).sum(),
                32 * rows.size())));
    }
}
