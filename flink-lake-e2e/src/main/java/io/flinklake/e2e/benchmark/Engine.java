package io.flinklake.e2e.benchmark;

/** A SQL session in which a suite's tables have their plain names. */
@FunctionalInterface
interface Engine {
    Answer query(String sql);
}
