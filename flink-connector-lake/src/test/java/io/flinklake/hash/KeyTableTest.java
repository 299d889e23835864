package io.flinklake.hash;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.value.SortableValue;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.VarCharType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The table numbers keys as a map does, while their values go from dense to sparse and from few to many. */
class KeyTableTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3, 4, 5, 6})
    void agreesWithAMap(int seed) {
        Random random = new Random(seed);
        List<LogicalType> types = Stream.<LogicalType>of(new BigIntType(), new BigIntType(), new VarCharType(9))
                .limit(1 + seed % 3)
                .toList();
        KeyTable table = new KeyTable(types);
        Map<List<SortableValue>, Integer> expected = new LinkedHashMap<>();
        for (int batch = 0; batch < 40; batch++) {
            long spread = 1L << (batch < 30 ? batch / 2 : 62);
            long base = seed % 2 == 0 ? 100L * batch : -100L * batch;
            List<LeafVector> columns =
                    types.stream().map(type -> LeafVector.empty(type, 0)).toList();
            List<List<SortableValue>> rows = new ArrayList<>();
            for (int row = 0; row < 1000; row++) {
                List<SortableValue> key = new ArrayList<>();
                for (LeafVector column : columns) {
                    long value = base + random.nextLong(-spread, spread);
                    key.add(
                            random.nextInt(50) == 0
                                    ? null
                                    : column instanceof LongVector
                                            ? SortableValue.of(value)
                                            : SortableValue.of(
                                                    Long.toString(value % 7).getBytes(StandardCharsets.UTF_8)));
                    column.append(key.get(key.size() - 1));
                }
                rows.add(key);
            }

            assertThat(table.find(columns, rows.size()))
                    .isEqualTo(rows.stream()
                            .mapToInt(key -> expected.getOrDefault(key, KeyTable.ABSENT))
                            .toArray());
            assertThat(table.add(columns, rows.size()))
                    .isEqualTo(rows.stream()
                            .mapToInt(key -> expected.computeIfAbsent(key, any -> expected.size()))
                            .toArray());
        }

        List<LeafVector> stored = table.keys(RowBatch.sequence(0, table.size()));
        assertThat(IntStream.range(0, table.size())
                        .mapToObj(code -> stored.stream()
                                .map(column -> column.sortableValue(code))
                                .toList())
                        .toList())
                .isEqualTo(List.copyOf(expected.keySet()));
    }
}
