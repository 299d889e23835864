package io.flinklake.read;

import io.flinklake.index.IndexUse;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * An immutable description of all that has been pushed into a scan. Batch reads, streams and lookups run it with a
 * {@link SplitScanner}. Its rows hold the columns, followed by the metadata columns.
 *
 * @param joinKeys columns whose wanted values arrive as a runtime filter, from the other side of a join
 */
public record ScanPlan(
        List<ColumnRef> columns,
        List<RowMetadata> metadata,
        Filter filter,
        Reduction reduction,
        Role role,
        List<ColumnRef> joinKeys,
        IndexUse indexes)
        implements Serializable {

    /** What the statement does with the scan's rows. */
    public enum Role {
        QUERY,
        /** The scan finds the rows that a statement may change. */
        TARGET,
        /** Each row that the scan emits is deleted, so one row can stand for a whole file: see {@link RowPositions}. */
        DELETED
    }

    /** Reads every row and column of a table. */
    public static ScanPlan all(RowType table, IndexUse indexes) {
        return new ScanPlan(
                ColumnRef.all(table), List.of(), Filter.all(), Reduction.NONE, Role.QUERY, List.of(), indexes);
    }

    /** The types of the columns and of the metadata. */
    public List<LogicalType> producedTypes() {
        return Stream.concat(
                        columns.stream().map(ColumnRef::type),
                        metadata.stream().map(each -> each.type().getLogicalType()))
                .toList();
    }

    /**
     * Whether the scan emits every row that passes the filter. Only then can a further filter or reduction be added.
     */
    public boolean emitsAllRows() {
        return reduction instanceof Reduction.None;
    }

    /** The number of rows after which a reader may stop. */
    public long limit() {
        return reduction instanceof Reduction.RowLimit limit ? limit.rows() : Long.MAX_VALUE;
    }

    /** Whether a covering index may serve the scan. It cannot if the scan needs each row's file or position. */
    public boolean mayUseCoveringIndex() {
        return metadata.isEmpty() && role == Role.QUERY;
    }

    public ScanPlan withColumns(List<ColumnRef> replaced) {
        return new ScanPlan(replaced, metadata, filter, reduction, role, joinKeys, indexes);
    }

    public ScanPlan withMetadata(List<RowMetadata> replaced) {
        return new ScanPlan(columns, replaced, filter, reduction, role, joinKeys, indexes);
    }

    /** Adds a filter to the one that the plan has. */
    public ScanPlan withFilter(Filter further) {
        return new ScanPlan(
                columns, metadata, Filter.and(List.of(filter, further)), reduction, role, joinKeys, indexes);
    }

    public ScanPlan withReduction(Reduction replaced) {
        return new ScanPlan(columns, metadata, filter, replaced, role, joinKeys, indexes);
    }

    /** Makes the scan emit partial aggregates, and read only the columns that they need. */
    public ScanPlan withSummaries(List<Aggregate> aggregates) {
        List<ColumnRef> read = aggregates.stream()
                .map(Aggregate::column)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return withColumns(read).withMetadata(List.of()).withReduction(new Reduction.Summaries(aggregates));
    }

    public ScanPlan withRole(Role replaced) {
        return new ScanPlan(columns, metadata, filter, reduction, replaced, joinKeys, indexes);
    }

    public ScanPlan withJoinKeys(List<ColumnRef> keys) {
        return new ScanPlan(columns, metadata, filter, reduction, role, keys, indexes);
    }

    public ScanPlan withIndexes(IndexUse replaced) {
        return new ScanPlan(columns, metadata, filter, reduction, role, joinKeys, replaced);
    }
}
