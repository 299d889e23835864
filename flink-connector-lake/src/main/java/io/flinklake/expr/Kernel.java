package io.flinklake.expr;

import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;

/** A compiled expression. It may keep state between calls, so it serves one thread. */
@FunctionalInterface
public interface Kernel {
    /** The most bytes of strings that a function may return for several rows. */
    int MOST_BYTES = 8 << 20;

    /**
     * The value for each row. The result must not be changed.
     *
     * @throws BytesVector.Full if the expression {@link Expr#makesStrings makes strings}, and needs fewer rows at once
     */
    Vector apply(RowBatch rows);

    /** The value of an expression whose type is primitive. */
    default LeafVector leaf(RowBatch rows) {
        return (LeafVector) apply(rows);
    }

    /** The value of an expression whose sortable form is a long. */
    default LongVector longs(RowBatch rows) {
        return (LongVector) apply(rows);
    }
}
