package io.flinklake.maintenance.adopt;

import io.flinklake.io.FileLocations;
import io.flinklake.scan.file.FileTask;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.SnapshotUtil;

/** Keeps a file from entering a table twice, under whatever spelling of its location. */
final class ListedFiles {
    private final Map<String, String> wanted = new HashMap<>();
    private final Set<String> names = new HashSet<>();
    private final Set<String> seenManifests = new HashSet<>();

    ListedFiles(SourceFolder source) {
        for (FileTask file : source.files()) {
            String same = wanted.put(FileLocations.canonical(file.path()), file.path());
            if (same != null) {
                throw new ValidationException(
                        "Cannot import %s: it is the same file as %s. Remove the link.".formatted(file.path(), same));
            }
            names.add(name(file.path()));
            names.add(name(FileLocations.canonical(file.path())));
        }
    }

    /**
     * Refuses a file that the table already lists. Earlier snapshots count too, since the rows of a file that was
     * compacted away are still in the table.
     */
    void checkAbsentFrom(Table table) {
        for (Snapshot snapshot : SnapshotUtil.currentAncestors(table)) {
            for (ManifestFile manifest : snapshot.dataManifests(table.io())) {
                if (seenManifests.add(manifest.path())) {
                    check(table, manifest);
                }
            }
        }
    }

    private void check(Table table, ManifestFile manifest) {
        try (ManifestReader<DataFile> files = ManifestFiles.read(manifest, table.io(), table.specs())) {
            for (DataFile file : files.select(List.of(DataFile.FILE_PATH.name()))) {
                String listed = names.contains(name(file.location()))
                        ? wanted.get(FileLocations.canonical(file.location()))
                        : null;
                if (listed != null) {
                    throw new ValidationException(
                            "Cannot import %s: table %s already lists it, now or in an earlier snapshot. Import only the new files or folders."
                                    .formatted(listed, table.name()));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read manifest " + manifest.path() + ": " + e, e);
        }
    }

    private static String name(String location) {
        return location.substring(location.lastIndexOf('/') + 1);
    }
}
