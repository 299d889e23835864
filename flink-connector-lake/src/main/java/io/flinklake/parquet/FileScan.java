package io.flinklake.parquet;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.column.BatchReader;
import io.flinklake.parquet.column.Chunks;
import io.flinklake.parquet.column.ColumnBinder;
import io.flinklake.parquet.column.ColumnPlan;
import io.flinklake.parquet.column.RowSelection;
import io.flinklake.parquet.column.ScanContext;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.prune.ChunkStatistics;
import io.flinklake.parquet.prune.ColumnSummary;
import io.flinklake.parquet.prune.ExtremePages;
import io.flinklake.parquet.prune.RowGroupFilter;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** One pass over the rows of a file that are in scope and pass a filter, row group by row group. */
public final class FileScan implements AutoCloseable {
    private final ScanContext context;
    private final Footer footer;
    private final ColumnBinder binder;
    private final Filter filter;
    private final RowScope scope;
    private final Iterator<Footer.RowGroup> groups;
    private final ValueMatcherCache matchers;
    private List<ColumnRef> columns;
    private @Nullable Chunks chunks;
    private RowSelection selection = RowSelection.none(0);
    private @Nullable BatchReader reader;

    FileScan(
            ScanContext context,
            Footer footer,
            ColumnBinder binder,
            List<ColumnRef> columns,
            Filter filter,
            RowScope scope,
            ValueMatcherCache matchers) {
        this.matchers = matchers;
        matchers.keepOnlyThoseOf(filter);
        this.context = context;
        this.footer = footer;
        this.binder = binder;
        this.columns = columns;
        this.filter = filter;
        this.scope = scope;
        this.groups = footer.rowGroups().iterator();
        // Bind every column now, so that a type mismatch fails the scan even if no row is read.
        columns.forEach(binder::plan);
        filter.leaves().forEach(in -> binder.plan(in.column()));
    }

    /** The next batch, or null at the end. */
    public @Nullable Batch next() {
        Batch batch = nextInRowGroup();
        while (batch == null && nextRowGroup()) {
            batch = nextInRowGroup();
        }
        return batch;
    }

