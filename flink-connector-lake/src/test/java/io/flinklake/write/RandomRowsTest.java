package io.flinklake.write;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.schema.DeclaredTable;
import io.flinklake.write.RandomValues.Value;
import io.flinklake.write.plan.SortColumn;
import io.flinklake.write.plan.WritePlan;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.NullOrder;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.util.DateTimeUtil;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RandomRowsTest {
    @TempDir
    Path table;

    static IntStream seeds() {
        return IntStream.range(0, 30);
    }

    static List<String> primitives() {
        return RandomValues.PRIMITIVES;
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void icebergReadsWhatWasWritten(int seed) throws Exception {
        RandomValues random = new RandomValues(seed);
        String fields = random.fields(5, 4) + ", last_one " + RandomValues.PRIMITIVES.get(seed % 21);
        RowType type = (RowType) Inserts.row(fields).copy(false);
        List<Value> values = Stream.generate(() -> random.next(type)).limit(300).toList();
        RowDataSerializer serializer = new RowDataSerializer(type);
        List<RowData> rows = new ArrayList<>();
        for (Value value : values) {
            RowData row = (RowData) value.flink();
            rows.add(rows.size() % 2 == 0 ? row : serializer.toBinaryRow(row).copy());
        }
        Map<String, String> layout = Map.of(
                "write.parquet.page-row-limit",
                String.valueOf(1 + 3 * seed),
                "write.parquet.row-group-row-limit",
                "128",
                "write.parquet.dict-size-bytes",
                String.valueOf(64 << (seed % 8)),
                "write.parquet.page-version",
                seed % 3 == 0 ? "v2" : "v1");

        Inserts.insert(Inserts.plan(table, fields, layout), rows);

        assertThat(Inserts.read(table).stream().map(RandomValues::comparable))
                .as(fields)
                .containsExactlyElementsOf(values.stream().map(Value::expected).toList());
    }

    /** Iceberg's reader takes a partition column from the manifest, so this checks the tuples. */
    @ParameterizedTest
    @MethodSource("primitives")
    void everyTypeCanPartition(String primitive) throws Exception {
        RandomValues random = new RandomValues(1);
        RowType type = (RowType) Inserts.row("id BIGINT, p " + primitive).copy(false);
        List<Value> values = Stream.generate(() -> random.next(type)).limit(20).toList();
        WritePlan plan =
                Inserts.plan(table, new DeclaredTable("t", type, List.of("p"), List.of()), List.of(), Map.of());

        Inserts.insert(
                plan, values.stream().map(value -> (RowData) value.flink()).toList());

        List<Record> read = Inserts.read(table);
        for (Record row : read) {
            // It leaves a partition value in nanoseconds unconverted.
            if (primitive.endsWith("(9)") && row.get(1) instanceof Long nanos) {
                row.set(
                        1,
                        primitive.contains("LTZ")
                                ? DateTimeUtil.timestamptzFromNanos(nanos)
                                : DateTimeUtil.timestampFromNanos(nanos));
            }
        }
        assertThat(read.stream().map(RandomValues::comparable))
                .containsExactlyInAnyOrderElementsOf(
                        values.stream().map(Value::expected).toList());
    }

    @ParameterizedTest
    @MethodSource("primitives")
    void sortKeysOrderAsTheirValuesDo(String primitive) {
        RandomValues random = new RandomValues(2);
        RowType type = (RowType) Inserts.row("a %s, b %<s".formatted(primitive)).copy(false);
        List<SortColumn> order = List.of(
                new SortColumn("a", SortDirection.DESC, NullOrder.NULLS_FIRST),
                new SortColumn("b", SortDirection.ASC, NullOrder.NULLS_LAST));
        RowKey key = Inserts.plan(table, new DeclaredTable("t", type, List.of(), List.of()), order, Map.of())
                .layout()
                .newSortKey();
        Comparator<Object> natural = RandomRowsTest::compare;
        Comparator<Value> expected = Comparator.comparing(
                        (Value row) -> field(row, 0), Comparator.nullsFirst(natural.reversed()))
                .thenComparing(row -> field(row, 1), Comparator.nullsLast(natural));

        for (int pair = 0; pair < 2000; pair++) {
            Value left = random.next(type);
            Value right = random.next(type);
            key.set((RowData) left.flink());
            byte[] leftKey = key.copy();
            key.set((RowData) right.flink());
            assertThat(Integer.signum(Arrays.compareUnsigned(leftKey, key.copy())))
                    .as("%s against %s", left.expected(), right.expected())
                    .isEqualTo(Integer.signum(expected.compare(left, right)));
        }
    }

    private static Object field(Value row, int position) {
        return ((List<?>) row.expected()).get(position);
    }

    @SuppressWarnings("unchecked")
    private static int compare(Object left, Object right) {
        if (left instanceof String text) {
            return Arrays.compare(
                    text.codePoints().toArray(), ((String) right).codePoints().toArray());
        }
        if (left instanceof ByteBuffer bytes) {
            return Arrays.compareUnsigned(bytes.array(), ((ByteBuffer) right).array());
        }
        return ((Comparable<Object>) left).compareTo(right);
    }
}
