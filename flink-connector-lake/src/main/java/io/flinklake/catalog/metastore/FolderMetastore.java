package io.flinklake.catalog.metastore;

import io.flinklake.commit.TableUpdates;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.Folders;
import io.flinklake.io.StoredFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.Warehouse;
import io.flinklake.write.plan.WriteTarget;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;

/** Keeps databases and tables as the folders of a {@link Warehouse}. */
public record FolderMetastore(Warehouse warehouse) implements Metastore {
    private static final String PROPERTIES = "/.database.properties";

    private static final String DROPPED = ".dropped-";

    private interface FileAction<T> {
        T on(FileSystem files, Path path) throws IOException;
    }

    @Override
    public List<String> databases() {
        return Folders.names(warehouse.root()).stream()
                .filter(this::hasDatabase)
                .toList();
    }

    @Override
    public boolean hasDatabase(String database) {
        return Warehouse.isLegal(database)
                && at(
                        warehouse.folder(database),
                        (files, path) ->
                                files.exists(path) && files.getFileStatus(path).isDir());
    }

    @Override
    public Map<String, String> properties(String database) {
        return at(warehouse.folder(database) + PROPERTIES, (files, path) -> {
            Properties stored = new Properties();
            if (files.exists(path)) {
                try (InputStream in = files.open(path)) {
                    stored.load(in);
                }
            }
            Map<String, String> properties = new HashMap<>();
            stored.stringPropertyNames().forEach(name -> properties.put(name, stored.getProperty(name)));
            return properties;
        });
    }

    @Override
    public boolean createDatabase(String database, Map<String, String> properties) {
        if (hasDatabase(database)) {
            return false;
        }
        change(warehouse.folder(database), FileSystem::mkdirs);
        if (!properties.isEmpty()) {
            setProperties(database, properties);
        }
        return true;
    }

    @Override
    public void setProperties(String database, Map<String, String> properties) {
        Properties stored = new Properties();
        properties.forEach(stored::setProperty);
        change(warehouse.folder(database) + PROPERTIES, (files, path) -> {
            try (OutputStream out = files.create(path, FileSystem.WriteMode.OVERWRITE)) {
                stored.store(out, null);
            }
            return true;
        });
    }

    /** Drops the database only if its folder is otherwise empty. We must not delete files that belong to no table. */
    @Override
    public boolean dropDatabase(String database) {
        String folder = warehouse.folder(database);
        if (Folders.names(folder).stream()
                .anyMatch(name -> !Warehouse.isLinksFolder(name)
                        && !PROPERTIES.equals("/" + name)
                        && !name.startsWith(DROPPED)
                        && !(Warehouse.isLegal(name)
                                && Warehouse.holdsFailedCreation(TableLocation.ofPath(folder + "/" + name))))) {
            return false;
        }
        OwnFiles.deleteFolderInside(new FlinkFileIO(), warehouse.root(), folder);
        return true;
    }

    @Override
    public List<String> tables(String database) {
        return warehouse.tables(database);
    }

    @Override
    public Stream<TableLocation> locations(String database) {
        return SharedFolders.tablesIn(warehouse.folder(database));
    }

    @Override
    public boolean hasTable(String database, String table) {
        return warehouse.find(database, table).isPresent();
    }

    @Override
    public boolean createTable(String database, String table, WriteTarget.NewTable design) {
        Staged staged = stageTable(database, table, design);
        TableLocation location = staged.location();
        location.reserve();
        return TableUpdates.create(
                location, location.operations(), staged.design().metadata(location.path()));
    }

    @Override
    public Staged stageTable(String database, String table, WriteTarget.NewTable design) {
        Warehouse.Place place = warehouse.placeFor(database, table);
        TableLocation location = place.location();
        if (!Warehouse.holdsFailedCreation(location) && holdsOtherFiles(location)) {
            throw new ValidationException(
                    "Cannot create table %s.%s: its folder %s holds other files. Move them, or choose another name."
                            .formatted(database, table, location));
        }
        location.checkWritable();
        SharedFolders.checkDataPath(
                database + "." + table, location.path(), design.properties().get(TableProperties.WRITE_DATA_LOCATION));
        Map<String, String> properties = new HashMap<>(design.properties());
        properties.putAll(place.properties());
        return new Staged(
                location, new WriteTarget.NewTable(design.schema(), design.spec(), design.order(), properties));
    }

    @Override
    public void dropTable(String database, String table, TableLocation location, Stream<TableLocation> otherTables) {
        boolean ownsData = OwnFiles.mayDelete(location.load());
        if (ownsData) {
            checkHoldsNoOtherTable(location, otherTables);
        } else {
            // The data files stay. Remove the staging marker, or they would be mistaken for a failed CREATE TABLE AS.
            OwnFiles.deleteFolderInside(location.io(), location.path(), location.path() + "/" + Warehouse.STAGED);
        }
        // Drop the table by a single rename. Deleting file by file could expose an earlier version of it.
        String dropped = warehouse.folder(database) + "/" + DROPPED + UUID.randomUUID();
        change(location.path() + (ownsData ? "" : "/metadata"), (files, path) -> files.rename(path, new Path(dropped)));
        warehouse.unlink(database, table);
        OwnFiles.deleteFolderInside(location.io(), warehouse.folder(database), dropped);
    }

    @Override
    public boolean renameTable(String database, String table, String newName) {
        if (hasTable(database, newName)) {
            return false;
        }
        TableLocation location = warehouse.find(database, table).orElseThrow();
        warehouse.link(database, newName, location);
        MetadataDraft.commit(
                location,
                draft -> draft.updateProperties().set(Warehouse.NAME, newName).commit());
        warehouse.unlink(database, table);
        return true;
    }

    /**
     * Whether the folder holds foreign files, which dropping a table there would delete. Metadata files do not count,
     * because another session may just be creating the table.
     */
    private static boolean holdsOtherFiles(TableLocation location) {
        boolean holdsFiles = StoredFiles.beneath(location.io(), location.path()).stream()
                .map(file -> new Path(file.location()))
                .anyMatch(file -> !Folders.isHidden(file.getName())
                        && !file.getParent().getName().equals("metadata"));
        TableLocation.Contents contents = location.contents();
        return contents == TableLocation.Contents.PARQUET || (holdsFiles && contents != TableLocation.Contents.ICEBERG);
    }

    private static void checkHoldsNoOtherTable(TableLocation location, Stream<TableLocation> otherTables) {
        for (Table other : SharedFolders.tablesInside(location, otherTables)) {
            if (SharedFolders.needsFilesIn(other, location.path())) {
                throw new ValidationException(
                        "Cannot drop the table at %s: its folder also holds files of the table %s. Drop that first, or set '%s' = 'false' on this one to keep the files."
                                .formatted(location, other.name(), TableProperties.GC_ENABLED));
            }
        }
        for (String folder : StoredFiles.tablesAmong(StoredFiles.beneath(location.io(), location.path()))) {
            if (!folder.equals(location.path() + "/")) {
                throw new ValidationException(
                        "Cannot drop the table at %s: its folder also holds the table %s. Move or delete that first."
                                .formatted(location, folder));
            }
        }
    }

    private static void change(String location, FileAction<Boolean> action) {
        if (!at(location, action)) {
            throw new CatalogException(
                    "Cannot change " + location + ": the file system refused. Check its permissions.");
        }
    }

    private static <T> T at(String location, FileAction<T> action) {
        Path path = new Path(location);
        try {
            return action.on(path.getFileSystem(), path);
        } catch (IOException e) {
            throw new CatalogException("Cannot reach " + location + ": " + e, e);
        }
    }
}
