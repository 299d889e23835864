package io.flinklake.catalog.definition;

import java.util.List;
import java.util.Optional;
import org.apache.flink.table.catalog.CatalogBaseTable;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogBaseTable;

/** Keeps one kind of the things that share a database's names with its Iceberg tables. */
public interface DefinitionStore {
    List<String> names(String database);

    Optional<CatalogBaseTable> find(ObjectPath path);

    /** Returns false if the name is taken. */
    boolean create(ObjectPath path, ResolvedCatalogBaseTable<?> definition);

    void replace(ObjectPath path, ResolvedCatalogBaseTable<?> definition);

    /** Returns false if the new name is taken. */
    boolean rename(ObjectPath path, ObjectPath target);

    void drop(ObjectPath path);
}
