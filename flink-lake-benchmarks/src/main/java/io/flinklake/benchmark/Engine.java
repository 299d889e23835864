package io.flinklake.benchmark;

/** A SQL session in which a suite's tables have their plain names. */
@FunctionalInterface
public interface Engine {
    Answer query(String sql);

    /** Runs a statement, and returns when its change is committed. */
    default void execute(String sql) {
        throw new UnsupportedOperationException("Cannot change a table of this engine");
    }

    /** Undoes every change. */
    default void restore() {
        throw new UnsupportedOperationException("Cannot restore a table of this engine");
    }
}
