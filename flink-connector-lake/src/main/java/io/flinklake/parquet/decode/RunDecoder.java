package io.flinklake.parquet.decode;

import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import org.jspecify.annotations.Nullable;

/** Decodes values in the RLE/bit-packing hybrid encoding: dictionary ids and RLE booleans. */
final class RunDecoder implements ValueDecoder {
    private static final int STEP = 1024;

    private final HybridDecoder numbers;
    private final @Nullable LeafVector dictionary;
    private final Scratch scratch;

    /** Without a dictionary, the numbers themselves are the values. */
    RunDecoder(HybridDecoder numbers, @Nullable LeafVector dictionary, Scratch scratch) {
        this.numbers = numbers;
        this.dictionary = dictionary;
        this.scratch = scratch;
    }

    @Override
    public void read(LeafVector out, int count) {
        int[] ids = scratch.ints(STEP);
        for (int rest = count; rest > 0; rest -= STEP) {
            int step = Math.min(rest, STEP);
            numbers.read(ids, step);
            if (dictionary != null) {
                out.appendAll(dictionary, ids, step);
            } else {
                int at = out.extend(step);
                long[] values = ((LongVector) out).values();
                for (int i = 0; i < step; i++) {
                    values[at + i] = ids[i];
                }
            }
        }
    }

    @Override
    public void skip(int count) {
        numbers.skip(count);
    }
}
