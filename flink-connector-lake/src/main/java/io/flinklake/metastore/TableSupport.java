package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/** Detects tables that must not be changed because of an unsupported feature, and tables that have been moved. */
public final class TableSupport {
    private static final int NEWEST_FORMAT = 3;

    private TableSupport() {}

    /** The feature that prevents us from changing a table, worded to precede "is not supported". */
    public static Optional<String> unsupportedFeature(TableMetadata table) {
        if (table.formatVersion() > NEWEST_FORMAT) {
            return Optional.of("format version " + table.formatVersion());
        }
        return table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)
                ? Optional.of("encryption")
                : Optional.empty();
    }

    /**
     * Rejects a table that was moved, since Iceberg names files by absolute paths. A copy is accepted for as long as
     * the original's manifests exist.
     */
    public static void checkNotMoved(TableLocation location, TableMetadata table) {
        Snapshot current = table.currentSnapshot();
        if (current == null
                || FileLocations.isInside(location.path(), table.location())
                || hasManifests(current, location.io())) {
            return;
        }
        throw new ValidationException(
                "Cannot open the table at %s: it was moved from %s, or copied from a table there that has since deleted files. Its metadata names its files by their place there. Move it back, or make that path a link to it."
                        .formatted(location.path(), table.location()));
    }

    private static boolean hasManifests(Snapshot snapshot, FileIO io) {
        try {
            return snapshot.allManifests(io).stream()
                    .allMatch(manifest -> io.newInputFile(manifest.path()).exists());
        } catch (NotFoundException e) {
            return false;
        }
    }

    /** The snapshot that a commit adds, on any branch; null if it adds none. */
    static @Nullable Snapshot addedSnapshot(@Nullable TableMetadata base, TableMetadata next) {
        return next.snapshots().stream()
                .filter(each -> base == null || base.snapshot(each.snapshotId()) == null)
                .reduce((earlier, later) -> later)
                .orElse(null);
    }
}
