package io.flinklake.e2e.benchmark;

/** One piece of timed work. It runs many times, and must give the same answer on every engine. */
interface Case {
    String name();

    Answer run(Engine engine);

    /** A query in the SQL that Flink and DuckDB share. */
    record Query(String name, String sql) implements Case {
        @Override
        public Answer run(Engine engine) {
            return engine.query(sql);
        }
    }
}
