package io.flinklake.source;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a scan emits: the rows that pass the filter, as columns and then metadata, or else partial aggregates of them.
 *
 * @param limit each reader may stop after this many rows
 */
public record ScanSpec(
        List<ColumnRef> columns, List<RowMetadata> metadata, Filter filter, long limit, List<Aggregate> aggregates)
        implements Serializable {

    public static ScanSpec all(RowType table) {
        List<ColumnRef> columns = IntStream.range(0, table.getFieldCount())
                .mapToObj(i -> ColumnRef.of(table, i))
                .toList();
        return new ScanSpec(columns, List.of(), Filter.ALL, Long.MAX_VALUE, List.of());
    }

    public ScanSpec withColumns(List<ColumnRef> replaced) {
        return new ScanSpec(replaced, metadata, filter, limit, aggregates);
    }

    public ScanSpec withMetadata(List<RowMetadata> replaced) {
        return new ScanSpec(columns, replaced, filter, limit, aggregates);
    }

    public ScanSpec and(Filter further) {
        return new ScanSpec(columns, metadata, Filter.and(List.of(filter, further)), limit, aggregates);
    }

    public ScanSpec withLimit(long replaced) {
        return new ScanSpec(columns, metadata, filter, replaced, aggregates);
    }

    /** Only the aggregates' own columns are then read. */
    public ScanSpec aggregating(List<Aggregate> wanted) {
        List<ColumnRef> read = wanted.stream()
                .map(Aggregate::column)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return new ScanSpec(read, List.of(), filter, limit, wanted);
    }
}
