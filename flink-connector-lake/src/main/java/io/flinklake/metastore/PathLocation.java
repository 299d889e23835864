package io.flinklake.metastore;

import io.flinklake.io.AtomicPublisher;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.FolderLogs;
import io.flinklake.io.Folders;
import io.flinklake.io.LocalDisk;
import io.flinklake.io.MetadataFolder;
import io.flinklake.io.RoutingFileIO;
import io.flinklake.io.store.FolderEntry;
import io.flinklake.io.store.Grant;
import io.flinklake.io.store.StoreAccess;
import io.flinklake.io.store.StoreKind;
import io.flinklake.metastore.partition.BoundOperations;
import io.flinklake.secret.Secrets;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LocationUtil;
import org.apache.iceberg.util.PropertyUtil;

/**
 * A table, a Parquet file or a folder of them, found by its path alone.
 *
 * @param storage the options for object stores; empty if Flink's file systems serve all files. They may hold secrets
 */
record PathLocation(String path, Map<String, String> storage) implements TableLocation {
    static final String MARKER = "_lake/table";
    private static final Set<String> TABLE_FOLDERS = Set.of("data", MetadataFolder.NAME);

    static PathLocation parse(String text, Map<String, String> options) {
        if (text.isBlank()) {
            throw new ValidationException("Invalid 'path': it is empty. Name a folder or a file.");
        }
        if (text.matches("(?s)(s3[an]?|gs)://[^/@]*:.*@.*")) {
            throw new ValidationException(
                    "Invalid path '%s': it holds keys. Give them as 's3.access-key-id' and the job option 'lake.secret.BUCKET.s3.secret-access-key'."
                            .formatted(Secrets.redact(text)));
        }
        if (text.matches("(?s)(s3[an]?|gs|abfss?|wasbs?):(?!//).*")) {
            throw new ValidationException(
                    "Invalid path '%s'. Put two slashes after the colon.".formatted(Secrets.redact(text)));
        }
        try {
            Map<String, String> storage = storageOptions(text, options);
            Path path = new Path(text.replaceFirst("^file:(?://localhost(?=/)|(?!/))", ""));
            if (!storage.isEmpty() && StoreKind.of(text, storage) != null) {
                return new PathLocation(LocationUtil.stripTrailingSlash(path.toString()), storage);
            }
            path = path.makeQualified(path.getFileSystem());
            // Flink distinguishes file:///a from file:/a, but one table must have one name.
            return new PathLocation(LocalDisk.holds(path) ? "file:" + path.getPath() : path.toString(), storage);
        } catch (IOException | IllegalArgumentException e) {
            throw new ValidationException("Invalid 'path' '" + text + "': " + e.getMessage(), e);
        }
    }

    /** Without any option, a store is left to Flink's plugin for it, which has its own settings. */
    private static Map<String, String> storageOptions(String path, Map<String, String> options) {
        Map<String, String> storage = new HashMap<>(PropertyUtil.filterProperties(options, StoreKind::isOption));
        if (CatalogFileIO.namesFlinks(storage)) {
            return Map.of();
        }
        if (storage.isEmpty() && StoreKind.of(path, storage) != null && !StoreKind.flinkServes(path)) {
            return Map.of(CatalogProperties.FILE_IO_IMPL, RoutingFileIO.class.getName());
        }
        return Map.copyOf(storage);
    }

    @Override
    public FileIO io() {
        return storage.isEmpty() ? new FlinkFileIO() : RoutingFileIO.of(new StoreAccess(new Grant(storage, List.of())));
    }

    @Override
    public TableLocation at(String other) {
        return parse(other, storage);
    }

    @Override
    public Contents contents() {
        FileIO io = io();
        MetadataFolder metadata = new MetadataFolder(io, path);
        // In an object store, this one request settles the usual case.
        if (metadata.isInObjectStore()
                && !namesMetadataFile()
                && metadata.newest().isPresent()) {
            return Contents.ICEBERG;
        }
        FolderEntry entry = Folders.entry(io, path);
        if (entry == null) {
            return Contents.ABSENT;
        }
        if (entry.isFolder()) {
            return folderContents(metadata);
        }
        return namesMetadataFile() ? Contents.ICEBERG : Contents.PARQUET;
    }

