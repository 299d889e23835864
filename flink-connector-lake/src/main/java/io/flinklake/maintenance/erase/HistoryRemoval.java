package io.flinklake.maintenance.erase;

import io.flinklake.commit.TableUpdates;
import io.flinklake.io.FileLocations;
import io.flinklake.io.Folders;
import io.flinklake.io.StoredFiles;
import io.flinklake.maintenance.expire.ConsumerTag;
import io.flinklake.maintenance.expire.OrphanFiles;
import io.flinklake.metastore.NeededFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TombstoneFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.ExpireSnapshots;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.util.SnapshotUtil;

/** Removes all snapshots before or beside a given one, with their files, or names what prevents that. */
final class HistoryRemoval {
    /** Lists the files to delete. Once their snapshots are gone, nothing else would lead a second run to them. */
    private static final String JOURNALS = "/_lake/erasures";

    private static final Duration POLL = Duration.ofMillis(250);

    private final TableLocation location;
    private final Supplier<Stream<TableLocation>> otherTables;

    HistoryRemoval(TableLocation location, Supplier<Stream<TableLocation>> otherTables) {
        this.location = location;
        this.otherTables = otherTables;
    }

    /**
     * Returns the number of deleted files.
     *
     * @param clean the oldest snapshot to keep
     * @param grace how long after that snapshot the earlier ones stay
     * @param start when the erasure began. Older files that no snapshot lists may hold the rows too
     */
    long run(long clean, Duration grace, Instant start) throws IOException, InterruptedException {
        Table table = awaitReaders(clean, grace);
        List<Snapshot> earlier = notAfter(table, clean);
        if (!earlier.isEmpty()) {
            writeJournal(NeededFiles.ofNewest(table, state -> List.of(state.snapshot(clean)))
                    .neededOnlyBy(table, earlier, location.path()));
            TableUpdates.retrying(location, state -> {
                refuseHolders(state, clean);
                ExpireSnapshots expiry =
                        state.expireSnapshots().expireOlderThan(0).cleanupLevel(ExpireSnapshots.CleanupLevel.NONE);
                earlier.forEach(snapshot -> expiry.expireSnapshotId(snapshot.snapshotId()));
                expiry.commit();
                return true;
            });
        }
        long deleted = deleteJournaledFiles() + OldMetadata.deleteIfTheyHoldValues(location, table);
        return deleted + deleteOrphans(start);
    }

    private Table awaitReaders(long clean, Duration grace) throws InterruptedException {
        Table table = location.load();
        if (!SnapshotUtil.currentAncestorIds(table).contains(clean)) {
            throw unfinished("another job has expired or rolled back snapshots meanwhile", "Run this again");
        }
        Instant latest = Instant.now().plus(grace);
        Instant earliest =
                Instant.ofEpochMilli(table.snapshot(clean).timestampMillis()).plus(grace);
        // Nothing shows where a stream without a consumer id is, so it gets the whole time.
        while (!notAfter(table, clean).isEmpty()
                && Instant.now().isBefore(latest)
                && (Instant.now().isBefore(earliest)
                        || holders(table, clean).stream().anyMatch(ref -> ref.startsWith("consumer")))) {
            Thread.sleep(POLL.toMillis());
            table.refresh();
        }
        refuseHolders(table, clean);
        return table;
    }

    private void refuseHolders(Table table, long clean) {
        List<String> holders = holders(table, clean);
        if (!holders.isEmpty()) {
            throw unfinished(
                    "other snapshots, which may hold them, are kept by " + String.join(", ", holders),
                    "Let a running consumer catch up, or give it a longer `wait`. Call drop_consumer for a retired one, and drop_tag or drop_branch for the others. Then run this again");
        }
    }

    private static List<String> holders(Table table, long clean) {
        Set<Long> earlier =
                notAfter(table, clean).stream().map(Snapshot::snapshotId).collect(Collectors.toSet());
        return table.refs().entrySet().stream()
                .filter(ref -> earlier.contains(ref.getValue().snapshotId()))
                .map(ref -> ConsumerTag.consumerOf(ref.getKey())
                        .map(id -> "consumer '" + id + "'")
                        .orElse((ref.getValue().isTag() ? "tag '" : "branch '") + ref.getKey() + "'"))
                .distinct()
                .sorted()
                .toList();
    }

