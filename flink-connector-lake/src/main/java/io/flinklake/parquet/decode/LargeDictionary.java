package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.nio.ByteBuffer;

/** A dictionary of byte arrays that stays off the heap. Its entries are copied out as rows refer to them. */
public final class LargeDictionary {
    private final ByteBuffer page;

    /** Where each entry's length starts, and then where the last entry ends. */
    private final int[] starts;

    private final int longest;

    public LargeDictionary(ByteBuffer page, int count) {
        FormatException.check(
                count <= page.remaining() / Integer.BYTES, "a dictionary has more entries than its bytes can hold");
        Limit.PAGE_VALUES.check(count);
        this.page = page;
        this.starts = new int[count + 1];
        LongValues entries = new LongValues(page, null, null);
        int most = 0;
        for (int i = 1; i <= count; i++) {
            most = Math.max(most, entries.nextStored().remaining());
            starts[i] = entries.position();
        }
        this.longest = most;
    }

    /** Decodes a page's values, given the decoder of its dictionary ids. */
    public ValueDecoder values(ValueDecoder ids) {
        return new ValueDecoder() {
            @Override
            public void read(LeafVector out, int count) {
                LongVector read = new LongVector(count);
                ids.read(read, count);
                for (int i = 0; i < count; i++) {
                    int id = read.getInt(i);
                    FormatException.check(
                            id >= 0 && id < starts.length - 1, "a page refers to no entry of its dictionary");
                    int start = starts[id] + Integer.BYTES;
                    LongValues.append(page.slice(start, starts[id + 1] - start), (BytesVector) out);
                }
            }

            @Override
            public void skip(int count) {
                ids.skip(count);
            }

            @Override
            public boolean isCheapPerValue() {
                return false;
            }

            @Override
            public int valuesPerStep() {
                return LongValues.valuesPerStep(longest);
            }
        };
    }
}
