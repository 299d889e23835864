package io.flinklake.read;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.schema.BoundField;
import io.flinklake.vector.Batch;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.Vector;
import io.flinklake.write.rowlevel.RowLineage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads the row ids of format version 3. A row has the id that its file stores, or else the file's first id plus its position. */
final class RowIds implements AutoCloseable {
    private final SnapshotScan storedIds;
    private final TaskReader reader;
    private final Map<String, Long> firstIds = new HashMap<>();
    private @Nullable FileScan scan;
    private @Nullable Batch stored;

    RowIds(SnapshotScan table, Filter filter, ScanCounts counts) {
        BoundField column =
                BoundField.exact(RowLineage.rowId(table.stored().schema())).orElseThrow();
        this.storedIds = SnapshotScan.of(table.location(), table.stored(), List.of(column));
        this.reader = new TaskReader(storedIds, counts);
        table.entries(filter).forEach((path, entry) -> {
            if (entry.file().firstRowId() != null) {
                firstIds.put(path, entry.file().firstRowId());
            }
        });
    }

    /** The ids of a batch's rows. The batches of a split must come in order, and be followed by {@link #endSplit}. */
    Vector of(LakeSplit split, Batch rows) {
        if (scan == null) {
            scan = reader.scan(
                    split.file().withoutDeletes().selecting(null),
                    new RowScope(split.range(), split.nextRow(), null, null),
                    storedIds.leafColumns(),
                    Filter.all());
        }
        Long first = firstIds.get(split.file().path());
        long[] ids = new long[rows.size()];
        LongVector vector = new LongVector(ids, rows.size(), null);
        for (int i = 0; i < rows.size(); i++) {
            long position = rows.position(i);
            Batch batch = stored;
            while (batch == null || batch.position(batch.size() - 1) < position) {
                batch = requireNonNull(scan.next());
            }
            stored = batch;
            int index = (int) (position - batch.position(0));
            LongVector written = (LongVector) batch.columns().get(0);
            if (!written.isNullAt(index)) {
                ids[i] = written.getLong(index);
            } else if (first != null) {
                ids[i] = first + position;
            } else {
                vector.setNull(i);
            }
        }
        return vector;
    }

    void endSplit() {
        if (scan != null) {
            scan.close();
        }
        scan = null;
        stored = null;
    }

    @Override
    public void close() {
        try (reader) {
            endSplit();
        }
    }
}
