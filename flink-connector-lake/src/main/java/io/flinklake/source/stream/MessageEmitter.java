package io.flinklake.source.stream;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.ChangeMessage;
import io.flinklake.source.changelog.EventTime;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Sends rows as {@link ChangeMessage}s, and the end of a step as a watermark. Flink takes the minimum watermark over
 * all readers, which tells the downstream operator when a step is complete.
 */
final class MessageEmitter implements ChangeEmitter<byte[]> {
    private final RowDataSerializer rows;
    private final RowDataSerializer keys;
    private final ProjectedRowData emitted;
    private final ProjectedRowData key;
    private final boolean speaksForAll;

    MessageEmitter(StreamSpec spec, int subtask) {
        List<ColumnRef> read = spec.columnsRead();
        this.rows = serializer(spec.scan().columns());
        this.keys = serializer(spec.key());
        this.emitted = ProjectedRowData.from(
                IntStream.range(0, spec.scan().columns().size()).toArray());
        this.key = ProjectedRowData.from(
                spec.key().stream().mapToInt(read::indexOf).toArray());
        this.speaksForAll = subtask == 0;
    }

    @Override
    public void row(RowData row, long step, ChangeKind effect, SourceOutput<byte[]> output) {
        output.collect(ChangeMessage.of(
                effect,
                step,
                keys.getArity() == 0 ? null : keys.toBinaryRow(key.replaceRow(row)),
                rows.toBinaryRow(emitted.replaceRow(row))));
    }

    @Override
    public void endOfStep(long step, SourceOutput<byte[]> output) {
        output.emitWatermark(new org.apache.flink.api.common.eventtime.Watermark(step));
    }

    @Override
    public void time(EventTime time, SourceOutput<byte[]> output) {
        if (speaksForAll) {
            output.collect(ChangeMessage.of(time));
        }
    }

    private static RowDataSerializer serializer(List<ColumnRef> columns) {
        return new RowDataSerializer(columns.stream().map(ColumnRef::type).toArray(LogicalType[]::new));
    }
}
