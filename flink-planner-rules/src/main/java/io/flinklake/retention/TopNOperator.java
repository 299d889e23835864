package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.Objects;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** A Top-N with bounded state. For each key it emits the rows whose rank lies in a fixed range. */
public final class TopNOperator extends RankingOperator {
    private static final long serialVersionUID = 1L;

    /** What downstream operators treat as the upsert key of an emitted row. The names are stored in compiled plans. */
    public enum Identity {
        /** The row itself or a key of the input, so a row that only changes its rank is not emitted again. */
        ROW,
        /** The row's rank. */
        PLACE,
        /** Either the row or its rank, so a row that leaves the top N must be deleted instead of overwritten. */
        ROW_AND_PLACE
    }

    /**
     * The Top-N to compute. It emits the positions from {@code offset} up to but excluding {@code end}, counted from 0.
     *
     * @param numbered whether each row is followed by its rank, counted from 1
     */
    public record Spec(
            TimeColumn time, long offset, long end, boolean numbered, Identity identity, boolean updateBefore)
            implements Serializable {}

    private final Spec spec;

    public TopNOperator(Setup setup, Spec spec, RowType type) {
        super(setup, spec.time(), type);
        this.spec = spec;
    }

    @Override
    String layout() {
        return "top from " + spec.offset() + " by " + spec.time().layout();
    }

    @Override
    void announce(int index, boolean added) throws IOException {

        long first = Math.max(index, spec.offset());
        long last = Math.min(spec.end(), rows(0).size()) - 1;
        if (first > last) {
            return;
        }
        if (spec.identity() == Identity.ROW) {
            RowData with = at(first);
            RowData without = at(spec.end());
            replace(first, added ? without : with, added ? with : without, true);
            return;
        }
        // Iterate in the direction in which each row leaves its old rank before it takes its new one.
        for (long step = 0; step <= last - first; step++) {
            long place = added ? first + step : last - step;
            RowData with = at(place);
            RowData without = at(place + 1);
            boolean leaves = spec.identity() == Identity.ROW_AND_PLACE && step == last - first;
            replace(place, added ? without : with, added ? with : without, leaves);
        }
    }

    private void replace(long place, @Nullable RowData old, @Nullable RowData now, boolean deletes) {
        if (Objects.equals(old, now)) {
            return;
        }
        RowData number = spec.numbered() ? GenericRowData.of(place + 1) : new GenericRowData(0);
        if (deletes && old != null && now != null) {
            replace(old, number, null, number, spec.updateBefore());
            replace(null, number, now, number, spec.updateBefore());
        } else {
            replace(old, number, now, number, spec.updateBefore());
        }
    }

    private @Nullable RowData at(long place) throws IOException {
        return place < rows(0).size() ? rows(0).get((int) place).row() : null;
    }
}
