package io.flinklake.write.merge;

import java.util.List;
import java.util.SortedMap;

/**
 * A table's merge options, with their columns as field ids.
 *
 * @param sequence the columns that version a whole row; empty if the order of arrival counts
 * @param functions the functions that the options name. Other columns have the default one
 */
public record MergeRules(
        MergeEngine engine,
        List<Integer> sequence,
        List<SequenceGroup> groups,
        SortedMap<Integer, AggregateFunction> functions,
        boolean ignoresDeletes) {
    /** Columns that change together, and only if the change's version is at least the stored one. */
    public record SequenceGroup(List<Integer> version, List<Integer> members) {}

    /** Whether a delete leaves a tombstone with its version. */
    public boolean remembersDeletes() {
        return engine == MergeEngine.DEDUPLICATE && !sequence.isEmpty();
    }
}
