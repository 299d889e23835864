package io.flinklake.metastore;

import io.flinklake.io.AtomicPublisher;
import io.flinklake.io.FileStamp;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.LocalDisk;
import io.flinklake.io.MetadataFolder;
import io.flinklake.io.MetadataFolder.Version;
import io.flinklake.io.UncommittedFiles;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigInteger;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;
import org.apache.flink.api.common.time.Deadline;
import org.apache.flink.core.fs.Path;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits in the layout of Iceberg's {@code HadoopTables}, but with a true create-if-absent: of
 * several processes that publish one version, exactly one is told that it succeeded.
 */
final class PathTableOperations implements TableOperations {
    private static final Logger LOG = LoggerFactory.getLogger(PathTableOperations.class);
    private static final String HINT = "version-hint.text";

    /** The longest time for which a writer can go unnoticed that neither counts versions up nor updates the hint. */
    private static final Duration BETWEEN_LISTINGS = Duration.ofSeconds(30);

    private final MetadataFolder folder;
    private final MetadataFiles files;
    private final FileIO io;
    private final Supplier<AtomicPublisher> publisher;
    private @Nullable Loaded loaded;
    private boolean outdated = true;

    /** The last version that a listing showed to be the newest. */
    private @Nullable Listed listed;

    /**
     * The outcome of a listing.
     *
     * @param hint the stamp of the version hint at that time; null if there was none
     */
    private record Listed(Version newest, @Nullable FileStamp hint, Deadline validity) {}

    private record Loaded(Version version, TableMetadata metadata) {}

    PathTableOperations(String table, FileIO io, Supplier<AtomicPublisher> publisher) {
        this.folder = new MetadataFolder(io, table);
        this.files = new MetadataFiles(table, io);
        this.io = io;
        this.publisher = publisher;
    }

    @Override
    public synchronized @Nullable TableMetadata current() {
        if (outdated) {
            return refresh();
        }
        return loaded == null ? null : loaded.metadata();
    }

