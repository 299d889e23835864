package org.apache.iceberg;

import java.io.IOException;
import java.util.List;
import java.util.UUID;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;

/** The two constructors that flink-lake needs and Iceberg keeps package-private. Our jar relocates this class with it. */
public final class LakeInternals {
    private LakeInternals() {}

    /** The same spec for another schema, which is not checked against it. */
    public static PartitionSpec bind(PartitionSpec spec, Schema schema) {
        PartitionSpec.Builder bound =
                PartitionSpec.builderFor(schema).checkConflicts(false).withSpecId(spec.specId());
        spec.fields().forEach(field -> bound.add(field.sourceId(), field.fieldId(), field.name(), field.transform()));
        return bound.buildUnchecked();
    }

    /** The same state of a table, with other objects for its specs. */
    public static TableMetadata withSpecs(TableMetadata table, List<PartitionSpec> specs) {
        return copy(table, table.metadataFileLocation(), specs, table.snapshots(), table.changes());
    }

    /**
     * A committed state of format version 2 or later, as reading it from its file would give it: without pending changes,
     * and without the manifest lists that its snapshots have cached.
     */
    public static TableMetadata asStored(TableMetadata table, String file) {
        List<Snapshot> snapshots = table.snapshots().stream()
                .map(each -> each.manifestListLocation() == null
                        ? each
                        : new BaseSnapshot(
                                each.sequenceNumber(),
                                each.snapshotId(),
                                each.parentId(),
                                each.timestampMillis(),
                                each.operation(),
                                each.summary(),
                                each.schemaId(),
                                each.manifestListLocation(),
                                each.firstRowId(),
                                each.addedRows(),
                                each.keyId()))
                .toList();
        return copy(table, file, table.specs(), snapshots, List.of());
    }

    private static TableMetadata copy(
            TableMetadata table,
            String file,
            List<PartitionSpec> specs,
            List<Snapshot> snapshots,
            List<MetadataUpdate> changes) {
        return new TableMetadata(
                file,
                table.formatVersion(),
                table.uuid(),
                table.location(),
                table.lastSequenceNumber(),
                table.lastUpdatedMillis(),
                table.lastColumnId(),
                table.currentSchemaId(),
                table.schemas(),
                table.defaultSpecId(),
                specs,
                table.lastAssignedPartitionId(),
                table.defaultSortOrderId(),
                table.sortOrders(),
                table.properties(),
                table.currentSnapshot() == null ? -1 : table.currentSnapshot().snapshotId(),
                snapshots,
                null,
                table.snapshotLog(),
                table.previousFiles(),
                table.refs(),
                table.statisticsFiles(),
                table.partitionStatisticsFiles(),
                table.nextRowId(),
                table.encryptionKeys(),
                changes);
    }

    /**
     * Reads a snapshot's manifest list. {@link Snapshot#allManifests} would cache it in the snapshot, which fills the
     * heap when thousands of snapshots are visited.
     */
    public static List<ManifestFile> manifests(Snapshot snapshot, FileIO io) {
        return snapshot.manifestListLocation() == null || snapshot.keyId() != null
                ? snapshot.allManifests(io)
                : ManifestLists.read(io.newInputFile(snapshot.manifestListLocation()));
    }

    /** Writes a manifest with the live entries of another, as existing files with their snapshot ids and sequence numbers. */
    public static ManifestFile copyLiveEntries(ManifestFile manifest, TableOperations table) throws IOException {
        TableMetadata state = table.current();
        PartitionSpec spec = state.spec(manifest.partitionSpecId());
        OutputFile file = table.io().newOutputFile(table.metadataFileLocation(UUID.randomUUID() + "-m0.avro"));
        return manifest.content() == ManifestContent.DATA
                ? copyLiveEntries(
                        ManifestFiles.read(manifest, table.io(), state.specsById()),
                        ManifestFiles.write(state.formatVersion(), spec, file, null))
                : copyLiveEntries(
                        ManifestFiles.readDeleteManifest(manifest, table.io(), state.specsById()),
                        ManifestFiles.writeDeleteManifest(state.formatVersion(), spec, file, null));
    }

    private static <F extends ContentFile<F>> ManifestFile copyLiveEntries(
            ManifestReader<F> reader, ManifestWriter<F> writer) throws IOException {
        try (reader;
                writer) {
            reader.liveEntries().forEach(writer::existing);
        }
        return writer.toManifestFile();
    }
}
