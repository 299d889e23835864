package io.flinklake.parquet;

import io.flinklake.parquet.column.Chunks;
import io.flinklake.parquet.column.ColumnBinder;
import io.flinklake.parquet.column.Field;
import io.flinklake.parquet.column.ScanContext;
import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.decode.PageInput;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.Footer;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.FileBytes;
import io.flinklake.parquet.io.MetadataCache;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.RecentReads;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.parquet.prune.ChunkStatistics;
import io.flinklake.parquet.prune.RowGroupFilter;
import io.flinklake.parquet.prune.ValueMatcher;
import io.flinklake.parquet.prune.ValueMatcherCache;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.table.types.logical.RowType;

/**
 * An open Parquet file. A scan of it returns exactly the rows that are in scope and pass the filter; statistics,
 * indexes and bitmaps only change how little is read to find them.
 */
public final class ParquetFile implements AutoCloseable {
    private static final int TAIL_GUESS = 8 << 10;
    private static final int MAGIC_BYTES = 4;
    private static final int TRAILER_BYTES = Integer.BYTES + MAGIC_BYTES;

    private final ByteSource source;
    private final ScanCounts counts;
    private final Footer footer;
    private final ReadOptions options;

    private ParquetFile(ParquetFile open, ReadOptions options) {
        this.source = open.source;
        this.counts = open.counts;
        this.footer = open.footer;
        this.options = options;
    }

    private ParquetFile(ByteSource source, ScanCounts counts) {
        this.source = source;
        this.counts = counts;
        this.options = ReadOptions.DEFAULT;
        this.footer = Objects.requireNonNull(MetadataCache.get(
                source,
                Footer.class,
                0,
                Footer::heapSize,
                () -> new Footer(readFooter(new FileBytes(source, counts)))));
    }

    /** Reads the footer. The file takes the source over, and closes it even if this fails. */
    public static ParquetFile open(ByteSource source, ScanCounts counts) {
        try {
            return new ParquetFile(source.isRemote() ? new RecentReads(source, counts) : source, counts);
        } catch (RuntimeException e) {
            ParquetException failure = ParquetException.of(source.name(), null, e);
            try {
                source.close();
            } catch (IOException alsoFailed) {
                failure.addSuppressed(alsoFailed);
            }
            throw failure;
        }
    }

    /** A view of this open file with other read options. Closing either closes both. */
    public ParquetFile with(ReadOptions other) {
        return new ParquetFile(this, other);
    }

    public String name() {
        return source.name();
    }

    public Footer footer() {
        return footer;
    }

    /** A zone map of the given primitive columns for each row group, from the footer's statistics. */
    public List<ZoneMap> zoneMaps(Field table, List<ColumnRef> columns) {
        ColumnBinder binder = binder(table);
        List<ZoneMap> zones = new ArrayList<>();
        try (ScanContext context = new ScanContext(source, counts, true)) {
            for (Footer.RowGroup group : footer.rowGroups()) {
                Chunks chunks = new Chunks(context, footer, group);
                Map<ColumnRef, ZoneMap.Column> known = new HashMap<>();
                columns.forEach(column -> known.put(column, ChunkStatistics.of(binder.plan(column), chunks)));
                zones.add(new ZoneMap(group.rowCount(), known));
            }
        }
        return zones;
    }

    /**
     * Estimates what a scan would read. It samples the column indexes of at most {@code groupsAsked} row groups, and
     * extrapolates to the others.
     */
    public ScanEstimate estimate(Field table, List<ColumnRef> columns, Filter filter, int groupsAsked) {
        ColumnBinder binder = binder(table);
        try (ScanContext context = new ScanContext(source, counts, true)) {
            List<Chunks> open = footer.rowGroups().stream()
                    .map(group -> new Chunks(context, footer, group))
                    .filter(chunks -> !new RowGroupFilter(chunks, binder, ValueMatcher::new)
                            .afterStatistics(filter)
                            .equals(Filter.none()))
                    .toList();
            int asked = Math.min(groupsAsked, open.size());
            ScanEstimate found = ScanEstimate.NOTHING;
            for (int i = 0; i < asked; i++) {
                context.startRowGroup();
                found = found.plus(
                        ScanEstimate.of(open.get((2 * i + 1) * open.size() / (2 * asked)), binder, columns, filter));
            }
            double scale = open.stream().mapToLong(Chunks::rowCount).sum() / (double) Math.max(1, found.rows());
            return new ScanEstimate(
                    footer.rowGroups().stream()
                            .mapToLong(Footer.RowGroup::rowCount)
                            .sum(),
                    Math.round(found.candidates() * scale),
                    found.pages() * scale,
                    found.testedBytes() * scale,
                    found.otherBytes() * scale,
                    footer.length());
        } catch (RuntimeException e) {
            throw ParquetException.of(name(), null, e);
        }
    }

