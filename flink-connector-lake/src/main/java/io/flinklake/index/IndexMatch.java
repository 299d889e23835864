package io.flinklake.index;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.scan.SnapshotScan;
import java.util.List;
import java.util.stream.Stream;

/** What one index can do for a scan, judged by its columns alone. */
record IndexMatch(SnapshotScan target, IndexDefinition index) {
    /** Whether it holds all that the scan reads and tests. */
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

    /** Whether the rows that pass lie in ranges of its first key column. */
    boolean narrows(Filter filter) {
        return KeyRanges.restricts(filter, target, index.key().get(0).fieldId());
    }

    /** The part of a filter that it can test. It passes at least the same rows. */
    Filter part(Filter filter) {
        return filter.residual(in -> holds(in.column()) ? MatchResult.MIGHT_MATCH : MatchResult.MUST_MATCH);
    }

    private boolean holds(ColumnRef column) {
        return index.fieldIds().contains(target.topFieldId(column));
    }
}
