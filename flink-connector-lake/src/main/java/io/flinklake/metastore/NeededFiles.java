package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import io.flinklake.io.ProgressLog;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.LakeInternals;
import org.apache.iceberg.ManifestContent;
import org.apache.iceberg.ManifestFile;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestReader;
import org.apache.iceberg.ReachableFileUtil;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.NotFoundException;

/** The files that some snapshots of a table need, by their full paths. */
public final class NeededFiles {
    /** Locations grouped by file name, so that only the few files with the same name have to be canonicalized. */
    private final Map<String, Set<String>> locations = new HashMap<>();

    private NeededFiles() {}

    /** Every file that one state of a table references, including its metadata files. */
    public static NeededFiles of(Table table) {
        return of(table, table.snapshots(), missing -> {
            throw missing;
        });
    }

    /** Like {@link #ofNewest}, but for a damaged or moved table it gives the files that its remaining manifests list. */
    public static NeededFiles ofRemaining(Table table) {
        try {
            return ofNewest(table);
        } catch (NotFoundException e) {
            return of(table, table.snapshots(), missing -> {});
        }
    }

    private static NeededFiles of(Table table, Iterable<Snapshot> snapshots, Consumer<NotFoundException> onMissing) {
        NeededFiles needed = new NeededFiles();
        needed.add(table, snapshots, new NeededFiles(), onMissing);
        ReachableFileUtil.metadataFileLocations(table, false).forEach(needed::add);
        ReachableFileUtil.statisticsFilesLocations(table).forEach(needed::add);
        TombstoneFile.ofAllBranches(table.properties()).forEach(file -> needed.add(file.pathIn(table.location())));

        return needed;
    }

    /**
     * Whether a file is needed, under any spelling of its location. Another machine may reach the table's folder
     * through another mount point or host, and a copied table still names its files by the original's folder. A file
     * therefore also matches if its whole path relative to the table's folder does. A false match only keeps a file
     * that could have been deleted.
     */
    public boolean contains(String location, String tableFolder) {
        Set<String> namesakes = locations.getOrDefault(FileLocations.name(location), Set.of());
        if (namesakes.isEmpty() || namesakes.contains(location)) {
            return !namesakes.isEmpty();
        }
        String canonical = FileLocations.canonical(location);
        String ending = FileLocations.isLiterallyInside(location, tableFolder)
                ? FileLocations.plain(location)
                        .substring(FileLocations.plain(tableFolder).length())
                : FileLocations.plain(location);
        return namesakes.stream()
                .anyMatch(other -> FileLocations.plain(other).endsWith(ending)
                        || FileLocations.canonical(other).equals(canonical));
    }

    public Stream<String> all() {
        return locations.values().stream().flatMap(Set::stream);
    }

    /** The files that the expired snapshots needed and that are not in this set. */
    public List<String> neededOnlyBy(Table earlier, Collection<Snapshot> expired, String tableFolder) {
        NeededFiles theirs = new NeededFiles();
        // A concurrent expiry may have deleted some of their manifests already.
        theirs.add(earlier, expired, this, missing -> {});
        ReachableFileUtil.statisticsFilesLocations(earlier).forEach(theirs::add);
        return theirs.all().filter(location -> !contains(location, tableFolder)).toList();
    }

    /** Adds the files of some snapshots, but skips the manifests that {@code others} already has. */
    private void add(
            Table table, Iterable<Snapshot> snapshots, NeededFiles others, Consumer<NotFoundException> onMissing) {
        ProgressLog progress = new ProgressLog(
                "Reading the snapshots of " + table.name(),
                StreamSupport.stream(snapshots.spliterator(), false).count());
        for (Snapshot snapshot : snapshots) {
            progress.advance();
            List<ManifestFile> manifests = List.of();
            try {
                manifests = LakeInternals.manifests(snapshot, table.io());
            } catch (NotFoundException e) {
                onMissing.accept(e);
            }
            for (ManifestFile manifest : manifests) {
                try {
                    if (!others.lists(manifest.path()) && add(manifest.path())) {
                        addLiveFiles(table, manifest);
                    }
                } catch (NotFoundException e) {
                    onMissing.accept(e);
                }
            }
            if (snapshot.manifestListLocation() != null) {
                add(snapshot.manifestListLocation());
            }
            Sidecars.of(snapshot, table.location()).forEach(this::add);
        }
    }

    private void addLiveFiles(Table table, ManifestFile manifest) {
        try (ManifestReader<? extends ContentFile<?>> files = manifest.content() == ManifestContent.DATA
                ? ManifestFiles.read(manifest, table.io(), table.specs())
                : ManifestFiles.readDeleteManifest(manifest, table.io(), table.specs())) {
            files.select(List.of(DataFile.FILE_PATH.name())).forEach(file -> add(file.location()));
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot read manifest " + manifest.path() + ": " + e, e);
        }
    }

    private boolean lists(String location) {
        return locations.getOrDefault(FileLocations.name(location), Set.of()).contains(location);
    }

    /** Adds a location, and returns false if it was already present. */
    private boolean add(String location) {
        return locations
                .computeIfAbsent(FileLocations.name(location), name -> new HashSet<>(2))
                .add(location);
    }

    /** Like {@link #of}, for the table's newest state. It retries if a concurrent expiry removes files meanwhile. */
    public static NeededFiles ofNewest(Table table) {
        return ofNewest(table, Table::snapshots);
    }

    /** Like {@link #ofNewest(Table)}, for some of that state's snapshots. */
    public static NeededFiles ofNewest(Table table, Function<Table, Iterable<Snapshot>> snapshots) {
        TableOperations operations = ((HasTableOperations) table).operations();
        while (true) {
            TableMetadata state = operations.refresh();
            try {
                Table fixed = new BaseTable(new StaticTableOperations(state, table.io()), table.name());
                return of(fixed, snapshots.apply(fixed), missing -> {
                    throw missing;
                });
            } catch (NotFoundException e) {
                TableMetadata later = operations.refresh();
                if (state.snapshots().stream().allMatch(snapshot -> later.snapshot(snapshot.snapshotId()) != null)) {
                    throw e;
                }
            }
        }
    }
}
