package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.Comparator;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** A Top-k by RANK or DENSE_RANK with bounded state. Rows that tie share a rank, so a key may have any number of results. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class RankOperator extends RankingOperator {
    private static final long serialVersionUID = 1L;

    /**
     * The ranks to emit, from {@code first} to {@code last} and counted from 1.
     *
     * @param numbered whether each row is followed by its rank
     */
    public record Spec(TimeColumn time, boolean dense, long first, long last, boolean numbered, boolean updateBefore)
            implements Serializable {}

    private final Spec spec;

    private transient Comparator<RowData> order;

    public RankOperator(Setup setup, Spec spec, RowType type) {
        super(setup, spec.time(), type);
        this.spec = spec;
    }

    @Override
    String layout() {
        return "ranks from " + spec.first() + " by " + spec.time().layout();
    }

    @Override
    public void open() throws Exception {
        super.open();
        order = retention().lists().get(0).columns(type);
    }

    @Override
    void announce(int index, boolean added) throws IOException {
        RowData row = rows(0).get(index).row();
        int start = spec.dense() ? 0 : rows(0).seek(other -> order.compare(other.row(), row) >= 0);
        long rank = start + 1L;
        int end = endOfTies(start);
        for (; end <= index && rank <= spec.last(); rank++) {
            start = end;
            end = endOfTies(start);
        }
        if (rank > spec.last()) {
            return;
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
        boolean ties = index + 1 < rows(0).size()
                && order.compare(rows(0).get(index + 1).row(), row) == 0;
        return ties ? rows(0).seek(other -> order.compare(other.row(), row) > 0) : index + 1;
    }

    private boolean isWanted(long rank) {
        return rank >= spec.first() && rank <= spec.last();
    }

    private RowData number(long rank) {
        return spec.numbered() ? GenericRowData.of(rank) : new GenericRowData(0);
    }
}
