package io.flinklake.catalog.metastore;

import io.flinklake.commit.TableUpdates;
import io.flinklake.io.FileLocations;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.Folders;
import io.flinklake.io.MetadataFolder;
import io.flinklake.io.StoredFiles;
import io.flinklake.io.store.FolderEntry;
import io.flinklake.io.store.StoreKind;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.metastore.SharedFolders;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;

/** Keeps databases and tables as the folders of a {@link Warehouse}. */
public record FolderMetastore(Warehouse warehouse) implements Metastore {
    private static final String PROPERTIES = "/.database.properties";

    private static final String DROPPED = ".dropped-";

    @Override
    public List<String> databases() {
        return Folders.names(warehouse.io(), warehouse.root()).stream()
                .filter(this::hasDatabase)
                .toList();
    }

    @Override
    public boolean hasDatabase(String database) {
        FolderEntry entry =
                Warehouse.isLegal(database) ? Folders.entry(warehouse.io(), warehouse.folder(database)) : null;
        return entry != null && entry.isFolder();
    }

    @Override
    public Map<String, String> properties(String database) {
        InputFile file = warehouse.io().newInputFile(warehouse.folder(database) + PROPERTIES);
        Properties stored = new Properties();
        if (file.exists()) {
            try (InputStream in = file.newStream()) {
                stored.load(in);
            } catch (IOException e) {
                throw FlinkFileIO.failure("read", file.location(), e);
            }
        }
        return stored.stringPropertyNames().stream().collect(Collectors.toMap(name -> name, stored::getProperty));
    }

    @Override
    public boolean createDatabase(String database, Map<String, String> properties) {
        if (hasDatabase(database)) {
            return false;
        }
        Folders.create(warehouse.io(), warehouse.folder(database));
        if (!properties.isEmpty()) {
            setProperties(database, properties);
        }
        return true;
    }

    @Override
    public void setProperties(String database, Map<String, String> properties) {
        Properties stored = new Properties();
        properties.forEach(stored::setProperty);
        String file = warehouse.folder(database) + PROPERTIES;
        try (OutputStream out = warehouse.io().newOutputFile(file).createOrOverwrite()) {
            stored.store(out, null);
        } catch (IOException e) {
            throw FlinkFileIO.failure("write", file, e);
        }
    }

    /** Drops the database only if its folder is otherwise empty. We must not delete files that belong to no table. */
    @Override
    public boolean dropDatabase(String database) {
        String folder = warehouse.folder(database);
        if (Folders.names(warehouse.io(), folder).stream()
                .anyMatch(name -> !Warehouse.isLinksFolder(name)
                        && !PROPERTIES.equals("/" + name)
                        && !name.equals(Folders.PLACEHOLDER)
                        && !name.startsWith(DROPPED)
                        // Some object stores go on listing a folder for a while after its last object is deleted.
                        && (!StoreKind.isRemote(folder) || Folders.entry(warehouse.io(), folder + "/" + name) != null)
                        && !(Warehouse.isLegal(name)
                                && Warehouse.holdsFailedCreation(warehouse.top().at(folder + "/" + name))))) {
            return false;
        }
        OwnFiles.deleteFolderInside(warehouse.io(), warehouse.root(), folder);
        return true;
    }

    @Override
    public List<String> tables(String database) {
        return warehouse.tables(database);
    }

    @Override
    public Stream<TableLocation> locations(String database) {
        return SharedFolders.tablesIn(warehouse.top(), warehouse.folder(database));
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
                database + "." + table, location, design.properties().get(TableProperties.WRITE_DATA_LOCATION));
        Map<String, String> properties = new HashMap<>(design.properties());
        properties.putAll(place.properties());
        return new Staged(
                location, new WriteTarget.NewTable(design.schema(), design.spec(), design.order(), properties));
    }

    @Override
    public void dropTable(String database, String table, TableLocation location, Stream<TableLocation> otherTables) {
        Table stored = location.load();
        boolean ownsData = OwnFiles.mayDelete(stored);
        Runnable deleteElsewhere = () -> {};
        if (ownsData) {
            List<TableLocation> others = otherTables.toList();
            checkHoldsNoOtherTable(location, others.stream());
            deleteElsewhere = deletionInDataPath(location, stored, others);
        } else {
            // The data files stay. Remove the staging marker, or they would be mistaken for a failed CREATE TABLE AS.
            OwnFiles.deleteFolderInside(location.io(), location.path(), location.path() + "/" + Warehouse.STAGED);
        }
        // Deleting file by file could expose an earlier version of the table, so it is first hidden in one step.
        String dropped = DROPPED + UUID.randomUUID();
        String doomed = location.path() + (ownsData ? "" : "/metadata");
        if (new MetadataFolder(location.io(), location.path()).isInObjectStore()) {
            setName(location, dropped);
            warehouse.unlink(database, table);
            deleteNewestVersionLast(location, doomed);
        } else {
            String hidden = warehouse.folder(database) + "/" + dropped;
            rename(doomed, hidden);
            warehouse.unlink(database, table);
            OwnFiles.deleteFolderInside(location.io(), warehouse.folder(database), hidden);
        }
        deleteElsewhere.run();
    }

    @Override
    public boolean renameTable(String database, String table, String newName) {
        if (hasTable(database, newName)) {
            return false;
        }
        TableLocation location = warehouse.find(database, table).orElseThrow();
        warehouse.link(database, newName, location);
        setName(location, newName);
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

    /** Finds the table's files outside its folder, while its metadata still exists. */
    private static Runnable deletionInDataPath(TableLocation location, Table table, List<TableLocation> others) {
        if (!table.properties().containsKey(TableProperties.WRITE_DATA_LOCATION)
                || TableSupport.unsupportedFeature(
                                ((HasTableOperations) table).operations().current())
                        .isPresent()) {
            return () -> {};
        }
        OwnFiles own = OwnFiles.of(location, table, "delete the files");
        List<Table> sharing = SharedFolders.tablesInside(
                location.at(table.properties().get(TableProperties.WRITE_DATA_LOCATION)),
                others.stream().filter(other -> !other.equals(location)));
        List<String> files = SharedFolders.filesOnlyOf(location, table, sharing).stream()
                .filter(file -> !FileLocations.isInside(file, location.path()))
                .toList();

        return () -> own.delete(files);
    }

    private static void setName(TableLocation location, String name) {
        MetadataDraft.commit(
                location,
                draft -> draft.updateProperties().set(Warehouse.NAME, name).commit());
    }

    /** The newest version hides the table, and keeps a new table of the same name out of the folder until it is empty. */
    private static void deleteNewestVersionLast(TableLocation location, String folder) {
        FileIO io = location.io();
        String newest =
                new MetadataFolder(io, location.path()).newest().orElseThrow().location();
        OwnFiles.deleteInside(
                io,
                location.path(),
                StoredFiles.beneath(io, folder).stream()
                        .map(FileInfo::location)
                        .filter(file -> !file.equals(newest))
                        .toList());
        OwnFiles.deleteInside(io, location.path(), newest);
    }

    private static void rename(String from, String to) {
        try {
            if (!new Path(from).getFileSystem().rename(new Path(from), new Path(to))) {
                throw new IOException("the file system refused. Check its permissions");
            }
        } catch (IOException e) {
            throw FlinkFileIO.failure("move", from, e);
        }
    }
}
