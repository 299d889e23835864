package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import io.flinklake.io.Folders;
import io.flinklake.io.StoredFiles;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the other tables that keep files in a table's folder, and keeps new tables from doing so. */
public final class SharedFolders {
    /** The table property with the previous values of {@code write.data.path}, one per line. */
    public static final String EARLIER_DATA_PATHS = "lake.earlier-data-paths";

    private static final Logger LOG = LoggerFactory.getLogger(SharedFolders.class);

    /** The properties that say where a table's files go or went, including two that Iceberg has deprecated. */
    private static final List<String> PATHS = List.of(
            TableProperties.WRITE_DATA_LOCATION,
            TableProperties.WRITE_METADATA_LOCATION,
            "write.object-storage.path",
            "write.folder-storage.path",
            EARLIER_DATA_PATHS);

    private SharedFolders() {}

    /**
     * The tables among {@code others} that may have files in this table's folder. One that cannot be opened is skipped.
     */
    public static List<Table> tablesInside(TableLocation table, Stream<TableLocation> others) {
        return others.filter(other -> !other.equals(table))
                .flatMap(other ->
                        open(other)
                                .filter(found -> !isAlias(other, table) && mayHaveFilesIn(found, table.path()))
                                .stream())
                .toList();
    }

    /** Whether a table references a file in a folder. */
    public static boolean needsFilesIn(Table table, String folder) {
        return NeededFiles.ofRemaining(table).all().anyMatch(file -> FileLocations.isInside(file, folder));
    }

    /** The tables in the parent folder of a table that is addressed by its path. */
    public static Stream<TableLocation> beside(TableLocation table) {
        String parent = table.path().substring(0, table.path().lastIndexOf('/'));
        // A table that fills a bucket has no parent.
        return parent.endsWith(":/") ? Stream.empty() : tablesIn(table, parent);
    }

    /** The tables whose folders lie directly in a folder, which is reached in the same way as {@code near}. */
    public static Stream<TableLocation> tablesIn(TableLocation near, String parent) {
        FileIO io = near.io();
        return Folders.names(io, parent.endsWith(":") ? parent + "/" : parent).stream()
                .filter(name -> Warehouse.isLegal(name) && isTable(io, parent + "/" + name))
                .map(name -> near.at(parent + "/" + name));
    }

    /** Finds the folder of another table that contains a location. */
    public static Optional<String> tableAround(FileIO io, String location, @Nullable String ownFolder) {
        for (Path folder = new Path(location); folder != null; folder = folder.getParent()) {
            String path = folder.toString();
            if (ownFolder != null && FileLocations.canonical(path).equals(FileLocations.canonical(ownFolder))) {
                break;
            } else if (isTable(io, path.replaceFirst("/$", ""))) {
                return Optional.of(path);
            }
        }
        return Optional.empty();
    }

    /** Refuses a new value of {@code write.data.path} that lies in another table's folder. */
    public static void checkDataPath(String table, TableLocation own, @Nullable String dataPath) {
        Optional.ofNullable(dataPath)
                .flatMap(path -> tableAround(own.io(), path, own.path()))
                .ifPresent(other -> {
                    throw new ValidationException(
                            "Invalid option '%s' for table %s: %s lies in the folder of the table at %s, whose clean-up would delete the rows. Choose another folder. If LIKE has copied the option, add EXCLUDING OPTIONS."
                                    .formatted(TableProperties.WRITE_DATA_LOCATION, table, dataPath, other));
                });
    }

    /**
     * The properties that record the old {@code write.data.path} when it is changed or unset; empty if there is none.
     */
    public static Map<String, String> recallDataPath(Map<String, String> properties, @Nullable String next) {
        String old = properties.get(TableProperties.WRITE_DATA_LOCATION);
        String earlier = properties.get(EARLIER_DATA_PATHS);
        return old == null || old.equals(next)
                ? Map.of()
                : Map.of(EARLIER_DATA_PATHS, earlier == null ? old : earlier + "\n" + old);
    }

    private static boolean isTable(FileIO io, String folder) {
        try {
            return Folders.names(io, folder + "/metadata").stream().anyMatch(StoredFiles::isMetadataFile);
        } catch (UncheckedIOException e) {
            LOG.debug("Cannot tell whether {} is a table", folder, e);
            return false;
        }
    }

    /**
     * Whether two paths lead to the same table, as through a symbolic link. Two catalog entries never do, as each has
     * its own commits.
     */
    private static boolean isAlias(TableLocation one, TableLocation other) {
        return one.isPath()
                && other.isPath()
                && FileLocations.canonical(one.path()).equals(FileLocations.canonical(other.path()));
    }

    /** A table with a name mapping has imported files, as by Spark's or PyIceberg's {@code add_files}, from anywhere. */
    private static boolean mayHaveFilesIn(Table table, String folder) {
        return table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING)
                || Stream.concat(
                                Stream.of(table.location()),
                                PATHS.stream()
                                        .map(table.properties()::get)
                                        .filter(Objects::nonNull)
                                        .flatMap(String::lines))
                        .anyMatch(path -> FileLocations.isInside(path, folder));
    }

    private static Optional<Table> open(TableLocation location) {
        try {
            return Optional.of(location.load());
        } catch (RuntimeException e) {
            LOG.warn("Cannot tell whether table {} shares a folder with the one that is being cleaned up", location, e);
            return Optional.empty();
        }
    }

    /** The files that a table needs, without those that any of some other tables needs too. */
    public static List<String> filesOnlyOf(TableLocation location, Table table, List<Table> others) {
        List<NeededFiles> theirs = others.stream().map(NeededFiles::ofRemaining).toList();
        return NeededFiles.ofRemaining(table)
                .all()
                .filter(file -> theirs.stream().noneMatch(other -> other.contains(file, location.path())))
                .toList();
    }
}
