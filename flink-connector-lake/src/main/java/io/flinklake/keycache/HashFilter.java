package io.flinklake.keycache;

/** A bloom filter of hashes, with both bits of a hash in one word. About 2% of the absent hashes pass it. */
final class HashFilter {
    private static final int HASHES_PER_WORD = 4;

    private final long[] words;

    HashFilter(int hashes) {
        this.words = new long[hashes / HASHES_PER_WORD + 1];
    }

    void add(int hash) {
        words[word(hash)] |= bits(hash);
    }

    boolean mightHold(int hash) {
        return (words[word(hash)] & bits(hash)) == bits(hash);
    }

    private int word(int hash) {
        return (int) (((long) hash * words.length) >>> (Integer.SIZE - 1));
    }

    private static long bits(int hash) {
        return (1L << hash) | (1L << (hash >>> 6));
    }
}