    /** Reads the rest of the scan, closes it, and returns the positions of its rows. */
    public RoaringBitmap drainPositions() {
        RoaringBitmap positions = new RoaringBitmap();
        try (FileScan scan = this) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                for (int row = 0; row < batch.size(); row++) {
                    positions.add(Math.toIntExact(batch.position(row)));
                }
            }
        }
        return positions;
    }

    /** Moves to the next row group that has a selected row. Only its filter columns are read at this point. */
    public boolean nextRowGroup() {
        return nextRowGroup(Filter.all(), List.of(), columns);
    }

    /**
     * Moves to the next row group, for a caller that narrows its selection further with {@link #read} and {@link #select}.
     *
     * @param hint rows that fail it are left out where metadata alone shows that
     * @param tested the columns that the caller expects to read for that, once for each pass
     * @param emitted the columns of the batches from now on
     */
    public boolean nextRowGroup(Filter hint, List<ColumnRef> tested, List<ColumnRef> emitted) {
        columns = emitted;
        leaveRowGroup();
        try {
            while (chunks == null && groups.hasNext()) {
                enter(groups.next(), hint, tested);
            }
        } catch (RuntimeException e) {
            throw ParquetException.of(context.file.name(), null, e);
        }
        return chunks != null;
    }

    /** The rows of the current row group that its batches will hold. */
    public RowSelection selection() {
        return selection;
    }

    /** Narrows the selection, before the row group's first batch is asked for. */
    public void select(RowSelection rows) {
        selection = selection.and(rows);
    }

    /** Passes over some columns of some rows of the current row group, until the visitor returns false. */
    public void read(List<ColumnRef> tested, RowSelection rows, Predicate<Batch> visitor) {
        BatchReader pass =
                rows.isEmpty() ? null : naming(() -> new BatchReader(requireNonNull(chunks), binder, tested, rows));
        for (boolean goesOn = true; pass != null && goesOn; ) {
            Optional<Batch> batch = naming(() -> Optional.ofNullable(pass.next()));
            goesOn = batch.isPresent() && visitor.test(batch.get());
        }
    }

    /** Those of the rows that metadata does not show to fail a filter. */
    public RowSelection mightMatch(Filter hint, RowSelection rows) {
        return naming(() -> new RowGroupFilter(requireNonNull(chunks), binder, matchers::of).mightMatch(hint, rows));
    }

    /** The selected rows in the pages with a column's greatest or least values: see {@link ExtremePages}. */
    public RowSelection extremePages(ColumnRef column, boolean greatest, int wanted) {
        return binder.plan(column) instanceof ColumnPlan.Primitive stored
                ? naming(() -> ExtremePages.of(
                        requireNonNull(chunks).of(stored.leaf()), stored.leaf(), greatest, selection, wanted))
                : selection;
    }

    /** How many rows the current row group yields in all. */
    public int selectedRows() {
        return selection.count();
    }

    /** The file position of the first row after the current row group. */
    public long endOfRowGroup() {
        return requireNonNull(chunks).firstRow() + selection.size();
    }

    /**
     * A column's COUNT, MIN and MAX over the current row group's selected rows, or null if metadata does not give them
     * exactly. Statistics are used for this only in files that we wrote.
     */
    public @Nullable ColumnSummary exactSummary(ColumnRef column) {
        ColumnPlan plan = binder.plan(column);
        ColumnSummary summary = null;
        if (plan instanceof ColumnPlan.Constant constant && constant.parent() == null) {
            SortableValue value = constant.value();
            summary = new ColumnSummary(value == null ? 0 : selection.count(), value, value);
        } else if (plan instanceof ColumnPlan.Primitive stored && selection.isAll() && footer.isOwn()) {
            summary = ChunkStatistics.summary(requireNonNull(chunks).of(stored.leaf()), stored.leaf());
        }
        return summary;
    }

    /** The number of non-NULL values among the current row group's selected rows; negative unless metadata gives it. */
    public long exactCount(ColumnRef column) {
        return binder.plan(column) instanceof ColumnPlan.Primitive stored && selection.isAll()
                ? ChunkStatistics.valueCount(requireNonNull(chunks).of(stored.leaf()), stored.leaf())
                : -1;
    }

    /** The next batch of the current row group, or null at its end. */
    public @Nullable Batch nextInRowGroup() {
        if (chunks == null || selection.isEmpty()) {
            return null;
        }
        try {
            if (reader == null) {
                reader = new BatchReader(chunks, binder, columns, selection);
            }
            return reader.next();
        } catch (RuntimeException e) {
            throw ParquetException.of(context.file.name(), null, e);
        }
    }

    @Override
    public void close() {
        leaveRowGroup();
        context.close();
    }

    private <T> T naming(Supplier<T> step) {
        return ParquetException.naming(context.file.name(), null, step);
    }

    private void enter(Footer.RowGroup group, Filter hint, List<ColumnRef> tested) {
        if (!scope.split().equals(ByteRange.WHOLE_FILE) && !scope.split().contains(footer.start(group))) {
            return;
        }
        context.startRowGroup();
        Chunks entered = new Chunks(context, footer, group);
        chunks = entered;
        RowGroupFilter tests = new RowGroupFilter(entered, binder, matchers::of);
        Filter left = scope.mayInclude(group) ? tests.afterStatistics(filter) : Filter.none();
        if (!left.equals(Filter.none())) {
            Stream.concat(left.leaves().map(Filter.In::column), tested.stream())
                    .flatMap(column -> binder.plan(column).leaves())
                    .forEach(leaf -> entered.of(leaf).expectPass());
            columns.stream()
                    .flatMap(column -> binder.plan(column).leaves().distinct())
                    .forEach(entered::expectPassIfOpen);
            selection = hint.equals(Filter.all()) ? scope.in(group) : tests.mightMatch(hint, scope.in(group));
            selection = selection.isEmpty() ? selection : tests.select(left, selection);
        }
        if (selection.isEmpty()) {
            leaveRowGroup();
        }
    }

    private void leaveRowGroup() {
        if (chunks != null) {
            chunks.count();
        }
        chunks = null;
        reader = null;
        selection = RowSelection.none(0);
    }
}
