package io.flinklake.maintenance.erase;

import io.flinklake.io.FileLocations;
import io.flinklake.io.StoredFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.jspecify.annotations.Nullable;

/** Deletes a table's old metadata files if they hold values: partitions in summaries, or the ceilings of tombstones. */
final class OldMetadata {
    private OldMetadata() {}

    /** Returns the number of deleted files. */
    static long deleteIfTheyHoldValues(TableLocation location, Table table) {
        TableMetadata now = ((HasTableOperations) table).operations().refresh();
        Map<String, Long> written = new HashMap<>();
        long newestWithValues = Long.MIN_VALUE;
        for (FileInfo file : StoredFiles.beneath(table.io(), location.path() + "/metadata")) {
            TableMetadata old = StoredFiles.isMetadataFile(file.location()) ? read(table.io(), file.location()) : null;
            if (old != null
                    && Objects.equals(old.uuid(), now.uuid())
                    && !FileLocations.name(file.location()).equals(FileLocations.name(now.metadataFileLocation()))) {
                written.put(file.location(), old.lastUpdatedMillis());
                if (!TombstoneFile.withoutCeilings(old.properties()).isEmpty()
                        || old.snapshots().stream()
                                .anyMatch(gone -> now.snapshot(gone.snapshotId()) == null && namesPartitions(gone))) {
                    newestWithValues = Math.max(newestWithValues, old.lastUpdatedMillis());
                }
            }
        }
        // All earlier files go too, oldest first: a reader takes the version before a gap for the newest.
        long limit = newestWithValues;
        List<String> files = written.entrySet().stream()
                .filter(file -> file.getValue() <= limit)
                .sorted(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .toList();
        OwnFiles.deleteInside(table.io(), location.path(), files);
        return files.size();
    }

    private static boolean namesPartitions(Snapshot snapshot) {
        return snapshot.summary() != null
                && snapshot.summary().keySet().stream()
                        .anyMatch(key -> key.startsWith(SnapshotSummary.CHANGED_PARTITION_PREFIX));
    }

    /** Returns null if a concurrent commit has deleted the file. */
    private static @Nullable TableMetadata read(FileIO io, String file) {
        try {
            return TableMetadataParser.read(io, file);
        } catch (NotFoundException e) {
            return null;
        }
    }
}
