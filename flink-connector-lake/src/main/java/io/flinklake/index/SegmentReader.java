package io.flinklake.index;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.ScanEstimate;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LongVector;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Reads an open segment with the same declared types as the table's data files, so that the scan's filter and columns
 * apply unchanged.
 */
final class SegmentReader implements AutoCloseable {
    private final ParquetFile file;
    private final Field table;
    private final Set<Integer> stored;
    private final List<ColumnRef> place;
    private final ValueMatcherCache matchers;

    SegmentReader(SnapshotScan target, SegmentFile segment, ScanCounts counts, ValueMatcherCache matchers) {
        List<Field> fields = new ArrayList<>(target.table().children());
        int first = fields.size();
        fields.add(new Field(
                SegmentLayout.FILE.name(),
                new IntType(false),
                SegmentLayout.FILE.fieldId(),
                List.of(),
                null,
                List.of()));
        fields.add(new Field(
                SegmentLayout.POSITION.name(),
                new BigIntType(false),
                SegmentLayout.POSITION.fieldId(),
                List.of(),
                null,
                List.of()));
        RowType type = RowType.of(false, fields.stream().map(Field::type).toArray(LogicalType[]::new));
        this.table = new Field(target.table().name(), type, target.table().id(), List.of(), null, fields);
        this.place = List.of(ColumnRef.of(type, first), ColumnRef.of(type, first + 1));
        this.matchers = matchers;
        this.file = segment.open(target.location().io(), counts);
        this.stored = file.fieldIds();
    }

    /** Returns a filter for the entries whose file ordinal lies between {@code first} and {@code last}, inclusive. */
    Filter ofFiles(int first, int last) {
        return Filter.in(place.get(0), ValueSet.between(SortableValue.of(first), SortableValue.of(last)));
    }

    /**
     * Scans the entries. Each batch ends in two extra columns, which {@link #ordinals} and {@link #positions} return.
     */
    FileScan scan(List<ColumnRef> columns, Filter filter, RowScope scope) {
        checkHolds(columns, filter);
        return file.scan(table, Stream.concat(columns.stream(), place.stream()).toList(), filter, scope, matchers);
    }

    /**
     * Throws if the segment lacks a field that the scan needs. A field that is missing from a data file has its
     * default, but one that is missing from a segment is simply unknown. That happens when a struct's field was added
     * or dropped, or when a job is restored with a query for other columns.
     */
    SegmentReader checkHolds(List<ColumnRef> columns, Filter filter) {
        Stream.concat(columns.stream(), filter.leaves().map(Filter.In::column))
                .forEach(column -> checkHolds(table.at(column.path())));
        return this;
    }

    private void checkHolds(Field field) {
        if (!stored.contains(field.id())) {
            throw new MissingFieldException(field.name());
        }
        field.children().forEach(this::checkHolds);
    }

    static LongVector ordinals(Batch entries) {
        return (LongVector) entries.columns().get(entries.columns().size() - 2);
    }

    static LongVector positions(Batch entries) {
        return (LongVector) entries.columns().get(entries.columns().size() - 1);
    }

    /** Estimates a scan of the segment. If the estimate has zero candidates, it is certain that no entry matches. */
    ScanEstimate estimate(List<ColumnRef> columns, Filter filter) {
        checkHolds(columns, filter);
        return file.estimate(table, columns, filter, Integer.MAX_VALUE);
    }

    /** Counts the matching entries, reading only the pages that cannot be decided from their bounds. */
    long count(Filter filter) {
        long count = 0;
        try (FileScan scan = file.scan(table, List.of(), filter, RowScope.WHOLE_FILE, matchers)) {
            while (scan.nextRowGroup()) {
                count += scan.selectedRows();
            }
        }
        return count;
    }

    List<ZoneMap> rowGroups(List<ColumnRef> columns) {
        return file.zoneMaps(table, columns);
    }

    @Override
    public void close() {
        file.close();
    }
}
