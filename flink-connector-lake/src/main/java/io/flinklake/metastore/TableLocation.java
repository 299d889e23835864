package io.flinklake.metastore;

import java.io.Serializable;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;

/** How any process finds a table. It holds no state of the table, and nothing to close. */
public sealed interface TableLocation extends Serializable permits PathLocation, CatalogLocation, StagedLocation {
    /** What is at a location. */
    enum Contents {
        ABSENT,
        /** A folder with nothing but markers, or with what a failed first insert left. */
        EMPTY,
        ICEBERG,
        /** One plain file, or a folder with anything else in it. */
        PARQUET
    }

    /** The location that a {@code path} option names, resolved in the calling process. */
    static TableLocation ofPath(String path) {
        return PathLocation.parse(path);
    }

    /** A table of a catalog. One that is absent is an error, here or when it is first used. */
    static TableLocation inCatalog(CatalogConfig catalog, String database, String table) {
        if (!catalog.isFileSystem()) {
            return new CatalogLocation(catalog, database, table);
        }
        return Warehouse.of(catalog)
                .find(Warehouse.checked(database), Warehouse.checked(table))
                .orElseThrow(() -> new ValidationException(
                        "Cannot find table %s.%s.%s. Check its name, or create it in a catalog of 'type' = 'lake'."
                                .formatted(catalog, database, table)));
    }

    /** The absolute path with its scheme, as text: {@code file:/data/50% off}. */
    String path();

    FileIO io();

    /** Whether the folder itself tells the table's state, and no catalog does. */
    default boolean isPath() {
        return this instanceof PathLocation;
    }

    /** Looks at the location now. Refuses a table that cannot be opened safely from here. */
    Contents contents();

    /** The newest state of the Iceberg table; an error if there is none. */
    Table load();

    /** Fresh operations on the table. Their current metadata is null until it is created. */
    TableOperations operations();

    /** Refuses a location that takes no commits, and changes nothing. */
    void checkWritable();

    /** Must precede the first file of a new table, so that none is ever taken for plain Parquet. */
    void reserve();

    /** Notes that the files to come are those of a CREATE TABLE AS: see {@link Warehouse#holdsFailedCreation}. */
    default void markStaged() {}
}