    /** The offset just past the last column chunk of the last row group. The file must have a row group. */
    public long endOfPages() {
        SchemaNode leaf = footer.schema();
        while (!leaf.isLeaf()) {
            leaf = leaf.children().get(leaf.children().size() - 1);
        }
        return footer.chunk(footer.rowGroups().get(footer.rowGroups().size() - 1), leaf)
                .pages()
                .bytes()
                .end();
    }

    /** The offset at which each row group starts; see {@link RowScope#split}. */
    public List<Long> rowGroupStarts() {
        return ParquetException.naming(
                name(),
                null,
                () -> footer.rowGroups().stream().map(footer::start).toList());
    }

    /** Checks that the table's fields can be read from this file, and returns the dotted names of those it lacks. */
    public Set<String> missingFields(Field table) {
        ColumnBinder binder = binder(table);
        ColumnRef.all((RowType) table.type()).forEach(binder::plan);
        return binder.missing();
    }

    /** The ids of all fields that the file stores, at any depth. */
    public Set<Integer> fieldIds() {
        Set<Integer> ids = new HashSet<>();
        for (Deque<SchemaNode> open = new ArrayDeque<>(footer.schema().children()); !open.isEmpty(); ) {
            SchemaNode node = open.pop();
            ids.add(node.id());
            open.addAll(node.children());
        }
        return ids;
    }

    /** The names of the file's top-level columns. */
    public List<String> columnNames() {
        return footer.schema().children().stream().map(SchemaNode::name).toList();
    }

    /**
     * Starts a scan, which must be closed before the file is.
     *
     * @param table a ROW whose fields the columns and the filter refer to
     */
    public FileScan scan(Field table, List<ColumnRef> columns, Filter filter, RowScope scope) {
        return scan(table, columns, filter, scope, new ValueMatcherCache());
    }

    /** Starts a scan that shares its matchers with other scans of the same filter. */
    public FileScan scan(
            Field table, List<ColumnRef> columns, Filter filter, RowScope scope, ValueMatcherCache matchers) {
        return new FileScan(
                new ScanContext(source, counts, !options.checksMatches() || footer.isOwn()),
                footer,
                binder(table),
                columns,
                filter,
                scope,
                matchers);
    }

    @Override
    public void close() {
        try {
            source.close();
        } catch (IOException ignored) {
            // No row depends on the close, and Flink stops the task manager if a failed task cannot close.
        }
    }

    private ColumnBinder binder(Field table) {
        return new ColumnBinder(name(), footer, options.times(), table);
    }

    private static byte[] readFooter(FileBytes file) {
        long length = file.length();
        String notParquet = "it is cut short, or is no Parquet file (it does not end in PAR1)";
        FormatException.check(length >= MAGIC_BYTES + TRAILER_BYTES, notParquet);
        byte[] tail = file.read(new ByteRange(Math.max(0, length - TAIL_GUESS), length));
        String magic = new String(tail, tail.length - MAGIC_BYTES, MAGIC_BYTES, StandardCharsets.ISO_8859_1);
        if (magic.equals("PARE")) {
            throw new ValueException("it is encrypted, which is not supported. Write it without encryption");
        }
        FormatException.check(magic.equals("PAR1"), notParquet);
        int size = PageInput.intAt(tail, tail.length - TRAILER_BYTES);
        FormatException.check(
                size > 0 && size <= length - MAGIC_BYTES - TRAILER_BYTES, "the footer is longer than the file");
        Limit.FOOTER.check(size);
        byte[] footer = new byte[size];
        int inTail = Math.min(size, tail.length - TRAILER_BYTES);
        System.arraycopy(tail, tail.length - TRAILER_BYTES - inTail, footer, size - inTail, inTail);
        if (inTail < size) {
            file.read(length - TRAILER_BYTES - size, footer, 0, size - inTail);
        }
        return footer;
    }
}
