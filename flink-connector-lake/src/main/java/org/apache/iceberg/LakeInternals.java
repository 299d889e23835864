package org.apache.iceberg;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.util.SnapshotUtil;

/** What flink-lake needs and Iceberg keeps package-private. Our jar relocates this class with it. */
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
        return copy(table, table.metadataFileLocation(), specs, table.snapshots(), table.changes(), Refs.of(table));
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
        return copy(table, file, table.specs(), snapshots, List.of(), Refs.of(table));
    }

    /** The same state with other refs and properties. Its history is the ancestry of the new main branch. */
    public static TableMetadata withRefs(
            TableMetadata table, Map<String, SnapshotRef> refs, Map<String, String> properties) {
        Deque<HistoryEntry> history = new ArrayDeque<>();
        long time = table.lastUpdatedMillis();
        for (Snapshot each : SnapshotUtil.ancestorsOf(
                requireNonNull(refs.get(SnapshotRef.MAIN_BRANCH)).snapshotId(), table::snapshot)) {
            // Iceberg demands ascending times, which the clocks of several writers need not give.
            time = Math.min(time, each.timestampMillis());
            history.addFirst(new TableMetadata.SnapshotLogEntry(time, each.snapshotId()));
        }
        return copy(
                table,
                table.metadataFileLocation(),
                table.specs(),
                table.snapshots(),
                List.of(),
                new Refs(refs, List.copyOf(history), properties));
    }

    /** The parts of a state that depend on which branch is the main one. */
    private record Refs(Map<String, SnapshotRef> byName, List<HistoryEntry> history, Map<String, String> properties) {
        static Refs of(TableMetadata table) {
            return new Refs(table.refs(), table.snapshotLog(), table.properties());
        }
    }

    private static TableMetadata copy(
            TableMetadata table,
            String file,
            List<PartitionSpec> specs,
            List<Snapshot> snapshots,
            List<MetadataUpdate> changes,
            Refs refs) {
        SnapshotRef main = refs.byName().get(SnapshotRef.MAIN_BRANCH);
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
                refs.properties(),
                main == null ? -1 : main.snapshotId(),
                snapshots,
                null,
                refs.history(),
                table.previousFiles(),
                refs.byName(),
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
