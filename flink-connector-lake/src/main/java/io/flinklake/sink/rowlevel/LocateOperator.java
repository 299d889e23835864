package io.flinklake.sink.rowlevel;

import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueCollector;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.List;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;

/**
 * Converts the rows of an UPDATE or MERGE to the form {@code (stretch, position, file, values)}, by which they can be
 * shuffled and sorted into file order. A change to an existing row has the kind UPDATE_AFTER.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class LocateOperator extends TableStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    /** The field that identifies a stretch: a block of 65,536 rows of one file, all of which go to the same task. */
    public static final int STRETCH = 0;

    public static final int POSITION = 1;
    static final int FILE = 2;
    static final int VALUES = 3;

    private static final long serialVersionUID = 1L;
    private static final int STRETCH_BITS = 16;

    private final ChangeRows input;
    private transient List<ValueCollector> joinValues;
    private transient FilePathDecoder file;
    private transient long inserts;

    public LocateOperator(ChangeRows input) {
        this.input = input;
    }

    public static RowType outputType(ChangeRows input) {
        return RowChangeReports.among(
                List.of(new BigIntType(), new BigIntType(), VarCharType.STRING_TYPE, input.valuesType()));
    }

    @Override
    public void open() throws Exception {
        super.open();
        joinValues = input.newJoinCollectors();
        file = new FilePathDecoder();
    }

    @Override
    public void processElement(StreamRecord<RowData> record) {
        RowData row = record.getValue();
        joinValues.forEach(values -> values.add(row));
        RowData values = input.values(row);
        if (values == null) {
            return;
        }
        GenericRowData located = new GenericRowData(VALUES + 2);
        located.setField(VALUES, values);
        if (row.isNullAt(input.positionAt())) {
            located.setField(STRETCH, inserts++ >>> STRETCH_BITS);
        } else {
            StringData name = row.getString(input.fileAt());
            long position = row.getLong(input.positionAt());
            located.setRowKind(RowKind.UPDATE_AFTER);
            located.setField(STRETCH, ((long) file.of(name).hashCode() << Integer.SIZE) + (position >>> STRETCH_BITS));
            located.setField(POSITION, position);
            located.setField(FILE, name);
        }
        output.collect(record.replace(located));
    }

    @Override
    public void endInput() throws IOException {
        if (!joinValues.isEmpty()) {
            RowChanges changes = new RowChanges();
            changes.addJoinable(
                    Filter.and(joinValues.stream().map(ValueCollector::filter).toList()));
            output.collect(new StreamRecord<>(RowChangeReports.of(changes, outputType(input))));
        }
    }
}
