package io.flinklake.scan;

import static java.util.Objects.requireNonNull;

import io.flinklake.scan.deletes.DeleteIndex;
import io.flinklake.scan.file.FileEntry;
import io.flinklake.scan.file.IcebergFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * The live files of one snapshot, held in memory. Moving to another snapshot reads only the manifests that the two do
 * not share, and compares their live entries. It therefore relies neither on a snapshot's operation nor on whether an
 * entry is marked as added or existing.
 */
public final class LiveFiles {
    /** A data file that was added, was removed, or has different deletes now. */
    public record Change(
            @Nullable FileScanTask before, @Nullable FileScanTask after) {
        public FileScanTask either() {
            return after != null ? after : requireNonNull(before);
        }
    }

    private record Listed<F>(F file, PartitionSpec spec) {}

    private final Set<Integer> boundedFields;
    private final boolean withDeletes;
    private final Map<String, List<Listed<DataFile>>> dataManifests = new HashMap<>();
    private final Map<String, List<Listed<DeleteFile>>> deleteManifests = new HashMap<>();
    private final Map<String, Listed<DataFile>> data = new HashMap<>();
    private final DeleteIndex deletes = new DeleteIndex();
    private @Nullable Long snapshotId;

    /**
     * Creates an empty set of files.
     *
     * @param boundedFields the ids of the fields whose statistics are kept
     */
    public LiveFiles(Set<Integer> boundedFields) {
        this(boundedFields, true);
    }

    LiveFiles(Set<Integer> boundedFields, boolean withDeletes) {
        this.boundedFields = boundedFields;
        this.withDeletes = withDeletes;
    }

    public boolean isAt(long snapshot) {
        return snapshotId != null && snapshotId == snapshot;
    }

    @Nullable
    FileScanTask entry(String path) {
        Listed<DataFile> listed = data.get(path);
        return listed == null ? null : new FileEntry(listed.file(), listed.spec(), deletes.applyingTo(listed.file()));
    }

    /**
     * Moves to a snapshot and returns the files that changed. Null stands for the table before its first commit. If a
     * manifest cannot be read, this object stays unchanged.
     */
    public List<Change> moveTo(Table table, @Nullable Snapshot snapshot) {
        if (Objects.equals(snapshotId, snapshot == null ? null : snapshot.snapshotId())) {
            return List.of();
        }
        FileIO io = table.io();
        Map<String, List<Listed<DataFile>>> nextData = read(
                snapshot == null ? List.of() : snapshot.dataManifests(io),
                dataManifests,
                table,
                manifest -> ManifestFiles.read(manifest, io, table.specs()),
                boundedFields);
        Map<String, List<Listed<DeleteFile>>> nextDeletes = read(
                snapshot == null || !withDeletes ? List.of() : snapshot.deleteManifests(io),
                deleteManifests,
                table,
                manifest -> ManifestFiles.readDeleteManifest(manifest, io, table.specs()),
                Set.of(MetadataColumns.DELETE_FILE_PATH.fieldId()));
        List<Listed<DataFile>> oldData = onlyIn(dataManifests, nextData);
        List<Listed<DataFile>> newData = onlyIn(nextData, dataManifests);
        List<Listed<DeleteFile>> oldDeletes = onlyIn(deleteManifests, nextDeletes);
        List<Listed<DeleteFile>> newDeletes = onlyIn(nextDeletes, deleteManifests);

        Set<String> touched = reachedBy(unmatched(oldDeletes, newDeletes, DeleteIndex.Identity::of));
        unmatched(oldData, newData, file -> Map.entry(file.location(), IcebergFiles.sequenceNumber(file)))
                .forEach(listed -> touched.add(listed.file().location()));
        Map<String, @Nullable FileScanTask> before = new HashMap<>();
        touched.forEach(path -> before.put(path, entry(path)));

        // Also replace entries that only moved to another manifest: to remove a file, Iceberg looks in the manifest
        // that its entry names.
        oldData.forEach(listed -> data.remove(listed.file().location()));
        newData.forEach(listed -> data.put(listed.file().location(), listed));
        oldDeletes.forEach(listed -> deletes.remove(listed.file(), listed.spec()));
        newDeletes.forEach(listed -> deletes.add(listed.file(), listed.spec()));
        dataManifests.clear();
        dataManifests.putAll(nextData);
        deleteManifests.clear();
        deleteManifests.putAll(nextDeletes);
        snapshotId = snapshot == null ? null : snapshot.snapshotId();

        return touched.stream()
                .map(path -> new Change(before.get(path), entry(path)))
                .filter(change -> !Objects.equals(deletesOf(change.before()), deletesOf(change.after())))
                .toList();
    }

    private Set<String> reachedBy(List<Listed<DeleteFile>> files) {
        Set<String> paths = new HashSet<>();
        Set<DeleteIndex.Reach> wide = new HashSet<>();
        for (Listed<DeleteFile> listed : files) {
            DeleteIndex.Reach reach = DeleteIndex.reach(listed.file(), listed.spec());
            if (reach instanceof DeleteIndex.OneFile one) {
                paths.add(one.path());
            } else {
                wide.add(reach);
            }
        }
        if (!wide.isEmpty()) {
            data.forEach((path, listed) -> {
                if (wide.contains(new DeleteIndex.WholeTable())
                        || wide.contains(DeleteIndex.partition(listed.file()))) {
                    paths.add(path);
                }
            });
        }
        return paths;
    }

    private static @Nullable Set<DeleteIndex.Identity> deletesOf(@Nullable FileScanTask entry) {
        return entry == null
                ? null
                : entry.deletes().stream().map(DeleteIndex.Identity::of).collect(Collectors.toSet());
    }

    /** The files that are in exactly one of the two lists. */
    private static <F> List<Listed<F>> unmatched(
            List<Listed<F>> first, List<Listed<F>> second, Function<F, Object> identity) {
        Map<Object, Listed<F>> left = new HashMap<>();
        first.forEach(listed -> left.put(identity.apply(listed.file()), listed));
        List<Listed<F>> found = new ArrayList<>();
        for (Listed<F> listed : second) {
            if (left.remove(identity.apply(listed.file())) == null) {
                found.add(listed);
            }
        }
        found.addAll(left.values());
        return found;
    }

    private static <F> List<Listed<F>> onlyIn(Map<String, List<Listed<F>>> manifests, Map<String, ?> others) {
        return manifests.entrySet().stream()
                .filter(manifest -> !others.containsKey(manifest.getKey()))
                .flatMap(manifest -> manifest.getValue().stream())
                .toList();
    }

    private static <F extends ContentFile<F>> Map<String, List<Listed<F>>> read(
            List<ManifestFile> manifests,
            Map<String, List<Listed<F>>> known,
            Table table,
            Function<ManifestFile, ManifestReader<F>> open,
            Set<Integer> bounded) {
        Map<String, List<Listed<F>>> all = new HashMap<>();
        for (ManifestFile manifest : manifests) {
            List<Listed<F>> files = known.get(manifest.path());
            if (files == null) {
                files = new ArrayList<>();
                PartitionSpec spec = requireNonNull(table.specs().get(manifest.partitionSpecId()));
                try (ManifestReader<F> reader = open.apply(manifest)) {
                    for (F file : reader) {
                        files.add(new Listed<>(
                                bounded.isEmpty() ? file.copyWithoutStats() : file.copyWithStats(bounded), spec));
                    }
                } catch (IOException e) {
                    throw new UncheckedIOException("Cannot read manifest " + manifest.path() + ": " + e, e);
                }
            }
            all.put(manifest.path(), files);
        }
        return all;
    }
}
