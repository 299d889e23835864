package io.flinklake.hash;

import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;

/** The codes of byte strings. An entry of a dictionary is hashed only once. */
final class BytesCodes extends Codes {
    /** Added to a code in the cache, where 0 means unknown. */
    private static final int CACHED = 2;

    private final BytesVector values = new BytesVector(16);
    private final Slots slots = new Slots(0);
    private final EntryCache cache = new EntryCache();
    private boolean added;

    @Override
    LeafVector values() {
        return values;
    }

    @Override
    long heapSize() {
        return values.heapSize() + slots.heapSize();
    }

    @Override
    int[] of(LeafVector column, boolean adds) {
        if (adds != added) {
            // A value that was absent may be added now.
            cache.clear();
            added = adds;
        }
        BytesVector strings = (BytesVector) column;
        boolean[] nulls = strings.nullFlags();
        int[] known = cache.of(strings);
        int[] ids = strings.ids();
        int[] codes = new int[strings.size()];
        if (known != null && nulls == null && areAllKnown(known, ids, codes)) {
            return codes;
        }
        for (int i = 0; i < codes.length; i++) {
            if (nulls != null && nulls[i]) {
                codes[i] = nullCode(adds);
            } else if (known == null) {
                codes[i] = search(strings, i, adds);
            } else {
                if (known[ids[i]] == 0) {
                    known[ids[i]] = search(strings, i, adds) + CACHED;
                }
                codes[i] = known[ids[i]] - CACHED;
            }
        }
        return codes;
    }

    /** Fills in the cached codes, in a loop without branches. */
    private static boolean areAllKnown(int[] known, int[] ids, int[] codes) {
        int signs = 0;
        for (int i = 0; i < codes.length; i++) {
            int cached = known[ids[i]];
            signs |= cached - 1;
            codes[i] = cached - CACHED;
        }
        return signs >= 0;
    }

    private int search(BytesVector strings, int i, boolean adds) {
        long hash = Hashes.of(strings, i);
        int at = slots.first(hash);
        for (long slot = slots.at(at); slot != 0; at = slots.next(at), slot = slots.at(at)) {
            if (Slots.mayHold(slot, hash) && values.compare(Slots.code(slot), strings, i) == 0) {
                return Slots.code(slot);
            }
        }
        if (!adds) {
            return ABSENT;
        }
        values.append(strings.data(), strings.start(i), strings.length(i));
        slots.put(at, hash, values.size() - 1);
        return values.size() - 1;
    }
}
