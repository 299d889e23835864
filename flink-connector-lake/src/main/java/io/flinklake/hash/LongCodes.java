package io.flinklake.hash;

import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import org.jspecify.annotations.Nullable;

/** The codes of longs. They are kept in a plain array while the values lie close together, and otherwise hashed. */
final class LongCodes extends Codes {
    /** An array this long is used however few the values are. */
    private static final int SHORT_ARRAY = 1 << 16;

    private static final int LONGEST_ARRAY = 1 << 23;
    private static final int MOST_GAP = 32;

    private final LongVector values = new LongVector(16);

    /** At {@code value - base}, the value's code plus one. It is empty while {@link #slots} is in use. */
    private int[] array = {};

    private long base;
    private @Nullable Slots slots;

    /** Hashed values are looked at again when there are this many, as they may have become dense. */
    private int nextReview;

    @Override
    LeafVector values() {
        return values;
    }

    @Override
    long heapSize() {
        return values.heapSize() + (slots == null ? (long) Integer.BYTES * array.length : slots.heapSize());
    }

    @Override
    int[] of(LeafVector column, boolean adds) {
        LongVector longs = (LongVector) column;
        if (adds && (slots == null || values.size() >= nextReview)) {
            makeRoomFor(longs);
        }
        int[] codes = new int[longs.size()];
        if (slots == null) {
            fromArray(longs, adds, codes);
        } else {
            fromSlots(slots, longs, adds, codes);
        }
        return codes;
    }

    private void fromArray(LongVector column, boolean adds, int[] codes) {
        long[] keys = column.values();
        boolean[] nulls = column.nullFlags();
        int[] known = array;
        long first = base;
        for (int i = 0; i < codes.length; i++) {
            long offset = keys[i] - first;
            if (nulls != null && nulls[i]) {
                codes[i] = nullCode(adds);
            } else if (offset < 0 || offset >= known.length) {
                codes[i] = ABSENT;
            } else {
                if (adds && known[(int) offset] == 0) {
                    known[(int) offset] = append(keys[i]) + 1;
                }
                codes[i] = known[(int) offset] - 1;
            }
        }
    }

    private void fromSlots(Slots table, LongVector column, boolean adds, int[] codes) {
        long[] keys = column.values();
        table.prefetch(keys, codes.length);
        boolean[] nulls = column.nullFlags();
        for (int i = 0; i < codes.length; i++) {
            if (nulls != null && nulls[i]) {
                codes[i] = nullCode(adds);
            } else if (i > 0 && keys[i] == keys[i - 1] && nulls == null) {
                codes[i] = codes[i - 1];
            } else {
                codes[i] = search(table, keys[i], adds);
            }
        }
    }

    private int search(Slots table, long key, boolean adds) {
        long hash = Hashes.of(key);
        int at = table.first(hash);
        for (long slot = table.at(at); slot != 0; at = table.next(at), slot = table.at(at)) {
            if (Slots.mayHold(slot, hash) && values.getLong(Slots.code(slot)) == key) {
                return Slots.code(slot);
            }
        }
        if (!adds) {
            return ABSENT;
        }
        int code = append(key);
        table.put(at, hash, code);
        return code;
    }

    private int append(long key) {
        int code = values.extend(1);
        values.values()[code] = key;
        return code;
    }

    /** Makes the array span the column's values, or changes to hashing if it would be too long. */
    private void makeRoomFor(LongVector column) {
        LongRange range = LongRange.of(column);
        if (range.isEmpty() || (range.min() >= base && range.max() - base >= 0 && range.max() - base < array.length)) {
            return;
        }
        range = range.union(LongRange.of(values));
        long allowed =
                Math.min(LONGEST_ARRAY, Math.max(SHORT_ARRAY, (long) MOST_GAP * (values.size() + column.size())));
        // The array grows by half at least, so that values which keep rising are not copied for each batch.
        long length = range.isNarrowerThan(allowed) ? 2 * (range.max() - range.min() + 1) : 0;
        if (length > 0 && range.min() > Long.MIN_VALUE + length && range.max() < Long.MAX_VALUE - length) {
            base = array.length > 0 && range.min() < base ? range.min() - length / 4 : range.min();
            array = new int[(int) length];
            slots = null;
            for (int code = 0; code < values.size(); code++) {
                if (!values.isNullAt(code)) {
                    array[(int) (values.getLong(code) - base)] = code + 1;
                }
            }
        } else if (slots == null) {
            array = new int[0];
            Slots table = new Slots(values.size());
            for (int code = 0; code < values.size(); code++) {
                if (!values.isNullAt(code)) {
                    long hash = Hashes.of(values.getLong(code));
                    table.put(table.free(hash), hash, code);
                }
            }
            slots = table;
        }
        nextReview = 2 * values.size() + column.size();
    }
}
