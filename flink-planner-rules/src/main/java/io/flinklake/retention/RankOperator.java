package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** A Top-k by RANK or DENSE_RANK with bounded state. Rows that tie share a rank, so a key may have any number of results. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class RankOperator extends RetainingOperator implements OneInputStreamOperator<RowData, RowData> {
    private static final long serialVersionUID = 1L;

    /**
     * The ranks to emit, from {@code first} to {@code last} and counted from 1.
     *
     * @param numbered whether each row is followed by its rank
     */
    public record Spec(TimeColumn time, boolean dense, long first, long last, boolean numbered, boolean updateBefore)
            implements Serializable {}

    private final Spec spec;
    private final RowType type;
    private transient RowDataSerializer serializer;
    private transient Comparator<RowData> order;
    private transient ToLongFunction<RowData> time;
    private transient ToLongFunction<RowData> closing;

    public RankOperator(Setup setup, Spec spec, RowType type) {
        super(setup, List.of(type));
        this.spec = spec;
        this.type = type;
    }

    @Override
    String layout() {
        return "ranks from " + spec.first() + " by " + spec.time().layout();
    }

    @Override
    public void open() throws Exception {
        super.open();
        serializer = new RowDataSerializer(type);
        order = retention().lists().get(0).columns(type);
        time = spec.time().reader(type);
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
            announce(entry.row(), add(0, entry), true);
        } else {
            int index = rows(0).indexOf(entry);
            if (index >= 0) {
                announce(entry.row(), index, false);
                rows(0).remove(index);
            }
        }
        end();
    }

    /** Emits the changes that adding or removing the row at an index causes. The list must contain that row. */
    private void announce(RowData row, int index, boolean added) throws IOException {
        long rank = 1;
        int start = 0;
        int end = endOfTies(0);
        while (end <= index) {
            rank = spec.dense() ? rank + 1 : end + 1;
            if (rank > spec.last()) {
                return;
            }
            start = end;
            end = endOfTies(start);
        }
        if (isWanted(rank)) {
            emit(added ? RowKind.INSERT : RowKind.DELETE, row, number(rank));
        }
        if (spec.dense() && end - start > 1) {
            return;
        }
        // Without the row, each later one would have the rank before its present one.
        while (end < rows(0).size()) {
            rank = spec.dense() ? rank + 1 : end + 1;
            if (rank - 1 > spec.last()) {
                return;
            }
            start = end;
            end = endOfTies(start);
            move(start, end, added ? rank - 1 : rank, added ? rank : rank - 1);
        }
    }

    private void move(int start, int end, long from, long to) throws IOException {
        boolean stays = isWanted(from) && isWanted(to);
        if (stays ? !spec.numbered() : !isWanted(from) && !isWanted(to)) {
            return;
        }
        for (int i = start; i < end; i++) {
            RowData row = rows(0).get(i).row();
            if (isWanted(from) && (!stays || spec.updateBefore())) {
                emit(stays ? RowKind.UPDATE_BEFORE : RowKind.DELETE, row, number(from));
            }
            if (isWanted(to)) {
                emit(stays ? RowKind.UPDATE_AFTER : RowKind.INSERT, row, number(to));
            }
        }
    }

    /** The index after the last row that ties with the one at an index. */
    private int endOfTies(int index) throws IOException {
        RowData row = rows(0).get(index).row();
        return rows(0).seek(other -> order.compare(other.row(), row) > 0);
    }

    private boolean isWanted(long rank) {
        return rank >= spec.first() && rank <= spec.last();
    }

    private RowData number(long rank) {
        return spec.numbered() ? GenericRowData.of(rank) : new GenericRowData(0);
    }
}
