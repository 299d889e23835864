package io.flinklake.exec;

import io.flinklake.vector.RowBatch;

/** A running step. It is given rows, and passes its own on to the next operator. */
@FunctionalInterface
public interface Operator {
    /** Takes one or more rows. */
    void push(RowBatch rows);

    /** Called after the last rows, for those that the operator has held back. */
    default void finish() {}
}
