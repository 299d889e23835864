package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** A Top-N with bounded state. For each key it emits the rows whose rank lies in a fixed range. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class TopNOperator extends RetainingOperator implements OneInputStreamOperator<RowData, RowData> {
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
    private final RowType type;
    private transient RowDataSerializer serializer;
    private transient ToLongFunction<RowData> time;
    private transient ToLongFunction<RowData> closing;

    public TopNOperator(Setup setup, Spec spec, RowType type) {
        super(setup, List.of(type));
        this.spec = spec;
        this.type = type;
    }

    @Override
    String layout() {
        return "top from " + spec.offset() + " by " + spec.time().layout();
    }

    @Override
    public void open() throws Exception {
        super.open();
        serializer = new RowDataSerializer(type);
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

    /** Emits the changes that adding or removing the row at an index causes. The list must contain that row. */
    private void announce(int index, boolean added) throws IOException {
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
