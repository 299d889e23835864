package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import io.flinklake.io.Folders;
import io.flinklake.io.ProgressLog;
import io.flinklake.io.store.StoreKind;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.PropertyUtil;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.util.ThreadPools;
import org.jspecify.annotations.Nullable;

/**
 * Deletes a table's files, but only those that provably belong to it. Every deletion goes through this class, except
 * that a writer removes its own uncommitted files through {@code UncommittedFiles}.
 *
 * <p>A table owns a file that lies in its folder or in its {@code write.data.path}. That excludes imported files and,
 * for a copied table, the files of the original. The caller must make sure that a file is no longer needed.
 */
public final class OwnFiles {
    /** The table property with the folders from which files have been imported, one per line. */
    public static final String IMPORTED_FROM = "lake.imported-from";

    private final FileIO io;
    private final List<String> folders;

    private OwnFiles(FileIO io, List<String> folders) {
        this.io = io;
        this.folders = folders;
    }

    /**
     * Creates a deleter for a table. It rejects a table with {@code gc.enabled=false}, or with an unsupported feature,
     * whose metadata may reference files in ways that we do not know.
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

    /** Deletes those of the files that the table owns, and returns them. The others are left alone. */
    public List<String> delete(Collection<String> files) {
        List<String> own = files.stream().filter(this::contains).toList();
        ProgressLog progress = new ProgressLog("Deleting files of " + folders.get(0), own.size());
        // Each deletion in an object store is a request, so several run at once.
        Tasks.foreach(own)
                .executeWith(
                        own.size() > 1 && StoreKind.isRemote(own.get(0)) ? ThreadPools.getDeleteWorkerPool() : null)
                .stopOnFailure()
                .throwFailureWhenFinished()
                .run(file -> {
                    io.deleteFile(file);
                    progress.advance();
                });
        return own;
    }

    /** Deletes a file that only flink-lake creates, such as an index segment. It must lie inside the folder. */
    public static void deleteInside(FileIO io, String folder, String file) {
        checkInside(folder, file);
        io.deleteFile(file);
    }

    /** Deletes those of the files that lie inside the folder. */
    public static void deleteInside(FileIO io, String folder, Collection<String> files) {
        new OwnFiles(io, List.of(folder)).delete(files);
    }

    /** Deletes a whole folder, which must lie inside its parent. */
    public static void deleteFolderInside(FileIO io, String parent, String folder) {
        checkInside(parent, folder);
        Folders.delete(io, folder);
    }

    /**
     * Applies {@code write.metadata.delete-after-commit.enabled}. It deletes only inside the table's folder, because
     * the metadata log of a copied table lists the original's files.
     */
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

    /**
     * The folders whose files a table owns. A copied table owns only the folder that it is in: it inherits the
     * original's properties, so its {@code write.data.path} may be the original's too.
     */
    private static List<String> foldersOf(TableLocation location, Table table) {
        if (!FileLocations.canonical(table.location()).equals(FileLocations.canonical(location.path()))) {
            return List.of(location.path());
        }
        String dataPath = table.properties().getOrDefault(TableProperties.WRITE_DATA_LOCATION, location.path());
        // Another engine may have pointed the data path at imported files.
        boolean holdsImports = table.properties()
                .getOrDefault(IMPORTED_FROM, "")
                .lines()
                .anyMatch(
                        source -> FileLocations.isInside(source, dataPath) || FileLocations.isInside(dataPath, source));
        return List.of(location.path(), table.location(), holdsImports ? location.path() : dataPath);
    }

    /** The value of {@link #IMPORTED_FROM} after an import from a folder. */
    public static String importedFrom(Table table, String folder) {
        List<String> earlier =
                table.properties().getOrDefault(IMPORTED_FROM, "").lines().toList();
        return Stream.concat(
                        earlier.stream(),
                        Stream.of(folder)
                                .filter(added ->
                                        earlier.stream().noneMatch(known -> FileLocations.isInside(added, known))))
                .collect(Collectors.joining("\n"));
    }

    private static void checkInside(String folder, String location) {
        if (!FileLocations.isLiterallyInside(location, folder)) {
            throw new IllegalArgumentException("Cannot delete " + location + ": it lies outside " + folder);
        }
    }
}
