package io.flinklake.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.MapData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/** Reads a file into plain Java values: a row or an array is a list, a map a list of pairs. */
final class Reading {
    final RowType type;
    final ScanCounts counts = new ScanCounts();
    private final Supplier<ParquetFile> opener;

    Reading(ByteSource source, String columns) {
        this(source, rowOf(columns));
    }

    Reading(ByteSource source, RowType type) {
        this.opener = () -> ParquetFile.open(source, counts);
        this.type = type;
    }

    Reading(Supplier<ParquetFile> opener, String columns) {
        this.opener = opener;
        this.type = rowOf(columns);
    }

    private static RowType rowOf(String columns) {
        return (RowType) LogicalTypeParser.parse("ROW<" + columns + ">", Reading.class.getClassLoader());
    }

    ColumnRef column(int... path) {
        return ColumnRef.of(type, path);
    }

    List<ColumnRef> allColumns() {
        return ColumnRef.all(type);
    }

    List<List<Object>> rows() {
        return rows(Filter.all());
    }

    List<List<Object>> rows(Filter filter) {
        return List.copyOf(rows(allColumns(), filter, RowScope.WHOLE_FILE).values());
    }

    /** By position. */
    Map<Long, List<Object>> rows(List<ColumnRef> columns, Filter filter, RowScope scope) {
        RowType produced = RowType.of(columns.stream().map(ColumnRef::type).toArray(LogicalType[]::new));
        List<Batch> batches = new ArrayList<>();
        try (ParquetFile file = opener.get();
                FileScan scan = file.scan(Field.named("t", type), columns, filter, scope)) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                batches.add(batch);
            }
        }
        // Looked at only now, since a batch must outlive the scan's next steps.
        Map<Long, List<Object>> rows = new LinkedHashMap<>();
        for (Batch batch : batches) {
            VectorRow row = new VectorRow(batch.columns());
            for (int i = 0; i < batch.size(); i++) {
                assertThat(rows.put(batch.position(i), fields(row.at(i), produced)))
                        .isNull();
            }
        }
        return rows;
    }

    private static List<Object> fields(RowData row, LogicalType type) {
        List<Object> values = new ArrayList<>();
        for (LogicalType field : type.getChildren()) {
            values.add(plain(
                    RowData.createFieldGetter(field.copy(true), values.size()).getFieldOrNull(row), field));
        }
        return values;
    }

    private static List<Object> elements(ArrayData array, LogicalType type) {
        ArrayData.ElementGetter getter = ArrayData.createElementGetter(type.copy(true));
        return IntStream.range(0, array.size())
                .mapToObj(i -> plain(getter.getElementOrNull(array, i), type))
                .toList();
    }

    private static Object plain(Object value, LogicalType type) {
        if (value instanceof RowData row) {
            return fields(row, type);
        } else if (value instanceof ArrayData array) {
            return elements(array, type.getChildren().get(0));
        } else if (value instanceof MapData map) {
            List<Object> keys = elements(map.keyArray(), Field.childTypes(type).get(0));
            List<Object> values =
                    elements(map.valueArray(), Field.childTypes(type).get(1));
            return IntStream.range(0, map.size())
                    .mapToObj(i -> Arrays.asList(keys.get(i), values.get(i)))
                    .toList();
        } else if (value instanceof StringData text) {
            return text.toString();
        } else if (value instanceof DecimalData decimal) {
            return decimal.toBigDecimal();
        } else if (value instanceof TimestampData time) {
            return time.toLocalDateTime();
        }
        return value instanceof byte[] bytes ? HexFormat.of().formatHex(bytes) : value;
    }
}
