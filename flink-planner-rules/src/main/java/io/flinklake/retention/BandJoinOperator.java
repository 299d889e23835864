package io.flinklake.retention;

import java.io.IOException;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** A join of any kind on a band of time, or on equal times. */
final class BandJoinOperator extends JoinOperator {
    private static final long serialVersionUID = 1L;

    BandJoinOperator(Setup setup, Spec spec, Code code) {
        super(setup, spec, code);
    }

    @Override
    void change(int side, Entry entry, RowKind change) throws IOException {
        boolean adds = adds(change);
        // Flink's plan expects an inner or semi join to keep the row kind. Other joins emit only inserts and deletes.
        RowKind emitted = kind == FlinkJoinType.INNER || kind == FlinkJoinType.SEMI ? change : plain(adds);
        int matches = 0;
        RowData row = entry.row();
        Rows others = rows(1 - side);
        long earliest = reach(side, entry, side == LEFT ? spec.least() : spec.most(), Long.MIN_VALUE);
        long latest = reach(side, entry, side == LEFT ? spec.most() : spec.least(), Long.MAX_VALUE);
        for (int index = others.seek(other -> other.time() >= earliest); index < others.size(); index++) {
            Entry other = others.get(index);
            if (other.time() > latest) {
                break;
            }
            RowData otherRow = other.row();
            if (matches(side, row, otherRow)) {
                matches++;
                if (kind == FlinkJoinType.INNER) {
                    emitPair(emitted, side, row, otherRow);
                } else {
                    pairAndCount(side, row, index, other, emitted);
                }
            }
        }
        if (countsMatches(side) && (matches > 0) == (kind == FlinkJoinType.SEMI)) {
            emitAlone(emitted, side, entry);
        }
        if (adds) {
            add(side, countsMatches(side) ? entry.withMatches(matches) : entry);
        }
    }

    private void pairAndCount(int side, RowData row, int index, Entry other, RowKind change) throws IOException {
        boolean adds = adds(change);
        boolean flips = countsMatches(1 - side) && other.matches() == (adds ? 0 : 1);
        if (countsMatches(1 - side)) {
            rows(1 - side).set(index, other.withMatches(other.matches() + (adds ? 1 : -1)));
        }
        if (!emitsPairs()) {
            if (flips) {
                emitAlone(kind == FlinkJoinType.SEMI ? change : plain(!adds), 1 - side, other);
            }
            return;
        }
        if (flips && adds) {
            emitAlone(RowKind.DELETE, 1 - side, other);
        }
        emitPair(change, side, row, other.row());
        if (flips && !adds) {
            emitAlone(RowKind.INSERT, 1 - side, other);
        }
    }

    private void emitAlone(RowKind change, int side, Entry entry) {
        if (emitsPairs()) {
            emitPair(change, side, entry.row(), null);
        } else {
            emit(change, entry.row(), new GenericRowData(0));
        }
    }

    private boolean emitsPairs() {
        return kind != FlinkJoinType.SEMI && kind != FlinkJoinType.ANTI;
    }

    /** Whether the result depends on a row of this side having any match. */
    private boolean countsMatches(int side) {
        return side == LEFT ? kind != FlinkJoinType.INNER && kind != FlinkJoinType.RIGHT : kind.isRightOuter();
    }

    private static long reach(int side, Entry entry, @Nullable Long bound, long otherwise) {
        return bound == null ? otherwise : entry.time() + (side == LEFT ? bound : -bound);
    }

    private static RowKind plain(boolean adds) {
        return adds ? RowKind.INSERT : RowKind.DELETE;
    }
}
