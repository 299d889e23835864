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

    /** A list of up to this many rows is walked, which is cheaper than keeping its {@link Top}. */
    private static final int FEW_ROWS = 4;

    /** How many of a key's rows have a dense rank up to the last wanted one, and how many ranks they take. A sweep drops none of them. */
    record Top(int rows, long ranks) {}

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
        if (!spec.dense()) {
            announceRank(index, added);
            return;
        }
        Top top = group().top;
        if (top == null && !added && rows(0).size() > FEW_ROWS) {
            top = countTop();
        }
        if (top == null) {
            walk(0, 1, index, added);
            group().top = rows(0).size() > FEW_ROWS ? countTop() : null;
        } else {
            group().top = added ? announceAdded(index, top) : announceRemoved(index, top);
        }
    }

    private void announceRank(int index, boolean added) throws IOException {
        int start = startOfTies(index);
        if (spec.numbered()) {
            walk(start, start + 1L, index, added);
            return;
        }
        if (isWanted(start + 1L)) {
            emit(added ? RowKind.INSERT : RowKind.DELETE, rows(0).get(index).row(), number(0));
        }
        // Of the later rows, only those whose rank crosses an end of the range change.
        for (long edge : new long[] {spec.first() - 1, spec.last()}) {
            if (edge > index && edge < rows(0).size() && !tiesWithNext((int) edge - 1)) {
                move((int) edge, endOfTies((int) edge), added ? edge : edge + 1, added ? edge + 1 : edge);
            }
        }
    }

    private Top announceAdded(int index, Top without) throws IOException {
        int start = startOfTies(index);
        boolean isFull = without.ranks() == spec.last();
        if (isFull && start >= without.rows()) {
            return without;
        }
        announceInTop(index, true);
        if (tiesWithNext(start)) {
            return new Top(without.rows() + 1, without.ranks());
        } else if (!isFull) {
            return new Top(without.rows() + 1, without.ranks() + 1);
        }
        int leaving = startOfTies(without.rows());
        if (emitsOnlyEdge()) {
            move(leaving, without.rows() + 1, spec.last(), spec.last() + 1);
        }
        return new Top(leaving, without.ranks());
    }

    private Top announceRemoved(int index, Top with) throws IOException {
        if (index >= with.rows()) {
            return with;
        }
        announceInTop(index, false);
        if (tiesWithNext(startOfTies(index))) {
            return new Top(with.rows() - 1, with.ranks());
        } else if (with.rows() == rows(0).size()) {
            return new Top(with.rows() - 1, with.ranks() - 1);
        }
        int entered = endOfTies(with.rows());
        if (emitsOnlyEdge()) {
            move(with.rows(), entered, spec.last() + 1, spec.last());
        }
        return new Top(entered - 1, with.ranks());
    }

    private void announceInTop(int index, boolean added) throws IOException {
        if (emitsOnlyEdge()) {
            emit(added ? RowKind.INSERT : RowKind.DELETE, rows(0).get(index).row(), number(0));
        } else {
            walk(0, 1, index, added);
        }
    }

    /** Whether a change within the top shows only at its end, so that no row's exact rank is needed. */
    private boolean emitsOnlyEdge() {
        return !spec.numbered() && spec.first() == 1;
    }

    private Top countTop() throws IOException {
        int end = 0;
        long ranks = 0;
        for (; end < rows(0).size() && ranks < spec.last(); ranks++) {
            end = endOfTies(end);
        }
        return new Top(end, ranks);
    }

    /** Announces a change by visiting every rank, from some ties that do not sort after the changed row. */
    private void walk(int firstStart, long firstRank, int index, boolean added) throws IOException {
        RowData row = rows(0).get(index).row();
        int start = firstStart;
        long rank = firstRank;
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

    /** The index of the first row that ties with the one at an index. */
    private int startOfTies(int index) throws IOException {
        RowData row = rows(0).get(index).row();
        return index > 0 && tiesWithNext(index - 1)
                ? rows(0).seek(other -> order.compare(other.row(), row) >= 0)
                : index;
    }

    /** The index after the last row that ties with the one at an index. */
    private int endOfTies(int index) throws IOException {
        RowData row = rows(0).get(index).row();
        return tiesWithNext(index) ? rows(0).seek(other -> order.compare(other.row(), row) > 0) : index + 1;
    }

    private boolean tiesWithNext(int index) throws IOException {
        return index + 1 < rows(0).size()
                && order.compare(
                                rows(0).get(index).row(), rows(0).get(index + 1).row())
                        == 0;
    }

    private boolean isWanted(long rank) {
        return rank >= spec.first() && rank <= spec.last();
    }

    private RowData number(long rank) {
        return spec.numbered() ? GenericRowData.of(rank) : new GenericRowData(0);
    }
}
