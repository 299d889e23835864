package io.flinklake.metastore;

import io.flinklake.io.AtomicPublisher;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.FolderLogs;
import io.flinklake.io.Folders;
import io.flinklake.io.LocalDisk;
import io.flinklake.io.MetadataFolder;
import io.flinklake.metastore.partition.BoundOperations;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;

/** A table, a Parquet file or a folder of them, found by its path alone. */
record PathLocation(String path) implements TableLocation {
    static final String MARKER = "_lake/table";
    private static final Set<String> TABLE_FOLDERS = Set.of("data", MetadataFolder.NAME);

    static PathLocation parse(String text) {
        if (text.isBlank()) {
            throw new ValidationException("Invalid 'path': it is empty. Name a folder or a file.");
        }
        try {
            Path path = new Path(text.replaceFirst("^file:(?://localhost(?=/)|(?!/))", ""));
            path = path.makeQualified(path.getFileSystem());
            // Flink distinguishes file:///a from file:/a, but one table must have one name.
            return new PathLocation(LocalDisk.holds(path) ? "file:" + path.getPath() : path.toString());
        } catch (IOException | IllegalArgumentException e) {
            throw new ValidationException("Invalid 'path' '" + text + "': " + e.getMessage(), e);
        }
    }

    @Override
    public FileIO io() {
        return new FlinkFileIO();
    }

    @Override
    public Contents contents() {
        Path root = new Path(path);
        try {
            if (root.getFileSystem().getFileStatus(root).isDir()) {
                return folderContents();
            }
            return namesMetadataFile() ? Contents.ICEBERG : Contents.PARQUET;
        } catch (FileNotFoundException e) {
            return Contents.ABSENT;
        } catch (IOException e) {
            throw FlinkFileIO.failure("reach", path, e);
        }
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
    public TableOperations operations() {
        return new BoundOperations(
                namesMetadataFile()
                        ? new StaticTableOperations(path, io())
                        : new PathTableOperations(path, io(), () -> AtomicPublisher.of(path)));
    }

    @Override
    public void checkWritable() {
        if (namesMetadataFile()) {
            throw new ValidationException("Cannot write to "
                    + path
                    + ": a metadata file is one fixed state of a table, and is read-only. Set 'path' to"
                    + " the table's folder.");
        }
        AtomicPublisher.of(path);
        if (contents() == Contents.PARQUET) {
            throw new ValidationException("Cannot write to "
                    + path
                    + ": it holds files but no Iceberg table, and plain Parquet is read-only. Set 'path'"
                    + " to an absent or empty folder to create a table.");
        }
    }

    @Override
    public void reserve() {
        mark(MARKER);
    }

    private void mark(String name) {
        try {
            // The marker is a folder: every writer of a new table makes it, and HDFS lets only one create a file.
            Path marker = new Path(path + "/" + name);
            if (!marker.getFileSystem().mkdirs(marker)) {
                throw new IOException("the file system refused to create the folder");
            }
            if (LocalDisk.holds(marker)) {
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

    private Contents folderContents() {
        MetadataFolder metadata = new MetadataFolder(path);
        if (metadata.newest().isPresent()) {
            return Contents.ICEBERG;
        }
        List<String> names = Folders.names(path);
        List<String> visible =
                names.stream().filter(name -> !Folders.isHidden(name)).toList();
        // Check the marker after all listings: a concurrent first insert creates it before any file that they saw.
        boolean hasIcebergFiles = metadata.names().stream().anyMatch(PathLocation::isIcebergFile);
        if (io().newInputFile(path + "/" + MARKER).exists()) {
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
        FolderLogs.checkAbsentAbove(path);
        return visible.isEmpty() ? Contents.EMPTY : Contents.PARQUET;
    }

    private static boolean isIcebergFile(String name) {
        return MetadataFolder.isMetadataFile(name) || name.endsWith(".avro");
    }

    private ValidationException unreadable(String reason) {
        return new ValidationException("Cannot open " + path + ": " + reason);
    }
}
