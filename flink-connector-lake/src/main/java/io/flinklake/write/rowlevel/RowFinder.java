package io.flinklake.write.rowlevel;

import static java.util.Objects.requireNonNull;

import io.flinklake.keycache.EntrySource;
import io.flinklake.keycache.KeyCache;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.roaringbitmap.RoaringBitmap;

/**
 * Fetches whole rows by key from a changing set of Parquet files. It takes them from a {@link KeyCache} for the files that
 * the cache covers, and scans the others. Not thread-safe.
 */
public final class RowFinder implements AutoCloseable {
    /** A job is assumed to run for this many times as long as it has so far. */
    private static final double HORIZON = 8;

    /** About what it costs to find a row in the cache. A scan that finds its rows as quickly needs no cache. */
    private static final double NANOS_PER_HIT = 2000;

    /** The files that have been {@link #add added}. */
    public interface Files {
        /** A file with its current deletes. */
        FileTask task(String path);

        /** Those of some files that might hold a row which passes a filter on the key. */
        List<FileTask> plan(Filter filter, Collection<String> paths);
    }

    /**
     * The keys that will be looked up, which are the only ones that are cached.
     *
     * @param fraction the share of a file's rows that have such a key
     * @param tests creates a test for rows of the key columns
     */
    public record Share(double fraction, Supplier<Predicate<RowData>> tests) {
        public static final Share ALL = new Share(1, () -> any -> true);
    }

    /** A live row, and the number of its key among those that were asked for. */
    public record Hit(int key, String path, int position, BinaryRowData row) {}

    private final SnapshotScan scan;
    private final List<ColumnRef> columns;
    private final List<Integer> keyColumns;
    private final Files files;
    private final Share share;
    private final KeyCache cache;
    private final RowDataSerializer serializer;
    private final KeyEncoder key = new KeyEncoder();
    private final Map<String, RoaringBitmap> liveRows = new HashMap<>();

    /**
     * Creates a finder that knows no file yet.
     *
     * @param keyColumns the positions of the key's fields among the scan's columns
     * @param cacheBytes the local disk space that the cache may take
     */
    public RowFinder(SnapshotScan scan, List<Integer> keyColumns, Files files, Share share, long cacheBytes) {
        this.scan = scan;
        this.columns = ColumnRef.all((RowType) scan.table().type());
        this.keyColumns = keyColumns;
        this.files = files;
        this.share = share;
        this.cache = new KeyCache(cacheBytes);
        this.serializer = new RowDataSerializer((RowType) scan.table().type());
        cache.reset(share.fraction());
    }

    /** Only the key's columns of a batch of rows. */
    public static Batch keysOf(Batch rows, List<Integer> keyColumns) {
        return rows.withColumns(keyColumns.stream().map(rows.columns()::get).toList());
    }

    /** Notes a new file, or that a file has other deletes now. */
    public void add(String path, long rows) {
        liveRows.remove(path);
        cache.add(path, rows);
    }

    public void remove(String path) {
        liveRows.remove(path);
        cache.remove(path);
    }

    public long cachedBytes() {
        return cache.bytes();
    }

    /**
     * Finds the live rows of some keys.
     *
     * @param keys batches of the key columns, with no key twice. The keys are numbered from 0 across the batches
     */
    public List<Hit> find(List<Batch> keys) {
        cache.awaitFill();
        List<Hit> hits = new ArrayList<>();
        FilePositions withoutPayload = new FilePositions();
        try (TaskReader reader = TaskReader.forRemoval(scan, new ScanCounts())) {
            if (cache.bytes() > 0 && !findCached(keys, reader, hits, withoutPayload)) {
                return find(keys);
            }
            if (!cache.uncovered().isEmpty() || !withoutPayload.files().isEmpty()) {
                findInFiles(keys, reader, hits, withoutPayload);
            }
        }
        cache.startFill(HORIZON, paths -> {
            Map<String, FileTask> tasks = paths.stream().collect(Collectors.toMap(path -> path, files::task));
            return () -> new Source(tasks);
        });
        return hits;
    }

    @Override
    public void close() {
        cache.close();
    }

    /** Returns false if the cache was damaged, and has been emptied. */
    private boolean findCached(List<Batch> keys, TaskReader reader, List<Hit> hits, FilePositions withoutPayload) {
        int count = 0;
        for (Batch batch : keys) {
            for (int row = 0; row < batch.size(); row++) {
                int number = count++;
                key.set(batch, row);
                boolean isIntact = cache.find(key.hash(), (path, position, payload, start, length) -> {
                    if (!liveRows.computeIfAbsent(path, any -> reader.positions(files.task(path), Filter.all()))
                            .contains(position)) {
                        return;
                    } else if (length == 0) {
                        withoutPayload.of(path).add(position);
                        return;
                    }
                    int keyLength = ByteBuffer.wrap(payload).getInt(start);
                    if (key.is(payload, start + Integer.BYTES, keyLength)) {
                        byte[] bytes = Arrays.copyOfRange(payload, start + Integer.BYTES + keyLength, start + length);
                        BinaryRowData stored = new BinaryRowData(columns.size());
                        stored.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
                        hits.add(new Hit(number, path, position, stored));
                    }
                });
                if (!isIntact) {
                    return false;
                }
            }
        }
        return true;
    }

