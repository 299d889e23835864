package io.flinklake.read;

import io.flinklake.index.IndexUse;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.vector.Vector;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * What a scan emits: the rows that pass the filter, as columns and then metadata, or else partial aggregates of them.
 *
 * @param limit each reader may stop after this many rows
 * @param joinKeys columns whose wanted values arrive once the job runs, from the other side of a join
 */
public record ScanSpec(
        List<ColumnRef> columns,
        List<RowMetadata> metadata,
        Filter filter,
        long limit,
        List<Aggregate> aggregates,
        Role role,
        List<ColumnRef> joinKeys,
        IndexUse indexes)
        implements Serializable {

    public enum Role {
        QUERY,
        /** It finds the rows that a statement may change. */
        TARGET,
        /**
         * Each row that it emits is deleted. So for a file whose rows all pass, it emits one row and reads nothing;
         * that row's position is the file's row count, negated.
         */
        DELETED
    }

    /** A scan that uses no index. */
    public ScanSpec(
            List<ColumnRef> columns,
            List<RowMetadata> metadata,
            Filter filter,
            long limit,
            List<Aggregate> aggregates,
            Role role,
            List<ColumnRef> joinKeys) {
        this(columns, metadata, filter, limit, aggregates, role, joinKeys, IndexUse.NONE);
    }

    public static ScanSpec all(RowType table) {
        return new ScanSpec(
                ColumnRef.all(table), List.of(), Filter.all(), Long.MAX_VALUE, List.of(), Role.QUERY, List.of());
    }

    /** A batch's columns, and then the metadata of its rows. */
    public List<Vector> vectorsOf(Batch batch, FileTask file) {
        List<Vector> vectors = new ArrayList<>(batch.columns());
        metadata.forEach(each -> vectors.add(each.of(file, batch.positions())));
        return vectors;
    }

    /** The types of the columns and of the metadata. */
    public List<LogicalType> producedTypes() {
        return Stream.concat(
                        columns.stream().map(ColumnRef::type),
                        metadata.stream().map(each -> each.type().getLogicalType()))
                .toList();
    }

    public ScanSpec withColumns(List<ColumnRef> replaced) {
        return new ScanSpec(replaced, metadata, filter, limit, aggregates, role, joinKeys, indexes);
    }

    public ScanSpec withMetadata(List<RowMetadata> replaced) {
        return new ScanSpec(columns, replaced, filter, limit, aggregates, role, joinKeys, indexes);
    }

    public ScanSpec withFilter(Filter further) {
        return new ScanSpec(
                columns, metadata, Filter.and(List.of(filter, further)), limit, aggregates, role, joinKeys, indexes);
    }

    public ScanSpec withLimit(long replaced) {
        return new ScanSpec(columns, metadata, filter, replaced, aggregates, role, joinKeys, indexes);
    }

    public ScanSpec withIndexes(IndexUse replaced) {
        return new ScanSpec(columns, metadata, filter, limit, aggregates, role, joinKeys, replaced);
    }

    /** A covering index does not tell where a row lies. */
    public boolean mayUseCoveringIndex() {
        return metadata.isEmpty() && role == Role.QUERY;
    }

    public ScanSpec withRole(Role replaced) {
        return new ScanSpec(columns, metadata, filter, limit, aggregates, replaced, joinKeys, indexes);
    }

    public ScanSpec withJoinKeys(List<ColumnRef> keys) {
        return new ScanSpec(columns, metadata, filter, limit, aggregates, role, keys, indexes);
    }

    /** Only the aggregates' own columns are then read. */
    public ScanSpec withAggregation(List<Aggregate> wanted) {
        List<ColumnRef> read = wanted.stream()
                .map(Aggregate::column)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return new ScanSpec(read, List.of(), filter, limit, wanted, role, joinKeys, indexes);
    }
}
