package io.flinklake.index;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.scan.SnapshotScan;
import java.util.List;
import java.util.stream.Stream;

/** What one index can do for a scan, judged by its columns alone. */
record IndexMatch(SnapshotScan target, IndexDefinition index) {
    /** Whether the index holds every column that the scan reads or filters on. */
    boolean covers(List<ColumnRef> columns, Filter filter) {
        return missing(columns, filter).isEmpty();
    }

    List<String> missing(List<ColumnRef> columns, Filter filter) {
        return Stream.concat(columns.stream(), filter.leaves().map(Filter.In::column))
                .filter(column -> !holds(column))
                .map(ColumnRef::name)
                .distinct()
                .toList();
    }

    /** Whether the filter restricts the index's first key column to ranges of values. */
    boolean narrows(Filter filter) {
        return KeyRanges.restricts(filter, target, index.key().get(0).fieldId());
    }

    /** The part of a filter that the index can evaluate. It passes at least the rows that the whole filter passes. */
    Filter part(Filter filter) {
        return filter.residual(in -> holds(in.column()) ? MatchResult.MIGHT_MATCH : MatchResult.MUST_MATCH);
    }

    private boolean holds(ColumnRef column) {
        return index.fieldIds().contains(target.topFieldId(column));
    }
}
