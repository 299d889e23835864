package io.flinklake.read;

import io.flinklake.exec.Aggregation;
import java.io.Serializable;
import java.util.List;

/** What a scan does to emit fewer rows than pass its filter. */
public sealed interface Reduction extends Serializable {
    Reduction NONE = new None();

    /** It emits every row. */
    record None() implements Reduction {}

    /** Each reader may stop after this many rows. */
    record RowLimit(long rows) implements Reduction {}

    /** It emits COUNT, MIN and MAX for each file or row group, from statistics where those are exact. */
    record Summaries(List<Aggregate> aggregates) implements Reduction {}

    /** Each reader groups all its rows on vectors, and emits partial results. */
    record Grouping(Aggregation aggregation) implements Reduction {}
}
