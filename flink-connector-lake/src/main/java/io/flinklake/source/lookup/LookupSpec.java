package io.flinklake.source.lookup;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * What a lookup join reads.
 *
 * @param keys the positions of the key's fields among the scan's columns
 * @param refreshInterval how stale its view of the table may become; null to stay on the snapshot that was planned
 * @param cacheBytes the local disk space for each subtask's key cache
 */
public record LookupSpec(
        ScanTarget target,
        ScanPlan scan,
        List<Integer> keys,
        @Nullable Duration refreshInterval,
        long cacheBytes) implements Serializable {
    List<ColumnRef> keyColumns() {
        return keys.stream().map(scan.columns()::get).toList();
    }

    /** A serializer of the rows that the lookup returns. */
    RowDataSerializer newSerializer() {
        return new RowDataSerializer(scan.producedTypes().toArray(LogicalType[]::new));
    }

    /** The columns that the scan's filter or the key tests. */
    List<ColumnRef> testedColumns() {
        return Stream.concat(keyColumns().stream(), scan.filter().leaves().map(Filter.In::column))
                .distinct()
                .toList();
    }
}
