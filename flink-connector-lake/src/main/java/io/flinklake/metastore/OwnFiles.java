package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import io.flinklake.io.Folders;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Deletes a table's files, and only those that it can prove to be the table's own. Every deletion goes through this class,
 * except that a writer removes its own uncommitted files through {@code UncommittedFiles}.
 *
 * <p>A file is a table's own if it lies in the table's folder or in its {@code write.data.path}. That leaves out imported
 * files, and the files of the table that this one is a copy of. Whether a file is still needed is for the caller to know.
 */
public final class OwnFiles {
    private final FileIO io;
    private final List<String> folders;

    private OwnFiles(FileIO io, List<String> folders) {
        this.io = io;
        this.folders = folders;
    }

    /**
     * Refuses a table whose files may not be deleted, or whose metadata may name files in a way that we do not know.
     *
     * @param action for the message, such as "expire snapshots"
     */
    public static OwnFiles of(TableLocation location, Table table, String action) {
        TableMetadata state = ((HasTableOperations) table).operations().current();
        if (!mayDelete(table)) {
            throw new ValidationException(
                    "Cannot %s of %s: its property '%s' is false, so other tables may share its files. If none does, reset the property with ALTER TABLE."
                            .formatted(action, location, TableProperties.GC_ENABLED));
        }
        TableSupport.unsupportedFeature(state).ifPresent(feature -> {
            throw new ValidationException("Cannot %s of %s: %s is not supported. Use the engine that made it."
                    .formatted(action, location, feature));
        });
        return new OwnFiles(location.io(), foldersOf(location, table));
    }

    public static boolean mayDelete(Table table) {
        return PropertyUtil.propertyAsBoolean(table.properties(), TableProperties.GC_ENABLED, true);
    }

    /** The files that a table needs and does not own. */
    public static Stream<String> borrowedBy(TableLocation location, Table table) {
        OwnFiles own = new OwnFiles(location.io(), foldersOf(location, table));
        return NeededFiles.of(table).all().filter(file -> !own.contains(file));
    }

    /** Returns the files that were the table's own. It leaves the others alone. */
    public List<String> delete(Collection<String> files) {
        List<String> own = files.stream().filter(this::contains).toList();
        own.forEach(io::deleteFile);
        return own;
    }

    /** For a file that only flink-lake makes, such as an index segment. */
    public static void deleteInside(FileIO io, String folder, String file) {
        checkInside(folder, file);
        io.deleteFile(file);
    }

    /** The same for a whole folder. */
    public static void deleteFolderInside(FileIO io, String parent, String folder) {
        checkInside(parent, folder);
        Folders.delete(io, folder);
    }

    /** Applies {@code write.metadata.delete-after-commit.enabled}. The log of a copied table names the original's files. */
    public static void deleteOldMetadata(FileIO io, String folder, @Nullable TableMetadata base, TableMetadata next) {
        if (base != null && next.propertyAsBoolean(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, false)) {
            Set<String> dropped = new HashSet<>();
            base.previousFiles().forEach(entry -> dropped.add(entry.file()));
            next.previousFiles().forEach(entry -> dropped.remove(entry.file()));
            new OwnFiles(io, List.of(folder)).delete(dropped);
        }
    }

    private boolean contains(String file) {
        return folders.stream().anyMatch(folder -> FileLocations.isLiterallyInside(file, folder));
    }

    /** A copy has the original's properties, so its data folder may be the original's too. */
    private static List<String> foldersOf(TableLocation location, Table table) {
        if (!FileLocations.canonical(table.location()).equals(FileLocations.canonical(location.path()))) {
            return List.of(location.path());
        }
        return List.of(
                location.path(),
                table.location(),
                table.properties().getOrDefault(TableProperties.WRITE_DATA_LOCATION, location.path()));
    }

    private static void checkInside(String folder, String location) {
        if (!FileLocations.isLiterallyInside(location, folder)) {
            throw new IllegalArgumentException("Cannot delete " + location + ": it lies outside " + folder);
        }
    }
}
