package io.flinklake.benchmark;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;

/** One piece of timed work. It runs many times, and each outcome must equal that of the reference engine. */
public interface Case {
    String name();

    default boolean suits(Contender contender) {
        return true;
    }

    /** Whether the time of an empty job is subtracted from this case's times in the report. */
    default boolean isNet() {
        return true;
    }

    /** Prepares the engine for a run, outside the timing. */
    default void prepare(Contender contender, Engine engine) {}

    Answer run(Contender contender, Engine engine);

    /** Returns the result to check after a run that gave this answer. It is computed outside the timing. */
    default Answer outcome(Engine engine, Answer answer) {
        return answer;
    }

    /** The outcome that each contender must have. */
    default Map<Contender, Answer> expected(List<Contender> contenders, Engine reference) {
        prepare(Contender.DUCKDB, reference);
        Answer outcome = outcome(reference, run(Contender.DUCKDB, reference));
        return contenders.stream().collect(toMap(contender -> contender, any -> outcome));
    }

    /** A query whose time is reported in full, without subtracting an empty job. */
    record Gross(Query query) implements Case {
        public static final Case EMPTY_JOB = new Gross(new Query("empty-job", "SELECT 1"));

        @Override
        public String name() {
            return query.name();
        }

        @Override
        public boolean isNet() {
            return false;
        }

        @Override
        public Answer run(Contender contender, Engine engine) {
            return query.run(contender, engine);
        }
    }

    /** A query in the SQL that Flink and DuckDB share. */
    record Query(String name, String sql) implements Case {
        @Override
        public Answer run(Contender contender, Engine engine) {
            return engine.query(sql);
        }
    }
}
