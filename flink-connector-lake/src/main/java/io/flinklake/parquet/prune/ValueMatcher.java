package io.flinklake.parquet.prune;

import io.flinklake.predicate.Filter;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.Vector;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Tests whole vectors against one {@link Filter.In}. */
public final class ValueMatcher {
    private static final int MAX_HASHED_VALUES = 1 << 19;

    private final boolean matchesNull;
    private final boolean startsInside;
    private final long[] longCuts;
    private final byte[][] byteCuts;

    /** A one-hash bloom filter for a long IN list. It rejects most rows before the binary search. */
    private final long @Nullable [] hashes;

    private final int hashBits;

    public ValueMatcher(Filter.In test) {
        List<SortableValue> cuts = test.values().cuts();
        boolean isBytes = SortableValues.areBytes(test.column().type());
        matchesNull = test.matchesNull();
        startsInside = test.values().startsInside();
        longCuts = isBytes
                ? new long[0]
                : cuts.stream().mapToLong(SortableValue::asLong).toArray();
        byteCuts = isBytes ? cuts.stream().map(SortableValue::asBytes).toArray(byte[][]::new) : new byte[0][];
        boolean isList = isBytes ? cuts.size() > 16 : cuts.size() > 2;
        List<SortableValue> points = isList ? test.values().points(Math.min(MAX_HASHED_VALUES, 4 * cuts.size())) : null;
        hashBits = points == null ? 1 : Math.max(12, Integer.SIZE - Integer.numberOfLeadingZeros(points.size()) + 4);
        hashes = points == null ? null : new long[1 << (hashBits - 6)];
        if (points != null && hashes != null) {
            CRC32C checksum = new CRC32C();
            for (SortableValue point : points) {
                int hash = isBytes ? hash(checksum, point.asBytes(), 0, point.asBytes().length) : hash(point.asLong());
                hashes[hash >>> 6] |= 1L << hash;
            }
        }
    }

    /** Sets {@code matches[i]} for each entry. */
    public void test(LeafVector keys, boolean[] matches) {
        if (keys instanceof LongVector longs) {
            testLongs(longs.values(), keys.size(), matches);
        } else {
            testBytes((BytesVector) keys, matches);
        }
        testNulls(keys, matches);
    }

    /** Sets {@code matches[i]} for each dictionary id, from the precomputed result for that dictionary entry. */
    void testIds(LongVector ids, boolean[] dictionaryMatches, boolean[] matches) {
        long[] values = ids.values();
        if (dictionaryMatches.length > 0) {
            for (int i = 0, size = ids.size(); i < size; i++) {
                matches[i] = dictionaryMatches[(int) values[i]];
            }
        }
        testNulls(ids, matches);
    }

    private void testNulls(Vector keys, boolean[] matches) {
        if (keys.mayHoldNull()) {
            for (int i = 0; i < keys.size(); i++) {
                matches[i] = keys.isNullAt(i) ? matchesNull : matches[i];
            }
        }
    }

    private void testLongs(long[] values, int size, boolean[] matches) {
        boolean outside = startsInside;
        if (longCuts.length == 0) {
            Arrays.fill(matches, 0, size, outside);
        } else if (longCuts.length <= 2) {
            long first = longCuts[0];
            long last = longCuts.length == 2 ? longCuts[1] - 1 : Long.MAX_VALUE;
            // One unsigned comparison tests both ends.
            long width = last - first + Long.MIN_VALUE;
            long shift = Long.MIN_VALUE - first;
            for (int i = 0; i < size; i++) {
                matches[i] = (values[i] + shift <= width) != outside;
            }
        } else {
            for (int i = 0; i < size; i++) {
                int hash = hash(values[i]);
                matches[i] = (hashes == null || (hashes[hash >>> 6] & (1L << hash)) != 0) && search(values[i]);
            }
        }
    }

    private boolean search(long value) {
        int found = Arrays.binarySearch(longCuts, value);
        return isInside(found >= 0 ? found + 1 : -found - 1);
    }

    private void testBytes(BytesVector keys, boolean[] matches) {
        byte[] data = keys.data();
        CRC32C checksum = new CRC32C();
        for (int i = 0; i < keys.size(); i++) {
            int start = keys.start(i);
            if (hashes != null) {
                int hash = hash(checksum, data, start, keys.length(i));
                if ((hashes[hash >>> 6] & (1L << hash)) == 0) {
                    matches[i] = false;
                    continue;
                }
            }
            int end = start + keys.length(i);
            int low = 0;
            int high = byteCuts.length;
            while (low < high) {
                int middle = (low + high) >>> 1;
                byte[] cut = byteCuts[middle];
                if (Arrays.compareUnsigned(cut, 0, cut.length, data, start, end) <= 0) {
                    low = middle + 1;
                } else {
                    high = middle;
                }
            }
            matches[i] = isInside(low);
        }
    }

    private boolean isInside(int cutsPassed) {
        return startsInside == ((cutsPassed & 1) == 0);
    }

    /** CRC32C is the quickest hash of a byte range in the JDK, as processors have an instruction for it. */
    private int hash(CRC32C checksum, byte[] data, int start, int length) {
        checksum.reset();
        checksum.update(data, start, length);
        return hash(checksum.getValue());
    }

    private int hash(long value) {
        return (int) ((value * 0x9E3779B97F4A7C15L) >>> (Long.SIZE - hashBits));
    }
}