    @Override
    public synchronized @Nullable TableMetadata refresh() {
        Loaded newest = readNewest();
        if (loaded != null && (newest == null || !sameTable(loaded.metadata(), newest.metadata()))) {
            throw new ValidationException(
                    "Cannot go on with table %s: it was deleted or replaced while in use. Run the statement"
                            + " again.",
                    folder.table());
        }
        loaded = newest;
        outdated = false;
        return newest == null ? null : newest.metadata();
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Iceberg compares table metadata by identity.
    public synchronized void commit(@Nullable TableMetadata base, TableMetadata next) {
        if (base == next) {
            return;
        }
        ValidationException.check(
                !next.properties().containsKey(TableProperties.WRITE_METADATA_LOCATION),
                "Cannot commit to %s: a table found by its path keeps its metadata there. Unset '%s'.",
                folder.table(),
                TableProperties.WRITE_METADATA_LOCATION);
        if (base != refresh()) {
            throw lostRace();
        }
        BigInteger number =
                loaded == null ? BigInteger.ONE : loaded.version().number().add(BigInteger.ONE);
        String extension = extensionAfter(base);
        Version version = new Version(number, folder.file("v" + number + extension), null);
        String draft = draft(extension);
        AtomicPublisher chosen = publisher.get();
        FileIO drafts = chosen.drafts(io);
        outdated = true;
        try {
            TableMetadataParser.write(next, drafts.newOutputFile(draft));
            publish(chosen, draft, version, next);
        } finally {
            UncommittedFiles.delete(drafts, List.of(draft));
        }
        quietly(() -> remember(version, next));
        quietly(() -> writeHint(number));
        quietly(() -> OwnFiles.deleteOldMetadata(io, folder.table(), base, next));
    }

    @Override
    public FileIO io() {
        return io;
    }

    @Override
    public String metadataFileLocation(String name) {
        return folder.file(name);
    }

    @Override
    public LocationProvider locationProvider() {
        // Ignore the location in the metadata: a copied table must not write into the original's folder.
        return LocationProviders.locationsFor(
                folder.table(), Objects.requireNonNull(current()).properties());
    }

    /**
     * Finds the newest version. The folder of a busy table has tens of thousands of files, so it is listed again only if
     * there is a sign of a commit: the next version, a changed hint, or the removal of the known version.
     */
    private Optional<Version> findNewest() {
        if (folder.isInObjectStore()) {
            // One listing takes fewer requests than looking for the signs.
            return folder.newest();
        }
        FileStamp hint = FileStamp.of(io, folder.file(HINT));
        Listed last = listed;
        if (last != null
                && last.validity().hasTimeLeft()
                && Objects.equals(hint, last.hint())
                && folder.filesAfter(last.newest())
                        .noneMatch(file -> io.newInputFile(file).exists())
                && io.newInputFile(last.newest().location()).exists()) {
            return Optional.of(last.newest());
        }
        Optional<Version> newest = folder.newest();
        listed = newest.map(version -> new Listed(version, hint, Deadline.fromNow(BETWEEN_LISTINGS)))
                .orElse(null);
        return newest;
    }

    private @Nullable Loaded readNewest() {
        Optional<Version> newest = findNewest();
        while (newest.isPresent()) {
            Version version = newest.get();
            try {
                TableMetadata metadata = files.read(version);
                // A table that was deleted and created again may have reached the same version.
                boolean unchanged = loaded != null
                        && loaded.version().location().equals(version.location())
                        && sameTable(loaded.metadata(), metadata);
                return unchanged ? loaded : new Loaded(version, metadata);
            } catch (NotFoundException e) {
                // Later commits may have deleted it since the listing.
                newest = folder.newest();
                if (newest.equals(Optional.of(version))) {
                    throw e;
                }
            }
        }
        return null;
    }

    /** Caches a committed state, unless its definition is new and so may differ from what parsing makes of it. */
    @SuppressWarnings("ReferenceEquality") // A spec that is bound anew equals the stored one, but must not be cached.
    private void remember(Version version, TableMetadata next) {
        TableMetadata stored = loaded == null ? null : loaded.metadata();
        if (stored != null
                && stored.formatVersion() >= 2
                && stored.formatVersion() == next.formatVersion()
                && stored.schemas().equals(next.schemas())
                && stored.sortOrders().equals(next.sortOrders())
                && next.specs().stream().allMatch(spec -> stored.spec(spec.specId()) == spec)) {
            files.remember(version.location(), next);
        }
    }

    private void publish(AtomicPublisher chosen, String draft, Version version, TableMetadata next) {
        boolean won;
        try {
            won = chosen.publish(draft, version.location()) && enteredHistory(version, next);
        } catch (IOException | RuntimeException e) {
            throw new CommitStateUnknownException(
                    new IOException("Cannot tell whether " + version.location() + " was committed: " + e, e));
        }
        if (!won) {
            throw lostRace();
        }
    }

    /**
     * Whether the version that was just published is part of the table's history. Deleting old metadata frees a
     * version's name, so a stalled writer can succeed in publishing a version that the table passed long ago.
     */
    private boolean enteredHistory(Version version, TableMetadata published) throws IOException {
        List<Version> versions = folder.versions();
        if (versions.stream()
                .allMatch(other -> other.location().equals(version.location())
                        || other.number().compareTo(version.number()) < 0)) {
            // A put can be delayed until the table has been dropped, and perhaps created again. Its base is then gone.
            if (loaded == null || !folder.isInObjectStore() || versions.contains(loaded.version())) {
                return true;
            }
            UncommittedFiles.delete(io, List.of(version.location()));
            return false;
        }
        listed = null;
        TableMetadata newest = Objects.requireNonNull(readNewest()).metadata();
        Snapshot added = TableSupport.addedSnapshot(loaded == null ? null : loaded.metadata(), published);
        Snapshot ours = added != null ? added : published.currentSnapshot();
        if (!sameTable(published, newest) || (ours != null && hasRival(newest, ours))) {
            UncommittedFiles.delete(io, List.of(version.location()));
            return false;
        }
        String name = "/" + new Path(version.location()).getName();
        boolean logged = newest.previousFiles().stream()
                .anyMatch(entry ->
                        entry.file().endsWith(name) && entry.timestampMillis() == published.lastUpdatedMillis());
        if (logged || (added != null && newest.snapshot(added.snapshotId()) != null)) {
            return true;
        }
        throw new IOException("the table's history no longer reaches back to it");
    }

    private static boolean hasRival(TableMetadata table, Snapshot ours) {
        // Format version 1 leaves every sequence number at zero.
        return ours.sequenceNumber() > 0
                && table.snapshots().stream()
                        .anyMatch(other -> other.sequenceNumber() == ours.sequenceNumber()
                                && other.snapshotId() != ours.snapshotId());
    }

    private static boolean sameTable(TableMetadata earlier, TableMetadata later) {
        return earlier.uuid() == null || earlier.uuid().equals(later.uuid());
    }

    /**
     * The extension of the next metadata file. Concurrent writers must compete for the same file name, so it depends
     * only on their common base state.
     */
    private static String extensionAfter(@Nullable TableMetadata base) {
        String codec = TableProperties.METADATA_COMPRESSION_DEFAULT;
        return TableMetadataParser.getFileExtension(
                base == null ? codec : base.property(TableProperties.METADATA_COMPRESSION, codec));
    }

    /** Writes {@code version-hint.text}, which only other engines read. */
    private void writeHint(BigInteger number) {
        // An object appears whole, and so needs no draft.
        String file = folder.isInObjectStore() ? folder.file(HINT) : draft(".hint");
        try {
            try (OutputStream out = io.newOutputFile(file).createOrOverwrite()) {
                out.write(number.toString().getBytes(StandardCharsets.UTF_8));
            }
            if (!folder.isInObjectStore()) {
                renameToHint(file);
            }
        } catch (IOException e) {
            throw FlinkFileIO.failure("write", folder.file(HINT), e);
        }
    }

    private void renameToHint(String draft) throws IOException {
        Path hint = new Path(folder.file(HINT));
        if (LocalDisk.holds(hint)) {
            LocalDisk.dropHadoopChecksum(hint);
        } else {
            OwnFiles.deleteInside(io, folder.table(), folder.file(HINT));
        }
        if (!hint.getFileSystem().rename(new Path(draft), hint)) {
            UncommittedFiles.delete(io, List.of(draft));
        }
    }

    private String draft(String extension) {
        return folder.file("draft-" + UUID.randomUUID() + extension);
    }

    private CommitFailedException lostRace() {
        return new CommitFailedException("Cannot commit to %s: another writer committed first", folder.table());
    }

    private void quietly(Runnable housekeeping) {
        try {
            housekeeping.run();
        } catch (RuntimeException e) {
            LOG.warn("Cannot tidy the metadata of {}; the table is not affected", folder.table(), e);
        }
    }
}
