package io.flinklake.commit.tombstone;

import io.flinklake.io.UncommittedFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.value.SortableValue;
import io.flinklake.write.TableWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;

/** Writes new tombstones to temporary files, which a {@link TombstoneUpdate} adds to the table. */
public final class TombstoneWriter {
    private static final int MAX_BUFFERED = 250_000;

    private record Tombstone(KeyHasher.Hash key, SortableValue version) {}

    private final TableLocation location;
    private final List<Tombstone> buffered = new ArrayList<>();
    private final List<TombstoneFile> written = new ArrayList<>();

    public TombstoneWriter(TableLocation location) {
        this.location = location;
    }

    /** Deletes files that no table lists. */
    public static void discard(TableLocation location, List<TombstoneFile> files) {
        if (!files.isEmpty()) {
            UncommittedFiles.delete(
                    location.io(),
                    files.stream().map(file -> file.pathIn(location.path())).toList());
        }
    }

    public void add(KeyHasher.Hash key, byte[] version) throws IOException {
        buffered.add(new Tombstone(key, SortableValue.of(version)));
        if (buffered.size() == MAX_BUFFERED) {
            spill();
        }
    }

    /** Returns all files. The caller must {@link #discard} them in the end. */
    public List<TombstoneFile> complete() throws IOException {
        if (!buffered.isEmpty()) {
            spill();
        }
        return List.copyOf(written);
    }

    private void spill() throws IOException {
        buffered.sort(Comparator.comparingLong(tombstone -> tombstone.key().high()));
        long now = System.currentTimeMillis();
        long greatest = 0;
        try (TableWriter writer = TombstoneFormat.newWriter(location)) {
            for (Tombstone each : buffered) {
                writer.write(GenericRowData.of(
                        each.key().high(),
                        each.key().low(),
                        now,
                        0L,
                        each.version().asBytes()));
                greatest = Long.compareUnsigned(each.key().prefix(), greatest) > 0
                        ? each.key().prefix()
                        : greatest;
            }
            written.addAll(TombstoneFormat.complete(
                    writer, now, greatest == TombstoneFile.NO_CEILING ? greatest : greatest + 1));
        }
        buffered.clear();
    }
}
