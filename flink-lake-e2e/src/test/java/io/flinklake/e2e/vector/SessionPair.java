package io.flinklake.e2e.vector;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Sql;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Two sessions on the same tables. One runs what it can on vectors, and the other leaves it all to Flink's operators. */
record SessionPair(Sql vectors, Sql flink) {
    static final String FUSED = "VECTORIZED";

    static SessionPair batch() {
        return new SessionPair(Sql.batch(), Sql.batch().set("lake.vectorization.enabled", "false"))
                .set("parallelism.default", "1");
    }

    SessionPair set(String option, String value) {
        vectors.set(option, value);
        flink.set(option, value);
        return this;
    }

    SessionPair run(String statement) {
        vectors.run(statement);
        flink.run(statement);
        return this;
    }

    SessionPair declare(String name, String columns, Path path) {
        return run("CREATE TABLE %s (%s) WITH ('connector' = 'lake', 'path' = '%s')".formatted(name, columns, path));
    }

    /** The plan that the vectors' session runs. */
    String plan(String query) {
        String all = vectors.explain(query);
        return all.substring(
                all.indexOf("== Optimized Physical Plan =="), all.indexOf("== Optimized Execution Plan =="));
    }

    /** Checks that both sessions give the same rows, and returns them. */
    List<String> agreeOn(String query) {
        List<String> rows = vectors.rows(query);
        List<String> expected = flink.rows(query);
        // AssertJ's own comparison of lists takes quadratic time.
        OptionalInt differing = IntStream.range(0, Math.min(rows.size(), expected.size()))
                .filter(i -> !rows.get(i).equals(expected.get(i)))
                .findFirst();
        differing.ifPresent(i -> assertThat(rows.get(i)).as(query).isEqualTo(expected.get(i)));
        assertThat(rows.size()).as(query).isEqualTo(expected.size());
        return rows;
    }
}
