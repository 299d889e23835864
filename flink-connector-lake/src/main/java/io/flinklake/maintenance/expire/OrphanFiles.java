package io.flinklake.maintenance.expire;

import io.flinklake.index.IndexRefresh;
import io.flinklake.io.Folders;
import io.flinklake.io.StoredFiles;
import io.flinklake.metastore.NeededFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.Sidecars;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.metastore.TombstoneFile;
import io.flinklake.write.merge.ChangeFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.FileInfo;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the files in a table's own folders that nothing refers to: those of failed jobs, and dead index segments. */
public final class OrphanFiles {
    /**
     * The default minimum age of an orphan. It is longer than a job is likely to run, or a stopped sink is likely to
     * wait with uncommitted files.
     */
    public static final Duration DEFAULT_AGE = Duration.ofDays(3);

    private static final Logger LOG = LoggerFactory.getLogger(OrphanFiles.class);
    private static final List<String> FOLDERS = List.of(
            "data",
            "metadata",
            "_lake/keys",
            "_lake/indexes",
            Sidecars.FOLDER,
            TombstoneFile.FOLDER,
            ChangeFormat.FOLDER);

    private static final String ACTION = "remove orphan files";

    private OrphanFiles() {}

    /**
     * Returns the orphan files in an order that is safe for deletion: a segment's listing comes before its entries.
     *
     * @param otherTables the tables that might keep files in this table's folder
     */
    public static List<FileInfo> find(TableLocation location, Duration olderThan, Stream<TableLocation> otherTables) {
        location.checkWritable();
        Table table = location.load();
        var unused = OwnFiles.of(location, table, ACTION);
        TableSupport.checkNotMoved(
                location, ((HasTableOperations) table).operations().current());
        long before = System.currentTimeMillis() - olderThan.toMillis();
        // List the files before loading the newest metadata, so that every listed file that has been committed is seen
        // as needed.
        List<FileInfo> listed = FOLDERS.stream()
                .flatMap(folder -> withoutOtherTables(
                        StoredFiles.beneath(location.io(), location.path() + "/" + folder), location, folder))
                .filter(file -> !isMarker(file.location()))
                .toList();
        LOG.info(
                "Listed {} files of {}; reading its manifests to find the orphans among them", listed.size(), location);
        NeededFiles needed = NeededFiles.ofNewest(table);
        List<FileInfo> unlisted = listed.stream()
                .filter(file -> !needed.contains(file.location(), location.path()))
                .toList();
        List<Predicate<String>> keepers = new ArrayList<>(List.of(IndexRefresh.neededFiles(location, table)));
        UnlistedMetadata metadata = new UnlistedMetadata(location, table);
        metadata.checkNoOtherLog();
        unlisted.stream()
                .map(FileInfo::location)
                .filter(UnlistedMetadata::describesState)
                .flatMap(file -> metadata.keptBy(file).stream())
                .forEach(keepers::add);
        List<FileInfo> orphans = without(keepers, unlisted.stream().filter(file -> file.createdAtMillis() <= before));
        if (orphans.isEmpty()) {
            return orphans;
        }
        List<Predicate<String>> others = SharedFolders.tablesInside(location, otherTables).stream()
                .map(NeededFiles::ofRemaining)
                .<Predicate<String>>map(theirs -> file -> theirs.contains(file, location.path()))
                .toList();
        return without(others, orphans.stream());
    }

    public static List<FileInfo> remove(TableLocation location, Duration olderThan, Stream<TableLocation> otherTables) {
        List<FileInfo> orphans = find(location, olderThan, otherTables);
        Set<String> deleted = Set.copyOf(OwnFiles.of(location, location.load(), ACTION)
                .delete(orphans.stream().map(FileInfo::location).toList()));
        return orphans.stream()
                .filter(file -> deleted.contains(file.location()))
                .toList();
    }

    private static List<FileInfo> without(List<Predicate<String>> keepers, Stream<FileInfo> files) {
        return files.filter(file -> keepers.stream().noneMatch(keeper -> keeper.test(file.location())))
                .sorted(Comparator.comparing(FileInfo::location))
                .toList();
    }

    /** Leaves out the files of any other table that is nested inside this table's folder. */
    private static Stream<FileInfo> withoutOtherTables(List<FileInfo> files, TableLocation location, String folder) {
        int ownLength = location.path().length() + 1;
        Set<String> tables = StoredFiles.tablesAmong(files).stream()
                .filter(table -> table.length() > ownLength + folder.length())
                .collect(Collectors.toSet());
        return files.stream().filter(file -> tables.stream().noneMatch(file.location()::startsWith));
    }

    private static boolean isMarker(String location) {
        String name = location.substring(location.lastIndexOf('/') + 1);
        return name.isEmpty() || Folders.isHidden(name) || name.equals("version-hint.text");
    }
}
