package io.flinklake.retention;

import java.io.IOException;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RawValueData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.generated.AggsHandleFunction;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RawType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Runs an OVER window's generated aggregates over stretches of its rows.
 *
 * <p>A running aggregate resumes from an accumulator that an earlier row stores. That of DISTINCT or COLLECT holds all
 * values so far, so a copy in every row would take quadratic space. The larger an accumulator is, the fewer rows store
 * one, and the rows in between are accumulated again.
 */
final class FrameAggregates {
    /** The bytes of stored accumulators that each row may account for. */
    private static final int BYTES_PER_ROW = 256;

    private final AggsHandleFunction functions;
    private final RowType type;
    private final RowDataSerializer serializer;
    private final RowData.FieldGetter[] fields;

    private long rowsSinceStored;
    private long storedBytes;

    /** The last row that the functions have accumulated, if a row appended after it can go on from them. */
    private @Nullable Entry reached;

    FrameAggregates(AggsHandleFunction functions, RowType accumulator) {
        this.functions = functions;
        this.type = accumulator;
        this.serializer = new RowDataSerializer(accumulator);
        this.fields = OverOperator.getters(accumulator.getChildren());
    }

    /** Starts with no rows. */
    void reset() throws Exception {
        functions.setAccumulators(functions.createAccumulators());
        reached = null;
        rowsSinceStored = 0;
        storedBytes = 0;
    }

    /** Starts with all rows before an index, including those that have been dropped. */
    void resumeAt(Rows rows, int index) throws Exception {
        if (index > 0 && isReached(rows.get(index - 1))) {
            reached = null;
            return;
        }
        reset();
        int from = index;
        for (; from > 0; from--) {
            BinaryRowData stored = rows.get(from - 1).accumulator();
            if (stored != null) {
                functions.setAccumulators(withJavaObjects(stored));
                storedBytes = stored.getSizeInBytes();
                break;
            }
        }
        accumulate(rows, from, index);
    }

    void accumulate(Rows rows, int from, int until) throws Exception {
        for (int index = from; index < until; index++) {
            functions.accumulate(rows.get(index).row());
        }
        rowsSinceStored += until - from;
    }

    /** Notes that the functions stand after the last row of a list. */
    void reachedEndOf(Rows rows) throws IOException {
        reached = rows.get(rows.size() - 1);
    }

    /** Valid until the next row is accumulated. */
    RowData values() throws Exception {
        return functions.getValue();
    }

    /** A copy of the accumulator, or null if too few rows have passed since one was stored. */
    @Nullable
    BinaryRowData accumulatorIfDue() throws Exception {
        return rowsSinceStored * BYTES_PER_ROW >= storedBytes ? accumulator() : null;
    }

    BinaryRowData accumulator() throws Exception {
        BinaryRowData copy = serializer.toBinaryRow(functions.getAccumulators()).copy();
        rowsSinceStored = 0;
        storedBytes = copy.getSizeInBytes();
        return copy;
    }

    void close() throws Exception {
        functions.close();
    }

    /** A change replaces the entries of all later rows, so the same object proves that none has happened. */
    @SuppressWarnings("ReferenceEquality")
    private boolean isReached(Entry entry) {
        return entry == reached;
    }

    /** Flink's code for DISTINCT takes its map view as a Java object, and does not deserialize it. */
    private RowData withJavaObjects(BinaryRowData stored) {
        GenericRowData accumulator = new GenericRowData(type.getFieldCount());
        for (int field = 0; field < type.getFieldCount(); field++) {
            accumulator.setField(
                    field,
                    type.getTypeAt(field) instanceof RawType<?> raw && !stored.isNullAt(field)
                            ? deserialized(stored, field, raw)
                            : fields[field].getFieldOrNull(stored));
        }
        return accumulator;
    }

    private static <T> RawValueData<T> deserialized(RowData row, int field, RawType<T> type) {
        return RawValueData.fromObject(row.<T>getRawValue(field).toObject(type.getTypeSerializer()));
    }
}
