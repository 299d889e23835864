package io.flinklake.catalog.metastore;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.plan.WriteTarget;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Where a catalog keeps its names. The caller has checked that what it changes is there, and that new names are legal. */
public interface Metastore {
    List<String> databases();

    boolean hasDatabase(String database);

    Map<String, String> properties(String database);

    /** False if it is there already. */
    boolean createDatabase(String database, Map<String, String> properties);

    void setProperties(String database, Map<String, String> properties);

    /** False if it still holds something. */
    boolean dropDatabase(String database);

    List<String> tables(String database);

    Stream<TableLocation> locations(String database);

    boolean hasTable(String database, String table);

    /** False if the name is taken. */
    boolean createTable(String database, String table, WriteTarget.NewTable design);

    /** Finds the place for a table that its first commit creates. The catalog does not list it until then. */
    Staged stageTable(String database, String table, WriteTarget.NewTable design);

    /** A place, and the design with the properties that the catalog adds. */
    record Staged(TableLocation location, WriteTarget.NewTable design) {}

    /** With its data, as far as none of the other tables needs that. */
    void dropTable(String database, String table, TableLocation location, Stream<TableLocation> otherTables);

    /** False if the new name is taken. */
    boolean renameTable(String database, String table, String newName);
}