    /**
     * The snapshots other than the given one and those that lead from it to the current one. A branch that starts after
     * it counts too, since the rows may have been written there.
     */
    private static List<Snapshot> notAfter(Table table, long clean) {
        List<Long> line = SnapshotUtil.currentAncestorIds(table);
        Set<Long> kept = new HashSet<>(line.subList(0, line.indexOf(clean) + 1));
        kept.add(clean);
        return StreamSupport.stream(table.snapshots().spliterator(), false)
                .filter(snapshot -> !kept.contains(snapshot.snapshotId()))
                .toList();
    }

    private void writeJournal(List<String> files) throws IOException {
        try (OutputStream out = location.io()
                .newOutputFile(location.path() + JOURNALS + "/" + UUID.randomUUID() + ".txt")
                .create()) {
            out.write(files.stream()
                    .map(file -> file + "\0")
                    .collect(Collectors.joining())
                    .getBytes(StandardCharsets.UTF_8));
        }
    }

    private long deleteJournaledFiles() throws IOException {
        FileIO io = location.io();
        List<String> journals = StoredFiles.beneath(io, location.path() + JOURNALS).stream()
                .map(FileInfo::location)
                .toList();
        Set<String> files = new TreeSet<>();
        for (String journal : journals) {
            try (InputStream in = io.newInputFile(journal).newStream()) {
                List<String> names = List.of(new String(in.readAllBytes(), StandardCharsets.UTF_8).split("\0", -1));
                // What follows the last terminator is empty, or was cut short.
                files.addAll(names.subList(0, names.size() - 1));
            }
        }
        Table table = location.load();
        NeededFiles needed = NeededFiles.ofNewest(table);
        files.removeIf(file -> needed.contains(file, location.path()));
        List<NeededFiles> theirs = SharedFolders.tablesInside(location, otherTables.get()).stream()
                .map(NeededFiles::ofRemaining)
                .toList();
        List<String> deleted = OwnFiles.of(location, table, "erase rows")
                .delete(files.stream()
                        .filter(file -> theirs.stream().noneMatch(other -> other.contains(file, location.path())))
                        .toList());
        // The name of a partition's folder is a value too.
        deleted.stream()
                .map(file -> file.substring(0, file.lastIndexOf('/')))
                .distinct()
                .forEach(folder -> Folders.deletePartitionIfEmpty(io, folder));
        deleted.forEach(files::remove);
        files.removeIf(file -> !io.newInputFile(file).exists());
        if (!files.isEmpty()) {
            throw unfinished(
                    "they may be in files that were imported, or that another table needs: " + some(files),
                    "Delete those files yourself, and run this again");
        }
        OwnFiles.deleteInside(io, location.path(), journals);
        return deleted.size();
    }

    /** Young orphans cannot be told from the files of a running job, so only the user can have them deleted. */
    private long deleteOrphans(Instant start) {
        long deleted = OrphanFiles.remove(location, OrphanFiles.DEFAULT_AGE, otherTables.get())
                .size();
        List<String> young =
                OrphanFiles.find(location, Duration.between(start, Instant.now()), otherTables.get()).stream()
                        .map(FileInfo::location)
                        .filter(file -> !StoredFiles.isMetadataFile(file))
                        // Tombstones and deletion vectors hold no values.
                        .filter(file -> !FileLocations.isInside(file, TombstoneFile.folderOf(location.path()))
                                && !file.endsWith(".puffin"))
                        .toList();
        if (!young.isEmpty()) {
            throw unfinished(
                    "they may be in files that no job has committed: " + some(young),
                    "If a running or stopped job will commit those, wait for that. Otherwise call remove_orphan_files with a short 'older_than'. Then run this again");
        }
        return deleted;
    }

    private static String some(Collection<String> files) {
        return files.stream().limit(10).collect(Collectors.joining(", "))
                + (files.size() > 10 ? " and " + (files.size() - 10) + " more" : "");
    }

    private ValidationException unfinished(String reason, String remedy) {
        return new ValidationException(
                "Cannot finish erasing rows of %s. They are deleted, but %s. %s.".formatted(location, reason, remedy));
    }
}
