package io.flinklake.expr;

import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;

/** A compiled expression. It may keep state between calls, so it serves one thread. */
@FunctionalInterface
public interface Kernel {
    /** The value for each row. The result must not be changed. */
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
