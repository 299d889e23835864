package io.flinklake.read;

import io.flinklake.exec.Join;
import io.flinklake.exec.Stage;
import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import io.flinklake.index.IndexUse;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * An immutable description of all that has been pushed into a scan. Batch reads, streams and lookups run it with a
 * {@link SplitScanner}. Its rows hold the columns, followed by the metadata columns.
 *
 * @param condition an expression over the columns. Of the rows that pass the filter, only those for which it is TRUE go on
 * @param implied what the condition implies, for pruning only. Unlike the filter, it is no part of a stream's identity
 * @param joinKeys columns whose wanted values arrive as a runtime filter, from the other side of a join
 */
public record ScanPlan(
        List<ColumnRef> columns,
        List<RowMetadata> metadata,
        Filter filter,
        @Nullable Expr condition,
        Filter implied,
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
                ColumnRef.all(table),
                List.of(),
                Filter.all(),
                null,
                Filter.all(),
                Reduction.NONE,
                Role.QUERY,
                List.of(),
                indexes);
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
        return reduction instanceof Reduction.None && condition == null;
    }

    /** The stages that a reader runs over the scan's rows. */
    public List<Stage> stages() {
        return reduction instanceof Reduction.Stages pushed ? pushed.stages() : List.of();
    }

    /** The column that an expression over the scan's rows merely reads, perhaps as a wider integer; otherwise null. */
    public @Nullable ColumnRef columnOf(Expr value) {
        return withoutWidening(value) instanceof Expr.Input input && input.index() < columns.size()
                ? columns.get(input.index())
                : null;
    }

    public ScanPlan withCondition(@Nullable Expr replaced) {
        return new ScanPlan(columns, metadata, filter, replaced, implied, reduction, role, joinKeys, indexes);
    }

    public ScanPlan withImplied(Filter replaced) {
        return new ScanPlan(columns, metadata, filter, condition, replaced, reduction, role, joinKeys, indexes);
    }

    /** The scans of the right sides of all joins in the stages, at any depth. */
    public Stream<SideScan> sides() {
        return stages().stream()
                .flatMap(stage -> stage instanceof Join join && join.right() instanceof SideScan side
                        ? Stream.concat(Stream.of(side), side.plan().sides())
                        : Stream.empty());
    }

    /**
     * The column that an emitted field holds, provided that leaving out a row of the scan only leaves out emitted rows with
     * that row's value. Otherwise null.
     */
    public @Nullable ColumnRef columnBehind(int field) {
        int index = field;
        for (int i = stages().size() - 1; i >= 0; i--) {
            Stage stage = stages().get(i);
            if (stage instanceof Stage.Project project
                    && project.projections().size() == 1
                    && withoutWidening(project.projections().get(0).get(index)) instanceof Expr.Input input) {
                index = input.index();
            } else if (!(stage instanceof Stage.Where
                    || (stage instanceof Join join && index < join.leftTypes().size()))) {
                return null;
            }
        }
        return index < columns.size() && (reduction instanceof Reduction.None || reduction instanceof Reduction.Stages)
                ? columns.get(index)
                : null;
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
        return new ScanPlan(replaced, metadata, filter, condition, implied, reduction, role, joinKeys, indexes);
    }

    public ScanPlan withMetadata(List<RowMetadata> replaced) {
        return new ScanPlan(columns, replaced, filter, condition, implied, reduction, role, joinKeys, indexes);
    }

    /** Adds a filter to the one that the plan has. */
    public ScanPlan withFilter(Filter further) {
        return new ScanPlan(
                columns,
                metadata,
                Filter.and(List.of(filter, further)),
                condition,
                implied,
                reduction,
                role,
                joinKeys,
                indexes);
    }

    public ScanPlan withReduction(Reduction replaced) {
        return new ScanPlan(columns, metadata, filter, condition, implied, replaced, role, joinKeys, indexes);
    }

    /** Makes the scan emit partial aggregates, and read only the columns that they need. */
    public ScanPlan withSummaries(List<Summary> aggregates) {
        List<ColumnRef> read = aggregates.stream()
                .map(Summary::column)
                .filter(Objects::nonNull)
                .distinct()
                .toList();
        return withColumns(read).withMetadata(List.of()).withReduction(new Reduction.Summaries(aggregates));
    }

    public ScanPlan withRole(Role replaced) {
        return new ScanPlan(columns, metadata, filter, condition, implied, reduction, replaced, joinKeys, indexes);
    }

    public ScanPlan withJoinKeys(List<ColumnRef> keys) {
        return new ScanPlan(columns, metadata, filter, condition, implied, reduction, role, keys, indexes);
    }

    public ScanPlan withIndexes(IndexUse replaced) {
        return new ScanPlan(columns, metadata, filter, condition, implied, reduction, role, joinKeys, replaced);
    }

    private static Expr withoutWidening(Expr value) {
        return value instanceof Expr.Call call
                        && call.op() == Op.CAST
                        && call.type().is(LogicalTypeFamily.INTEGER_NUMERIC)
                        && Comparison.survivesCast(call.operands().get(0).type(), call.type())
                ? withoutWidening(call.operands().get(0))
                : value;
    }
}
