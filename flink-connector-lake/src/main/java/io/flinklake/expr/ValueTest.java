package io.flinklake.expr;

import io.flinklake.hash.EntryCache;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.util.function.BiConsumer;

/** Applies a test that cannot fail to a vector. It tests each entry of a dictionary only once. */
public final class ValueTest {
    private static final int FAILS = 2;
    private static final int PASSES = 3;

    private final BiConsumer<LeafVector, boolean[]> test;
    private final EntryCache cache = new EntryCache();

    /** @param test sets one flag for each entry. Those of NULLs are ignored */
    public ValueTest(BiConsumer<LeafVector, boolean[]> test) {
        this.test = test;
    }

    /** TRUE or FALSE for each value, and NULL for NULL. */
    public LongVector apply(LeafVector values) {
        long[] out = new long[values.size()];
        int[] known = values instanceof BytesVector strings ? cache.of(strings) : null;
        if (known == null) {
            boolean[] passes = new boolean[out.length];
            test.accept(values, passes);
            for (int i = 0; i < out.length; i++) {
                out[i] = passes[i] ? 1 : 0;
            }
        } else {
            int[] ids = ((BytesVector) values).ids();
            learn(values, ids, known);
            for (int i = 0; i < out.length; i++) {
                out[i] = values.isNullAt(i) ? 0 : known[ids[i]] & 1;
            }
        }
        return new LongVector(out, out.length, values.nullFlags());
    }

    private void learn(LeafVector values, int[] ids, int[] known) {
        int[] unknown = null;
        int count = 0;
        for (int i = 0; i < values.size(); i++) {
            if (!values.isNullAt(i) && known[ids[i]] == 0) {
                unknown = unknown == null ? new int[values.size()] : unknown;
                unknown[count++] = i;
                known[ids[i]] = FAILS;
            }
        }
        if (unknown != null) {
            boolean[] passes = new boolean[count];
            test.accept(values.take(unknown, count), passes);
            for (int i = 0; i < count; i++) {
                known[ids[unknown[i]]] = passes[i] ? PASSES : FAILS;
            }
        }
    }
}
