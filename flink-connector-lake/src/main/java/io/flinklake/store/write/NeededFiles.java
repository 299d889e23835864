package io.flinklake.store.write;

import io.flinklake.store.TableLocation;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.HasTableOperations;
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
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * The files that some snapshots of a table need. They are told by their names alone, since one file can be spelt with
 * several schemes, hosts and links. That can only keep too much.
 */
public final class NeededFiles {
    private final Map<String, String> locations = new HashMap<>();

    private NeededFiles() {}

    /** All that one state of a table refers to, its metadata files too. */
    public static NeededFiles of(Table table) {
        NeededFiles needed = new NeededFiles();
        needed.add(table, table.snapshots(), new NeededFiles());
        ReachableFileUtil.metadataFileLocations(table, false).forEach(needed::add);
        ReachableFileUtil.statisticsFilesLocations(table).forEach(needed::add);
        return needed;
    }

    public boolean contains(String location) {
        return locations.containsKey(name(location));
    }

    /** The locations of what expired snapshots needed, and these do not. */
    List<String> onlyOf(Table earlier, Collection<Snapshot> expired) {
        NeededFiles theirs = new NeededFiles();
        theirs.add(earlier, expired, this);
        ReachableFileUtil.statisticsFilesLocations(earlier).forEach(theirs::add);
        return theirs.locations.values().stream()
                .filter(location -> !contains(location))
                .toList();
    }

    /** Manifests that others need are not read. Without others, a missing one is an error, as its files are unknown. */
    private void add(Table table, Iterable<Snapshot> snapshots, NeededFiles others) {
        for (Snapshot snapshot : snapshots) {
            try {
                for (ManifestFile manifest : snapshot.allManifests(table.io())) {
                    if (!others.contains(manifest.path()) && !manifest.path().equals(add(manifest.path()))) {
                        addLiveFiles(table, manifest);
                    }
                }
            } catch (NotFoundException e) {
                if (others.locations.isEmpty()) {
                    throw e;
                }
            }
            if (snapshot.manifestListLocation() != null) {
                add(snapshot.manifestListLocation());
            }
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

    /** Returns the location that had this name before. */
    private @Nullable String add(String location) {
        return locations.put(name(location), location);
    }

    private static String name(String location) {
        return location.substring(location.lastIndexOf('/') + 1);
    }

    /** As {@link #of}, for the newest state. Another expiry may remove files while they are read. */
    public static NeededFiles ofNewest(Table table) {
        TableOperations operations = ((HasTableOperations) table).operations();
        while (true) {
            TableMetadata state = operations.refresh();
            try {
                return of(new BaseTable(new StaticTableOperations(state, table.io()), table.name()));
            } catch (NotFoundException e) {
                TableMetadata later = operations.refresh();
                if (state.snapshots().stream().allMatch(snapshot -> later.snapshot(snapshot.snapshotId()) != null)) {
                    throw e;
                }
            }
        }
    }

    /** All that a table needs in its own folders; none if its metadata is too damaged to tell. */
    public static List<String> ownedBy(TableLocation location, Table table) {
        try {
            return of(table).locations.values().stream()
                    .filter(isOwn(location, table))
                    .toList();
        } catch (NotFoundException e) {
            return List.of();
        }
    }

    /** Leaves out adopted files, and those of the table that this one is a copy of. */
    static Predicate<String> isOwn(TableLocation location, Table table) {
        boolean isCopy = !withoutScheme(table.location()).equals(withoutScheme(location.path()));
        Predicate<String> inTable = isIn(location.path());
        return isCopy ? inTable : inTable.or(isIn(WritePlan.dataFolder(location, table.properties())));
    }

    /** A file in a folder that the table needs, and that lies outside its own folders. */
    public static Optional<String> foreignIn(String folder, Table table) {
        Predicate<String> own = isIn(table.location())
                .or(isIn(table.properties().getOrDefault(TableProperties.WRITE_DATA_LOCATION, table.location())));
        return of(table).locations.values().stream()
                .filter(isIn(folder).and(own.negate()))
                .findAny();
    }

    private static Predicate<String> isIn(String folder) {
        String prefix = withoutScheme(folder) + "/";
        return file -> withoutScheme(file).startsWith(prefix);
    }

    /** The host stays, as another bucket holds other files. */
    private static String withoutScheme(String location) {
        return LocationUtil.stripTrailingSlash(location)
                .replaceFirst("^[A-Za-z][A-Za-z0-9+.-]*:", "")
                .replaceFirst("^///", "/");
    }
}
