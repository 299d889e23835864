package io.flinklake.read;

import io.flinklake.exec.Aggregation;
import java.io.Serializable;
import java.util.List;

/** The limit or aggregation that a scan applies to the rows that pass its filter. */
public sealed interface Reduction extends Serializable {
    Reduction NONE = new None();

    /** The scan emits every row. */
    record None() implements Reduction {}

    /** Each reader may stop after this many rows. */
    record RowLimit(long rows) implements Reduction {}

    /** The scan emits COUNT, MIN and MAX for each file or row group, from statistics where those are exact. */
    record Summaries(List<Aggregate> aggregates) implements Reduction {}

    /** Each reader groups all its rows on vectors, and emits partial results. */
    record Grouping(Aggregation aggregation) implements Reduction {}
}