    private void findInFiles(List<Batch> keys, TaskReader reader, List<Hit> hits, FilePositions withoutPayload) {
        List<List<SortableValue>> values = new ArrayList<>();
        keys.forEach(batch -> IntStream.range(0, batch.size()).forEach(row -> values.add(batch.sortableValues(row))));
        Filter filter = Filter.inEach(keyColumns.stream().map(columns::get).toList(), values);
        List<FileTask> tasks = new ArrayList<>(files.plan(filter, cache.uncovered()));
        withoutPayload.files().forEach(path -> tasks.add(files.task(path).selecting(withoutPayload.of(path))));
        Map<ByteBuffer, Integer> numbers = tasks.isEmpty() ? Map.of() : numbers(keys, values.size());
        for (FileTask task : tasks) {
            long start = System.nanoTime();
            int before = hits.size();
            try (FileScan rows = reader.scan(task, RowScope.WHOLE_FILE, columns, filter)) {
                for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                    collect(task.path(), batch, numbers, hits);
                }
            }
            cache.recordScan(
                    task.path(),
                    Math.max(0, (double) (System.nanoTime() - start) - NANOS_PER_HIT * (hits.size() - before)));
        }
    }

    private Map<ByteBuffer, Integer> numbers(List<Batch> keys, int count) {
        Map<ByteBuffer, Integer> numbers = new HashMap<>(2 * count);
        for (Batch batch : keys) {
            for (int row = 0; row < batch.size(); row++) {
                key.set(batch, row);
                numbers.put(key.copy(), numbers.size());
            }
        }
        return numbers;
    }

    /** The filter tests each column of a key by itself, so the batch may hold other combinations of the values too. */
    private void collect(String path, Batch batch, Map<ByteBuffer, Integer> numbers, List<Hit> hits) {
        Batch keys = keysOf(batch, keyColumns);
        VectorRow rows = new VectorRow(batch.columns());
        for (int row = 0; row < batch.size(); row++) {
            Integer number = key.set(keys, row) ? numbers.get(key.view()) : null;
            if (number != null) {
                hits.add(new Hit(
                        number,
                        path,
                        Math.toIntExact(batch.position(row)),
                        serializer.toBinaryRow(rows.at(row)).copy()));
            }
        }
    }

    /** Reads files for the cache, on its thread. A payload is the key's length, the key, and the row in Flink's binary form. */
    private final class Source implements EntrySource {
        private final Map<String, FileTask> tasks;
        private final Predicate<RowData> inShare = share.tests().get();
        private final TaskReader reader = new TaskReader(scan, new ScanCounts());
        private final RowDataSerializer rowSerializer =
                new RowDataSerializer((RowType) scan.table().type());
        private final KeyEncoder rowKey = new KeyEncoder();
        private final DataOutputSerializer payload = new DataOutputSerializer(256);

        Source(Map<String, FileTask> tasks) {
            this.tasks = tasks;
        }

        @Override
        public void read(String path, EntrySource.Sink sink) throws IOException {
            try (FileScan rows = reader.scan(
                    requireNonNull(tasks.get(path)).withoutDeletes(), RowScope.WHOLE_FILE, columns, Filter.all())) {
                for (Batch batch = rows.next(); batch != null; batch = rows.next()) {
                    addTo(sink, batch);
                }
            }
        }

        private void addTo(EntrySource.Sink sink, Batch batch) throws IOException {
            Batch keys = keysOf(batch, keyColumns);
            VectorRow keyRows = new VectorRow(keys.columns());
            VectorRow rows = new VectorRow(batch.columns());
            for (int i = 0; i < batch.size(); i++) {
                if (rowKey.set(keys, i) && inShare.test(keyRows.at(i))) {
                    BinaryRowData row = rowSerializer.toBinaryRow(rows.at(i));
                    payload.clear();
                    payload.writeInt(rowKey.length);
                    payload.write(rowKey.bytes, rowKey.start, rowKey.length);
                    payload.write(row.getSegments()[0].getArray(), row.getOffset(), row.getSizeInBytes());
                    sink.add(rowKey.hash(), batch.position(i), payload.getSharedBuffer(), 0, payload.length());
                }
            }
        }

        @Override
        public void close() {
            reader.close();
        }
    }
}
