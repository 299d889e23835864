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
 * Runs an OVER window's generated aggregates over ranges of its rows.
 *
 * <p>A running aggregate resumes from an accumulator that is stored with an earlier row. The accumulator of DISTINCT or
 * COLLECT holds all values so far, so a copy in every row would take quadratic space. The larger an accumulator is, the
 * fewer rows store one, and the rows in between are accumulated again.
 */
final class FrameAggregates {
    /** The budget for stored accumulators, in bytes for each row. */
    private static final int BYTES_PER_ROW = 256;

    private final AggsHandleFunction functions;
    private final RowType type;
    private final RowDataSerializer serializer;
    private final RowData.FieldGetter[] fields;

    private long rowsSinceStored;
    private long storedBytes;

    /**
     * The last row that was accumulated, if the functions can simply continue with a row appended after it; else null.
     */
    private @Nullable Entry reached;

    FrameAggregates(AggsHandleFunction functions, RowType accumulator) {
        this.functions = functions;
        this.type = accumulator;
        this.serializer = new RowDataSerializer(accumulator);
        this.fields = OverOperator.getters(accumulator.getChildren());
    }

    /** Resets the accumulator to that of no rows. */
    void reset() throws Exception {
        functions.setAccumulators(functions.createAccumulators());
        reached = null;
        rowsSinceStored = 0;
        storedBytes = 0;
    }

    /** Sets the accumulator to that of all rows before an index, including rows that have since been dropped. */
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

    /** Records that the accumulator now includes the list's last row, so that an appended row can continue from it. */
    void reachedEndOf(Rows rows) throws IOException {
        reached = rows.get(rows.size() - 1);
    }

    /** Returns the aggregates' current values, which are valid only until the next row is accumulated. */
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

    /**
     * Compares by identity. A change replaces the entries of all later rows, so the same object proves that no earlier
     * row has changed.
     */
    @SuppressWarnings("ReferenceEquality")
    private boolean isReached(Entry entry) {
        return entry == reached;
    }

    /**
     * Deserializes the RAW fields of a stored accumulator. Flink's generated code for DISTINCT expects its map view as
     * a Java object, and does not deserialize it itself.
     */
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
