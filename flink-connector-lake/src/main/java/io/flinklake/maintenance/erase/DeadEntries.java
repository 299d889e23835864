package io.flinklake.maintenance.erase;

import io.flinklake.commit.CommitAttempt;
import io.flinklake.commit.TableUpdates;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.Waterline;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.LakeInternals;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.RewriteFiles;
import org.apache.iceberg.RewriteManifests;
import org.apache.iceberg.SnapshotUpdate;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.util.DeleteFileSet;

/**
 * Removes what a table's current snapshot still says of rows that are gone: delete files that apply to nothing, which
 * may hold keys, the manifest entries of removed files, which hold bounds, and the ceilings of tombstones. Its commits change no row.
 */
final class DeadEntries {
    private DeadEntries() {}

    /**
     * Returns the id of a snapshot that has no such remains.
     *
     * @param sequenceNumber later delete files are left alone
     */
    static long remove(TableLocation location, long sequenceNumber) {
        TableUpdates.retrying(location, table -> removeUnusedDeletes(location, table, sequenceNumber));
        TableUpdates.retrying(location, DeadEntries::removeCeilings);
        return TableUpdates.retrying(location, table -> rewriteManifests(location, table));
    }

    /** The summary entries that carry a waterline's level on, since the earlier snapshots will be gone. */
    static Map<String, String> waterlineOf(TableLocation location, Table table) {
        Waterline waterline = Waterline.storedIn(table.properties());
        return waterline == null
                ? new HashMap<>()
                : waterline.toProperties(new WaterlineLevels(location, waterline).current(table));
    }

    private static boolean removeCeilings(Table table) {
        TableOperations operations = ((HasTableOperations) table).operations();
        Map<String, String> changes = TombstoneFile.withoutCeilings(table.properties());
        if (!changes.isEmpty()) {
            operations.commit(
                    operations.current(),
                    TableMetadata.buildFrom(operations.current())
                            .setProperties(changes)
                            .build());
        }
        return true;
    }

    private static boolean removeUnusedDeletes(TableLocation location, Table table, long sequenceNumber)
            throws IOException {
        DeleteFileSet used = DeleteFileSet.create();
        SnapshotScan.of(location, table, List.of())
                .entries(Filter.all())
                .values()
                .forEach(entry -> used.addAll(entry.deletes()));
        List<DeleteFile> unused = new ArrayList<>();
        for (ManifestFile manifest : table.currentSnapshot().deleteManifests(table.io())) {
            try (ManifestReader<DeleteFile> files =
                    ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
                files.forEach(file -> {
                    if (!used.contains(file) && IcebergFiles.sequenceNumber(file) <= sequenceNumber) {
                        unused.add(file.copy());
                    }
                });
            }
        }
        if (!unused.isEmpty()) {
            RewriteFiles rewrite = table.newRewrite();
            unused.forEach(rewrite::deleteFile);
            commit(location, table, rewrite);
        }
        return true;
    }

    private static long rewriteManifests(TableLocation location, Table table) throws IOException {
        List<ManifestFile> stale = table.currentSnapshot().allManifests(table.io()).stream()
                .filter(ManifestFile::hasDeletedFiles)
                .toList();
        if (!stale.isEmpty()) {
            RewriteManifests rewrite = table.rewriteManifests();
            List<String> written = new ArrayList<>();
            for (ManifestFile manifest : stale) {
                rewrite.deleteManifest(manifest);
                if (manifest.hasAddedFiles() || manifest.hasExistingFiles()) {
                    ManifestFile copy =
                            LakeInternals.copyLiveEntries(manifest, ((HasTableOperations) table).operations());
                    written.add(copy.path());
                    rewrite.addManifest(copy);
                }
            }
            try {
                commit(location, table, rewrite);
            } catch (CommitAttempt.LostRace e) {
                UncommittedFiles.delete(table.io(), written);
                throw e;
            }
        }
        return table.currentSnapshot().snapshotId();
    }

    private static void commit(TableLocation location, Table table, SnapshotUpdate<?> update) {
        waterlineOf(location, table).forEach(update::set);
        update.set(SnapshotKinds.REWRITE_ID, UUID.randomUUID().toString());
        update.commit();
    }
}
