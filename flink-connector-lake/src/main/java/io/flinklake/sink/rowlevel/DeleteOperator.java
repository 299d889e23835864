package io.flinklake.sink.rowlevel;

import io.flinklake.read.RowPositions;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.util.List;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.types.logical.RowType;
import org.roaringbitmap.RoaringBitmap;

/** Collects the positions of the rows that a DELETE removes into bitmaps, without shuffling the rows. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class DeleteOperator extends TableStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    public static final RowType OUTPUT = RowChangeReports.among(List.of());

    private static final long serialVersionUID = 1L;

    private final ChangeRows input;
    private transient RowChanges changes;
    private transient FilePathDecoder file;

    public DeleteOperator(ChangeRows input) {
        this.input = input;
    }

    @Override
    public void open() throws Exception {
        super.open();
        changes = new RowChanges();
        file = new FilePathDecoder();
    }

    @Override
    public void processElement(StreamRecord<RowData> record) {
        RowData row = record.getValue();
        RoaringBitmap positions = changes.removed().of(file.of(row.getString(input.fileAt())));
        RowPositions.addTo(positions, row.getLong(input.positionAt()));
    }

    @Override
    public void endInput() throws IOException {
        output.collect(new StreamRecord<>(RowChangeReports.of(changes, OUTPUT)));
    }
}
