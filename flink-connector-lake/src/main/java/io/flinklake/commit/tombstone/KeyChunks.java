package io.flinklake.commit.tombstone;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.Batch;
import io.flinklake.write.rowlevel.KeyRuns;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.util.function.ThrowingConsumer;

/** Reads the keys of a file in chunks that fit in memory. */
final class KeyChunks {
    private static final int KEYS_AT_ONCE = 250_000;

    private KeyChunks() {}

    /** Passes on each chunk as batches of the key columns. Of neighbouring rows with one key, it keeps the first. */
    static <E extends Exception> void read(FileTask file, SnapshotScan keys, ThrowingConsumer<List<Batch>, E> consumer)
            throws E {
        List<Batch> chunk = new ArrayList<>();
        KeyRuns runs = new KeyRuns();
        int held = 0;
        try (TaskReader reader = new TaskReader(keys, new ScanCounts());
                FileScan scan = reader.scan(file, RowScope.WHOLE_FILE, keys.leafColumns(), Filter.all())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                int[] starts = runs.starts(batch);
                chunk.add(batch.take(starts, starts.length));
                held += starts.length;
                if (held >= KEYS_AT_ONCE) {
                    consumer.accept(chunk);
                    chunk.clear();
                    held = 0;
                }
            }
        }
        consumer.accept(chunk);
    }
}
