package io.flinklake.benchmark.keys;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.benchmark.Answer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.flink.types.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class KeyedRowsTest {
    @ParameterizedTest
    @EnumSource(KeyKind.class)
    void theExpectedAnswersAreThoseOfAReplayOfTheRows(KeyKind kind) {
        KeyedRows data = new KeyedRows(kind, 500, 7);
        Map<List<Object>, Long> table = new HashMap<>();
        Consumer<Row> upsert = row -> table.put(List.of(row.getField(0), row.getField(1)), (Long) row.getField(2));
        LongStream.range(0, 500).mapToObj(data::loaded).forEach(upsert);
        assertThat(data.sumOfLookups(300))
                .isEqualTo(LongStream.range(0, 300)
                        .mapToObj(data::lookup)
                        .mapToLong(key -> table.getOrDefault(List.of(key.getField(0), key.getField(1)), 0L))
                        .sum());

        LongStream.range(0, 400).mapToObj(data::upsert).forEach(upsert);

        assertThat(table).hasSize(700);
        long sum = table.values().stream().mapToLong(k -> k).sum();
        assertThat(data.totals(400).agreesWith(new Answer(List.of(Row.of(700L, sum, 700L * 32)))))
                .isTrue();
    }
}
