package io.flinklake.catalog.metastore;

import io.flinklake.metastore.CatalogConfig;
import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.Warehouse;
import io.flinklake.write.plan.WriteTarget;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Stores a catalog's databases and table names. Callers have already checked that the objects they change exist, and
 * that new names are legal.
 */
public interface Metastore {
    static Metastore of(CatalogConfig config) {
        return config.isFileSystem() ? new FolderMetastore(Warehouse.of(config)) : new IcebergMetastore(config);
    }

    List<String> databases();

    boolean hasDatabase(String database);

    Map<String, String> properties(String database);

    /** Creates a database. Returns false if it already exists. */
    boolean createDatabase(String database, Map<String, String> properties);

    void setProperties(String database, Map<String, String> properties);

    /** Drops a database. Returns false if it is not empty. */
    boolean dropDatabase(String database);

    List<String> tables(String database);

    Stream<TableLocation> locations(String database);

    boolean hasTable(String database, String table);

    /** Creates an empty table. Returns false if the name is taken. */
    boolean createTable(String database, String table, WriteTarget.NewTable design);

    /** Whether {@link #stageTable} works for this table. */
    default boolean canStage(String database, String table, WriteTarget.NewTable design) {
        return true;
    }

    /** Chooses the location of a table that its first commit will create. The catalog does not list it until then. */
    Staged stageTable(String database, String table, WriteTarget.NewTable design);

    /** The location of a staged table, and its definition including the properties that the catalog adds. */
    record Staged(TableLocation location, WriteTarget.NewTable design) {}

    /** Drops a table with its data, but never deletes files that one of {@code otherTables} needs. */
    void dropTable(String database, String table, TableLocation location, Stream<TableLocation> otherTables);

    /** Renames a table. Returns false if the new name is taken. */
    boolean renameTable(String database, String table, String newName);
}
