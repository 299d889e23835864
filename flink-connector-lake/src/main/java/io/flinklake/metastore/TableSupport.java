package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import java.util.Optional;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileIO;

/** Tells the tables that we can read but must not change, and those that we cannot read where they are. */
public final class TableSupport {
    private static final int NEWEST_FORMAT = 3;

    private TableSupport() {}

    /** What keeps us from changing a table, as the subject of a sentence. */
    public static Optional<String> unsupportedFeature(TableMetadata table) {
        if (table.formatVersion() > NEWEST_FORMAT) {
            return Optional.of("format version " + table.formatVersion());
        }
        return table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)
                ? Optional.of("encryption")
                : Optional.empty();
    }

    /** Iceberg names files by absolute paths. A copy can be read for as long as the original's files are there. */
    public static void checkNotMoved(TableLocation location, TableMetadata table) {
        Snapshot current = table.currentSnapshot();
        if (current == null
                || FileLocations.isInside(location.path(), table.location())
                || hasManifests(current, location.io())) {
            return;
        }
        throw new ValidationException(
                "Cannot open the table at %s: it was moved from %s, and its metadata names its files by their place there. Move it back, or make that path a link to it."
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
}
