package io.flinklake.e2e.tester;

import io.flinklake.e2e.script.Script;
import java.util.List;

/** Runs statements of one sort in each system. A result is a sorted list of rows. */
interface Harness {
    /** DuckDB's result. Throws if the statement is invalid, as one that the shrinker proposes may be. */
    List<String> expected(Engines engines, Node statement);

    /** Our result for each of the statements, which run in one job. */
    List<List<String>> actual(Engines engines, List<Node> statements, List<List<String>> expected);

    /** Throws if the statement cannot be planned over our connector. */
    void plan(Engines engines, Node statement);

    /** Flink's results without our connector. */
    List<List<String>> neutral(Engines engines, List<Node> statements);

    /** A script that does what {@link #actual} does, and states the expected results. */
    Script script(Engines engines, List<Node> statements);

    /** Whether a part of a statement can run as a statement by itself. */
    boolean accepts(Node part);
}
