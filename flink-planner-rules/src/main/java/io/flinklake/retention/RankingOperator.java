package io.flinklake.retention;

import java.io.IOException;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;

/** The base class of operators that keep each key's rows in one order, and emit those at its top. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public abstract class RankingOperator extends RetainingOperator implements OneInputStreamOperator<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    final RowType type;
    private final TimeColumn timeColumn;
    private transient RowDataSerializer serializer;
    private transient ToLongFunction<RowData> time;
    private transient ToLongFunction<RowData> closing;

    RankingOperator(Setup setup, TimeColumn time, RowType type) {
        super(setup, List.of(type));
        this.timeColumn = time;
        this.type = type;
    }

    /** Emits the changes that adding or removing the row at an index causes. The list contains that row. */
    abstract void announce(int index, boolean added) throws IOException;

    @Override
    public void open() throws Exception {
        super.open();
        serializer = new RowDataSerializer(type);
        time = timeColumn.reader(type);
        closing = reader(retention().closedBy(), type);
    }

    @Override
    public void processElement(StreamRecord<RowData> element) throws IOException {
        RowData row = element.getValue();
        Entry entry = Entry.of(row, serializer, time.applyAsLong(row));
        long closes = closing.applyAsLong(row);
        if (!begin(row, Math.min(entry.time(), closes))) {
            return;
        }
        if (RowDataUtil.isAccumulateMsg(row)) {
            closeAfter(closes);
            announce(add(0, entry), true);
        } else {
            int index = rows(0).indexOf(entry);
            if (index >= 0) {
                announce(index, false);
                rows(0).remove(index);
            }
        }
        end();
    }
}