    @Override
    public Table load() {
        TableOperations operations = operations();
        if (operations.current() == null) {
            throw new ValidationException(
                    "Cannot find an Iceberg table at " + path + ". Check 'path', or insert to create one.");
        }
        return new BaseTable(operations, path);
    }

    @Override
    public Optional<Table> loadIfIceberg() {
        // In an object store, looking before loading would be a request of its own.
        if (namesMetadataFile() || !new MetadataFolder(io(), path).isInObjectStore()) {
            return contents() == Contents.ICEBERG ? Optional.of(load()) : Optional.empty();
        }
        TableOperations operations = operations();
        return operations.current() == null ? Optional.empty() : Optional.of(new BaseTable(operations, path));
    }

    @Override
    public TableOperations operations() {
        return new BoundOperations(
                namesMetadataFile()
                        ? new StaticTableOperations(path, io())
                        : new PathTableOperations(path, io(), () -> AtomicPublisher.of(io(), path)));
    }

    @Override
    public void checkWritable() {
        if (namesMetadataFile()) {
            throw new ValidationException("Cannot write to "
                    + path
                    + ": a metadata file is one fixed state of a table, and is read-only. Set 'path' to"
                    + " the table's folder.");
        }
        if (contents() == Contents.PARQUET) {
            throw new ValidationException("Cannot write to "
                    + path
                    + ": it holds files but no Iceberg table, and plain Parquet is read-only. Set 'path'"
                    + " to an absent or empty folder to create a table.");
        }
        AtomicPublisher.of(io(), path);
    }

    @Override
    public void reserve() {
        mark(MARKER);
    }

    private void mark(String name) {
        // The marker is a folder: every writer of a new table makes it, and HDFS lets only one create a file.
        Folders.create(io(), path + "/" + name);
        try {
            if (path.startsWith("file:")) {
                LocalDisk.syncFolder(new Path(path));
            }
        } catch (IOException e) {
            throw FlinkFileIO.failure("create a table at", path, e);
        }
    }

    @Override
    public void markStaged() {
        mark(Warehouse.STAGED);
    }

    @Override
    public String toString() {
        return path;
    }

    private boolean namesMetadataFile() {
        return MetadataFolder.isMetadataFile(path);
    }

    private Contents folderContents(MetadataFolder metadata) {
        FileIO io = metadata.io();
        if (metadata.newest().isPresent()) {
            return Contents.ICEBERG;
        }
        List<String> names = Folders.names(io, path);
        List<String> visible =
                names.stream().filter(name -> !Folders.isHidden(name)).toList();
        // Check the marker after all listings: a concurrent first insert creates it before any file that they saw.
        boolean hasIcebergFiles = metadata.names().stream().anyMatch(PathLocation::isIcebergFile);
        if (Folders.entry(io, path + "/" + MARKER) != null) {
            if (TABLE_FOLDERS.containsAll(visible)) {
                return Contents.EMPTY;
            }
            throw unreadable("it mixes other files with those of an insert that never committed. Remove its"
                    + " '_lake', 'data' and 'metadata' folders, or the other files.");
        }
        if (hasIcebergFiles) {
            throw unreadable("it has Iceberg's metadata folder, but no metadata/vN.metadata.json. Set 'path' to the"
                    + " table's current metadata file, if it has one.");
        }
        FolderLogs.checkAbsent(path, names);
        FolderLogs.checkAbsentAbove(io, path);
        return visible.isEmpty() ? Contents.EMPTY : Contents.PARQUET;
    }

    private static boolean isIcebergFile(String name) {
        return MetadataFolder.isMetadataFile(name) || name.endsWith(".avro");
    }

    private ValidationException unreadable(String reason) {
        return new ValidationException("Cannot open " + path + ": " + reason);
    }
}
