package io.flinklake.source.stream;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.ChangeMessage;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;

/** Encodes the rows that a stream reads as {@link ChangeMessage}s. It is not thread-safe. */
final class RowEncoder {
    private final RowDataSerializer rows;
    private final RowDataSerializer keys;
    private final ProjectedRowData emitted;
    private final ProjectedRowData key;

    RowEncoder(StreamSpec spec) {
        List<ColumnRef> read = spec.columnsRead();
        this.rows = serializer(spec.scan().columns());
        this.keys = serializer(spec.key());
        this.emitted = ProjectedRowData.from(
                IntStream.range(0, spec.scan().columns().size()).toArray());
        this.key = ProjectedRowData.from(
                spec.key().stream().mapToInt(read::indexOf).toArray());
    }

    byte[] encode(RowData row, long step, ChangeKind effect) {
        return ChangeMessage.of(
                effect,
                step,
                keys.getArity() == 0 ? null : keys.toBinaryRow(key.replaceRow(row)),
                rows.toBinaryRow(emitted.replaceRow(row)));
    }

    private static RowDataSerializer serializer(List<ColumnRef> columns) {
        return new RowDataSerializer(columns.stream().map(ColumnRef::type).toArray(LogicalType[]::new));
    }
}
