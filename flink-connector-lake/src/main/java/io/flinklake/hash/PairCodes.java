package io.flinklake.hash;

import io.flinklake.vector.LongVector;
import java.util.Arrays;

/** The codes of pairs of codes. A pair is packed into few bits while its second code is small, so that it needs no hash. */
final class PairCodes {
    private static final int MOST_PACKED_BITS = 12;

    private LongCodes codes = new LongCodes();
    private int secondBits;

    int size() {
        return codes.values().size();
    }

    long heapSize() {
        return codes.heapSize();
    }

    /** @param secondCount all second codes are less than this */
    int[] of(int[] first, int[] second, int secondCount, boolean adds) {
        if (secondCount > 1L << secondBits) {
            repack(Integer.SIZE - Integer.numberOfLeadingZeros(secondCount - 1));
        }
        int bits = secondBits;
        long[] pairs = new long[first.length];
        for (int i = 0; i < pairs.length; i++) {
            // If either is ABSENT the pair is negative, and so is absent too.
            pairs[i] = ((long) first[i] << bits) | second[i];
        }
        return codes.of(new LongVector(pairs, pairs.length, null), adds);
    }

    int first(int code) {
        return (int) (((LongVector) codes.values()).getLong(code) >>> secondBits);
    }

    int second(int code) {
        return (int) (((LongVector) codes.values()).getLong(code) & ((1L << secondBits) - 1));
    }

    /** Adds all pairs again in their order, which keeps their codes. */
    private void repack(int neededBits) {
        int bits = neededBits > MOST_PACKED_BITS ? Integer.SIZE : neededBits;
        long[] pairs = new long[size()];
        Arrays.setAll(pairs, code -> ((long) first(code) << bits) | second(code));
        codes = new LongCodes();
        codes.of(new LongVector(pairs, pairs.length, null), true);
        secondBits = bits;
    }
}
