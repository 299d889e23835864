package io.flinklake.source.changelog;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * Turns a change feed into an upsert stream. An UPDATE_BEFORE is dropped if the next row is an UPDATE_AFTER with the
 * same key. Otherwise the key has changed, and the row becomes a DELETE. A DELETE is always safe, since a later
 * UPDATE_AFTER puts the row back. So the operator emits a held row before each checkpoint or watermark, and needs no
 * state.
 */
public final class ChangelogToUpsertOperator extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final RowDataSerializer rows;
    private final List<RowData.FieldGetter> key;
    private transient @Nullable StreamRecord<RowData> before;

    public ChangelogToUpsertOperator(RowType type, int[] key) {
        this.rows = new RowDataSerializer(type);
        this.key = Arrays.stream(key)
                .mapToObj(
                        field -> RowData.createFieldGetter(type.getTypeAt(field).copy(true), field))
                .toList();
    }

    @Override
    public void processElement(StreamRecord<RowData> record) {
        RowData row = record.getValue();
        if (before != null && row.getRowKind() == RowKind.UPDATE_AFTER && haveSameKey(before.getValue(), row)) {
            before = null;
        }
        deleteOldKey();
        if (row.getRowKind() == RowKind.UPDATE_BEFORE) {
            before = record.copy(rows.copy(row));
        } else {
            output.collect(record);
        }
    }

    private boolean haveSameKey(RowData one, RowData other) {
        return key.stream()
                .allMatch(field -> Objects.deepEquals(field.getFieldOrNull(one), field.getFieldOrNull(other)));
    }

    private void deleteOldKey() {
        StreamRecord<RowData> old = before;
        if (old != null) {
            before = null;
            old.getValue().setRowKind(RowKind.DELETE);
            output.collect(old);
        }
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        deleteOldKey();
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        deleteOldKey();
    }

    @Override
    public void endInput() {
        deleteOldKey();
    }
}
