package io.flinklake.read;

import io.flinklake.exec.Stage;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;

/** What a scan does with the rows that pass its filter. */
public sealed interface Reduction extends Serializable {
    Reduction NONE = new None();

    /** The scan emits every row. */
    record None() implements Reduction {}

    /** Each reader may stop after this many rows. */
    record RowLimit(long rows) implements Reduction {}

    /** The scan emits COUNT, MIN and MAX for each file or row group, from statistics where those are exact. */
    record Summaries(List<Summary> aggregates) implements Reduction {}

    /**
     * Each reader runs its rows through some stages, on vectors.
     *
     * @param types those of the columns that the last stage emits
     * @param needsAllRows whether the result is right only if one reader gets all splits
     * @param mayHoldManyGroups whether an aggregate may outgrow the heap, so that the reader should get managed memory
     */
    record Stages(List<Stage> stages, List<LogicalType> types, boolean needsAllRows, boolean mayHoldManyGroups)
            implements Reduction {}
}
