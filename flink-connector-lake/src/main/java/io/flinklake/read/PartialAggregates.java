package io.flinklake.read;

import io.flinklake.exec.Aggregate;
import io.flinklake.expr.Expr;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.prune.ColumnSummary;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/** Computes a scan's aggregates over one row group: from its statistics where they are exact, else from its vectors. */
final class PartialAggregates {
    private static final LogicalType COUNT_TYPE = new BigIntType(false);

    private final List<ColumnRef> columns;
    private final List<Summary> aggregates;

    PartialAggregates(List<ColumnRef> columns, List<Summary> aggregates) {
        this.columns = columns;
        this.aggregates = aggregates;
    }

    /** Whether the file's manifest entry alone gives the result. */
    boolean followFromManifest(FileTask file) {
        return columns.isEmpty()
                && file.mustMatch()
                && file.rowCount() >= 0
                && file.deletes().isEmpty();
    }

    List<Vector> ofRowCount(long rows) {
        return row(rows, List.of());
    }

    List<Vector> ofRowGroup(FileScan scan) {
        List<ColumnSummary> summaries = columns.stream()
                .map(column -> fromMetadata(scan, column))
                .filter(Objects::nonNull)
                .toList();
        return summaries.size() == columns.size()
                ? row(scan.selectedRows(), summaries)
                : of(Stream.iterate(scan.nextInRowGroup(), Objects::nonNull, previous -> scan.nextInRowGroup()));
    }

    List<Vector> of(Stream<Batch> batches) {
        return Aggregate.ofAll(
                aggregates.stream().map(this::asCall).toList(),
                batches.map(batch -> RowBatch.of(batch.columns(), batch.size())).iterator());
    }

    private Aggregate.Call asCall(Summary summary) {
        ColumnRef column = summary.column();
        if (column == null) {
            return Aggregate.Call.countRows(null);
        }
        Expr values = new Expr.Input(columns.indexOf(column), column.name(), column.type());
        return new Aggregate.Call(
                Aggregate.Function.valueOf(summary.kind().name()),
                values,
                null,
                summary.kind() == Summary.Kind.COUNT ? COUNT_TYPE : column.type());
    }

    private @Nullable ColumnSummary fromMetadata(FileScan scan, ColumnRef column) {
        boolean onlyCounts = aggregates.stream()
                .noneMatch(each -> column.equals(each.column()) && each.kind() != Summary.Kind.COUNT);
        long count = onlyCounts ? scan.exactCount(column) : -1;
        return count < 0 ? scan.exactSummary(column) : new ColumnSummary(count, null, null);
    }

    private List<Vector> row(long rows, List<ColumnSummary> summaries) {
        List<Vector> values = new ArrayList<>();
        for (Summary aggregate : aggregates) {
            ColumnRef column = aggregate.column();
            if (column == null) {
                values.add(LeafVector.constant(COUNT_TYPE, SortableValue.of(rows), 1));
                continue;
            }
            ColumnSummary summary = summaries.get(columns.indexOf(column));
            values.add(
                    switch (aggregate.kind()) {
                        case COUNT -> LeafVector.constant(COUNT_TYPE, SortableValue.of(summary.count()), 1);
                        case MIN -> LeafVector.constant(column.type(), summary.min(), 1);
                        case MAX -> LeafVector.constant(column.type(), summary.max(), 1);
                    });
        }
        return values;
    }
}
