package io.flinklake.benchmark.reader;

import static java.util.stream.Collectors.joining;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.roaringbitmap.RoaringBitmap;

/** A file's columns and size. */
record FileShape(String name, List<Kind> columns, int rows, int groupRows) {
    static final int PAGE_ROWS = 1024;

    private static final int WIDE_COLUMNS = 1176;
    private static final int NARROW_GROUPS = 23;
    /** Splits the full wide table of two million rows into 39 row groups. */
    private static final int WIDE_GROUP_ROWS = 51_283;

    static FileShape of(String name, int rows) {
        int narrowGroup = (rows + NARROW_GROUPS - 1) / NARROW_GROUPS;
        List<Kind> mix = List.of(Kind.CODE, Kind.LONG, Kind.LABEL, Kind.DOUBLE);
        return switch (name) {
            case "narrow" ->
                new FileShape(name, List.of(Kind.LONG, Kind.CODE, Kind.DOUBLE, Kind.TEXT), rows, narrowGroup);
            case "nested" ->
                new FileShape(
                        name, List.of(Kind.LONG, Kind.CODE, Kind.DOUBLE, Kind.TEXT, Kind.LIST), rows, narrowGroup);
            case "wide" ->
                new FileShape(
                        name,
                        IntStream.range(0, WIDE_COLUMNS)
                                .mapToObj(i -> mix.get(i % mix.size()))
                                .toList(),
                        rows,
                        WIDE_GROUP_ROWS);
            default -> throw new IllegalArgumentException("Unknown shape " + name);
        };
    }

    Path fileIn(Path folder) {
        return folder.resolve("%s-%d.parquet".formatted(name, rows));
    }

    int groups() {
        return (rows + groupRows - 1) / groupRows;
    }

    MessageType stored() {
        return MessageTypeParser.parseMessageType(IntStream.range(0, columns.size())
                .mapToObj(i -> columns.get(i).stored.formatted("f" + i))
                .collect(joining("\n", "message table {", "}")));
    }

    /** Flink names the fields as {@link #stored} does. */
    RowType declared() {
        return RowType.of(
                columns.stream().map(kind -> kind.declared.getLogicalType()).toArray(LogicalType[]::new));
    }

    /** The sum over the selected rows, found without reading the file. */
    long sum(RoaringBitmap selected) {
        return selected.stream()
                .mapToLong(row -> IntStream.range(0, columns.size())
                        .mapToLong(column -> columns.get(column).term(Kind.seed(row, column)))
                        .sum())
                .sum();
    }
}
