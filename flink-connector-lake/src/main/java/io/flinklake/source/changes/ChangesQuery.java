package io.flinklake.source.changes;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.IgnoredRemovals;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a read of {@code $changes} wants of a table.
 *
 * @param scan a scan of all its columns
 * @param key the columns by which a removed and an added row are paired into an update; empty for none
 * @param filter the changes that fail it may be left out
 */
public record ChangesQuery(SnapshotScan scan, List<ColumnRef> key, Filter filter) implements Serializable {
    List<ColumnRef> columns() {
        return ColumnRef.all((RowType) scan.table().type());
    }

    /**
     * The part of the filter that may be applied before rows are paired. A test of another column than the key's could remove one
     * row of an update, and the other would then look like an insert or a delete.
     */
    Filter filterBeforePairing() {
        List<Filter> parts = filter instanceof Filter.And ? filter.parts() : List.of(filter);
        return key.isEmpty()
                ? filter
                : Filter.and(parts.stream()
                        .filter(part -> part.leaves().allMatch(test -> key.contains(test.column())))
                        .toList());
    }

    ChangeFeed newFeed() {
        return new ChangeFeed(new ChangeFeed.Subscription(
                scan,
                columns(),
                filterBeforePairing(),
                !key.isEmpty(),
                false,
                null,
                new IgnoredRemovals(false, false),
                new ChangeFeed.Times(null, null)));
    }
}
