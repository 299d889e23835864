package io.flinklake.metastore;

import io.flinklake.io.FileLocations;
import java.io.Serializable;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.jspecify.annotations.Nullable;

/**
 * A serializable address of a table, from which any process can load it. It holds no table state and needs no closing.
 */
public sealed interface TableLocation extends Serializable
        permits BranchLocation, PathLocation, CatalogLocation, StagedLocation {
    /** What is at a location. */
    enum Contents {
        ABSENT,
        /** A folder that holds only marker files, or the remains of a failed first insert. */
        EMPTY,
        ICEBERG,
        /** A single file, or a folder with any other content. Both are read as plain Parquet. */
        PARQUET
    }

    /** The location that a {@code path} option names, resolved in the calling process. */
    static TableLocation ofPath(String path) {
        return ofPath(path, Map.of());
    }

    /** Like {@link #ofPath(String)}. Of the options, it uses those for object stores. */
    static TableLocation ofPath(String path, Map<String, String> options) {
        return PathLocation.parse(path, options);
    }

    /** The location of a catalog's table. If the table is absent, either this call or the first use fails. */
    static TableLocation inCatalog(CatalogConfig catalog, String database, String table) {
        if (!catalog.isFileSystem()) {
            return new CatalogLocation(catalog, database, table);
        }
        return Warehouse.of(catalog)
                .find(Warehouse.checked(database), Warehouse.checked(table))
                .orElseThrow(() -> new MissingTableException(String.join(".", catalog.name(), database, table), null));
    }

    /** The absolute path with its scheme, not URI-encoded: {@code file:/data/50% off}. */
    String path();

    /** A short name for job graphs and metric scopes: the table's name in its catalog, or that of its folder. */
    default String name() {
        return isPath() ? FileLocations.name(path()) : toString();
    }

    FileIO io();

    /** The branch that loads and commits see as the table's main one. */
    default String branch() {
        return SnapshotRef.MAIN_BRANCH;
    }

    /** The table itself, if this is a branch of it. */
    default TableLocation main() {
        return this;
    }

    /** A branch of the same table, or its main one if the name is null. It is looked up only when it is used. */
    default TableLocation onBranch(@Nullable String branch) {
        return branch == null || branch.equals(SnapshotRef.MAIN_BRANCH) ? main() : new BranchLocation(main(), branch);
    }

    /** Whether two locations name the same rows. Tables are compared by folder, because a copied table keeps its UUID. */
    default boolean isSameAs(TableLocation other) {
        return branch().equals(other.branch())
                && FileLocations.canonical(path()).equals(FileLocations.canonical(other.path()));
    }

    /** Whether the table's current state is found from its folder and not from a catalog. */
    default boolean isPath() {
        return this instanceof PathLocation;
    }

    /** Inspects what is at the location now. Throws for a table that cannot be opened safely from here. */
    Contents contents();

    /** Throws if the table's catalog, when it last loaded the table, did not allow a client to plan its own scans. */
    default void checkScannable() {}

    /** The location of another path, which is reached with the same options for object stores. */
    TableLocation at(String path);

    /** The newest state of the Iceberg table; an error if there is none. */
    Table load();

    /** The newest state of the Iceberg table; empty if the {@link #contents} are anything else. */
    default Optional<Table> loadIfIceberg() {
        return Optional.of(load());
    }

    /** Fresh operations on the table. Their current metadata is null until it is created. */
    TableOperations operations();

    /** Throws if the location cannot accept commits. It changes nothing. */
    void checkWritable();

    /**
     * Marks the location as a table. Call it before writing the first file of a new table, so that uncommitted files
     * are never mistaken for plain Parquet.
     */
    void reserve();

    /** The tables in the same parent folder or database. The result may include this one. */
    default Stream<TableLocation> neighbours() {
        return SharedFolders.beside(this);
    }

    /** Marks the files to come as those of a CREATE TABLE AS: see {@link Warehouse#holdsFailedCreation}. */
    default void markStaged() {}
}
