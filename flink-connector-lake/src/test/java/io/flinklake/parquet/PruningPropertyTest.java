package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Condition;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.roaringbitmap.RoaringBitmap;

/** Random types, nesting, page layouts, predicates and bitmaps: a pruned read gives what filtering a full read does. */
class PruningPropertyTest {
    private static final int SEEDS = Integer.getInteger("lake.test.seeds", 120);
    private static final int SCANS_PER_FILE = 20;

    /** A condition, and its truth in a row by SQL's rules, null being unknown. */
    private record Test(Condition condition, Function<List<Object>, Boolean> truth) {}

    private Random random;
    private Reading reading;
    private List<RandomColumn.Flat> flatFields;
    private int rowCount;

    static IntStream seeds() {
        return IntStream.range(0, SEEDS);
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void prunedAndUnprunedReadsAgree(int seed) {
        random = new Random(seed * 7919L);
        List<RandomColumn> columns = new ArrayList<>(List.of(new RandomColumn(random, 0)));
        for (int left = 1 + random.nextInt(4); left > 0; left--) {
            columns.add(new RandomColumn(random, 3));
        }
        rowCount = 1 + random.nextInt(seed % 10 == 0 ? 6000 : 1200);
        List<List<Object>> written = new ArrayList<>();
        byte[] file = disguise(TestFiles.write(
                join(columns, " ", i -> columns.get(i).stored("c" + i)),
                rowCount,
                (group, row) -> written.add(IntStream.range(0, columns.size())
                        .mapToObj(i -> columns.get(i).write(group, i, row))
                        .toList()),
                this::layOut));
        reading = new Reading(
                seed % 4 == 0 ? new MemoryFile(file).remote() : new MemoryFile(file),
                join(columns, ", ", i -> "c" + i + " " + columns.get(i).declared()));
        flatFields = IntStream.range(0, columns.size())
                .boxed()
                .flatMap(i -> columns.get(i).flatFields(List.of(i)))
                .toList();

        List<List<Object>> unpruned = reading.rows();
        assertThat(unpruned).isEqualTo(written);
        for (int scan = 0; scan < SCANS_PER_FILE; scan++) {
            checkScan(unpruned);
        }
    }

    private void checkScan(List<List<Object>> unpruned) {
        Test test = random.nextInt(6) == 0 ? new Test(Condition.TRUE, row -> true) : test(2);
        RoaringBitmap selected = random.nextBoolean() ? bitmap() : null;
        RoaringBitmap deleted = random.nextInt(3) == 0 ? bitmap() : null;
        long firstRow = random.nextInt(5) == 0 ? random.nextInt(rowCount) : 0;
        List<ColumnRef> columns = new ArrayList<>(reading.allColumns());
        columns.add(column(pick(flatFields)));
        columns.removeIf(column -> random.nextInt(4) == 0);

        Map<Long, List<Object>> expected = new LinkedHashMap<>();
        for (int row = (int) firstRow; row < rowCount; row++) {
            List<Object> values = unpruned.get(row);
            if ((selected == null || selected.contains(row))
                    && (deleted == null || !deleted.contains(row))
                    && Boolean.TRUE.equals(test.truth().apply(values))) {
                expected.put(
                        (long) row,
                        columns.stream()
                                .map(column -> at(values, column.path()))
                                .toList());
            }
        }
        RowScope scope = new RowScope(ByteRange.WHOLE_FILE, firstRow, selected, deleted);
        assertThat(reading.rows(columns, test.condition().whenTrue(), scope))
                .as("%s", test.condition().whenTrue())
                .containsExactlyEntriesOf(expected);
    }

    private void layOut(ExampleParquetWriter.Builder writer) {
        writer.withWriterVersion(pick(List.of(ParquetProperties.WriterVersion.values())))
                .withCompressionCodec(pick(List.of(
                        CompressionCodecName.UNCOMPRESSED,
                        CompressionCodecName.SNAPPY,
                        CompressionCodecName.ZSTD,
                        CompressionCodecName.LZ4_RAW)))
                .withRowGroupRowCountLimit(pick(List.of(170, 700, 100_000)))
                .withPageRowCountLimit(pick(List.of(7, 64, 100, 20_000)))
                // A limit in bytes gives each column its own page boundaries.
                .withPageSize(pick(List.of(100, 700, 1 << 20)))
                .withDictionaryEncoding(random.nextInt(3) > 0)
                .withDictionaryPageSize(pick(List.of(200, 1 << 20)))
                .withByteStreamSplitEncoding(random.nextBoolean())
                .withBloomFilterEnabled(random.nextBoolean())
                .withMaxBloomFilterBytes(pick(List.of(64, 8192)))
                .withColumnIndexTruncateLength(pick(List.of(2, 64)))
                .withStatisticsTruncateLength(pick(List.of(3, 1000)))
                .withPageWriteChecksumEnabled(random.nextBoolean());
    }

    /** Takes away, from some chunks, what other writers leave out. */
    private byte[] disguise(byte[] file) {
        int oneIn = pick(List.of(1, 3, 1000));
        return TestFiles.withChunks(file, chunk -> {
            if (random.nextInt(oneIn) > 0) {
                return;
            }
            switch (random.nextInt(5)) {
                case 0 -> chunk.getMeta_data().unsetStatistics();
                case 1 -> chunk.unsetColumn_index_offset();
                case 2 -> {
                    if (chunk.getMeta_data().isSetStatistics()) {
                        chunk.getMeta_data().getStatistics().unsetNull_count();
                    }
                }
                default -> chunk.unsetOffset_index_offset();
            }
            if (random.nextBoolean()) {
                chunk.getMeta_data().unsetEncoding_stats();
            }
        });
    }

    private RoaringBitmap bitmap() {
        RoaringBitmap bitmap = new RoaringBitmap();
        int longest = pick(List.of(1, 3, 150));
        for (int runs = pick(List.of(1, 5, rowCount / longest)); runs > 0; runs--) {
            long start = random.nextInt(rowCount + 5);
            bitmap.add(start, start + 1 + random.nextInt(longest));
        }
        return bitmap;
    }

    private Test test(int depth) {
        int kind = depth == 0 ? 0 : random.nextInt(6);
        if (kind < 2) {
            return leaf(pick(flatFields));
        }
        Test left = test(depth - 1);
        if (kind == 2) {
            return not(left);
        }
        Test right = test(depth - 1);
        return kind == 3 ? or(List.of(left, right)) : not(or(List.of(not(left), not(right))));
    }

    private static Test not(Test test) {
        return new Test(test.condition().not(), test.truth().andThen(truth -> truth == null ? null : !truth));
    }

    private static Test or(List<Test> parts) {
        return new Test(Condition.or(parts.stream().map(Test::condition).toList()), row -> {
            List<Boolean> truths =
                    parts.stream().map(part -> part.truth().apply(row)).collect(Collectors.toList());
            return truths.contains(true) ? Boolean.TRUE : truths.contains(null) ? null : Boolean.FALSE;
        });
    }

    private Test leaf(RandomColumn.Flat field) {
        return switch (random.nextInt(6)) {
            case 0 -> new Test(Condition.isNull(column(field)), row -> at(row, field.path()) == null);
            case 1 ->
                or(Stream.generate(() -> compare(field, Comparison.EQUAL))
                        .limit(1 + random.nextInt(12))
                        .toList());
            default -> compare(field, pick(List.of(Comparison.values())));
        };
    }

    private Test compare(RandomColumn.Flat field, Comparison comparison) {
        Primitive primitive = field.column().primitive;
        Object value = primitive.value().apply(field.column().number(random.nextInt(rowCount)) + random.nextInt(2));
        int sign = comparison == Comparison.EQUAL ? 0 : comparison == Comparison.LESS ? -1 : 1;
        return new Test(condition(column(field), comparison, primitive.literal().apply(value)), row -> {
            Object actual = at(row, field.path());
            return actual == null ? null : Integer.signum(Primitive.compare(actual, value)) == sign;
        });
    }

    /** SQL's comparisons of floating-point numbers are left inexact, so here they are in Java's total order. */
    private static Condition condition(ColumnRef column, Comparison comparison, Object literal) {
        if (!(literal instanceof Float || literal instanceof Double)) {
            return comparison.of(column, literal);
        }
        SortableValue key = SortableValue.of(
                literal instanceof Float single
                        ? SortableValues.ofFloat(single)
                        : SortableValues.ofDouble((Double) literal));
        return Condition.in(
                column,
                switch (comparison) {
                    case EQUAL -> ValueSet.of(key);
                    case LESS -> ValueSet.atLeast(key).complement();
                    case GREATER -> ValueSet.greaterThan(key);
                });
    }

    private ColumnRef column(RandomColumn.Flat field) {
        return reading.column(field.path().stream().mapToInt(Integer::intValue).toArray());
    }

    private static Object at(List<?> row, List<Integer> path) {
        Object value = row;
        for (int position : path) {
            value = value == null ? null : ((List<?>) value).get(position);
        }
        return value;
    }

    private <T> T pick(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private static String join(List<RandomColumn> columns, String separator, IntFunction<String> part) {
        return IntStream.range(0, columns.size()).mapToObj(part).collect(Collectors.joining(separator));
    }
}
