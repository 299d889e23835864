package io.flinklake.scan;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.Waterline;
import io.flinklake.value.SortableValue;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/**
 * Computes a waterline's level from a table's metadata. Our snapshots record the level, and for other writers'
 * snapshots it is derived from the upper bounds of their files. Streams and writers both use this class, so a stream
 * never guarantees more than writers enforce. It caches its last answer, and is not thread-safe.
 */
public final class WaterlineLevels {
    private final TableLocation location;
    private final Waterline waterline;
    private @Nullable Long knownSnapshot;
    private long knownLevel;

    public WaterlineLevels(TableLocation location, Waterline waterline) {
        this.location = location;
        this.waterline = waterline;
    }

    /** The level that the next commit must respect. It is also kept in the table properties, to survive a rollback. */
    public long current(Table table) {
        return Math.max(
                waterline.levelIn(table.properties()).orElse(Waterline.NONE), after(table, table.currentSnapshot()));
    }

    /** The level after a snapshot. Null stands for the table before its first commit. */
    public long after(Table table, @Nullable Snapshot snapshot) {
        NestedField field = table.schema().findField(waterline.fieldId());
        if (snapshot == null || field == null) {
            return Waterline.NONE;
        }
        knownLevel = find(new Files(table, new StoredTimeColumn(location, table, field)), snapshot);
        knownSnapshot = snapshot.snapshotId();
        return knownLevel;
    }

    private long find(Files files, Snapshot newest) {
        List<Snapshot> unrecorded = new ArrayList<>();
        for (Snapshot each : SnapshotUtil.ancestorsOf(newest.snapshotId(), files.table::snapshot)) {
            OptionalLong level = knownSnapshot != null && knownSnapshot == each.snapshotId()
                    ? OptionalLong.of(knownLevel)
                    : waterline.levelIn(each.summary());
            if (level.isPresent()) {
                return Math.max(level.getAsLong(), files.addedBy(unrecorded));
            }
            unrecorded.add(each);
        }
        return files.liveIn(unrecorded);
    }

    /** Derives levels from the bounds of data files, for snapshots that record none. */
    private final class Files {
        private final Table table;
        private final Waterline stored;
        private final StoredTimeColumn time;

        Files(Table table, StoredTimeColumn time) {
            this.table = table;
            // Writers apply the max-ahead limit of the stored waterline, which may be newer than the stream's own.
            this.stored = requireNonNullElse(Waterline.storedIn(table.properties()), waterline);
            this.time = time;
        }

        long addedBy(List<Snapshot> snapshots) {
            long level = Waterline.NONE;
            for (Snapshot snapshot : snapshots) {
                // A compaction adds no rows, and the bounds of its files would undo a reset_waterline.
                if (DataOperations.REPLACE.equals(snapshot.operation())) {
                    continue;
                }
                SnapshotChanges changes =
                        SnapshotChanges.builderFor(table).snapshot(snapshot).build();
                level = Math.max(level, levelOf(changes.addedDataFiles(), snapshot));
            }
            return level;
        }

        /**
         * The level from every file that is live in any of the snapshots. Files that were removed later count too, as a
         * stream may have seen them. The parent of an append is skipped, because the append keeps all its files.
         *
         * @param line the snapshots, newest first
         */
        long liveIn(List<Snapshot> line) {
            long level = Waterline.NONE;
            Set<String> read = new HashSet<>();
            for (int i = 0; i < line.size(); i++) {
                if (i > 0 && DataOperations.APPEND.equals(line.get(i - 1).operation())) {
                    continue;
                }
                for (ManifestFile manifest : line.get(i).dataManifests(table.io())) {
                    if (read.add(manifest.path())) {
                        level = Math.max(level, levelOf(manifest, line.get(i)));
                    }
                }
            }
            return level;
        }

        private long levelOf(ManifestFile manifest, Snapshot snapshot) {
            try (ManifestReader<DataFile> files = ManifestFiles.read(manifest, table.io(), table.specs())) {
                return levelOf(files, snapshot);
            } catch (IOException e) {
                throw new UncheckedIOException("Cannot read manifest " + manifest.path() + ": " + e, e);
            }
        }

        private long levelOf(Iterable<DataFile> files, Snapshot snapshot) {
            long level = Waterline.NONE;
            for (DataFile file : files) {
                SortableValue upper = time.bounds(
                                file, requireNonNull(table.specs().get(file.specId())))
                        .upper();
                // One bad row of another writer must not freeze the table.
                if (upper != null && !stored.isTooFarAhead(upper.asLong(), snapshot.timestampMillis())) {
                    level = Math.max(level, waterline.levelAfter(upper.asLong()));
                }
            }
            return level;
        }
    }
}
