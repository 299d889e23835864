package io.flinklake.metastore;

import io.flinklake.metastore.partition.BoundOperations;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.NoSuchTableException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/** A table of an Iceberg catalog. Only the catalog creates it, so it is an error for it to be absent. */
final class CatalogLocation implements TableLocation {
    private static final long serialVersionUID = 1L;

    private final CatalogConfig config;
    private final String database;
    private final String table;

    private volatile @Nullable String path;
    private transient volatile @Nullable OpenCatalog catalog;

    /** Keeps the table's operations reachable: a REST catalog closes their FileIO once they are garbage collected. */
    private transient volatile @Nullable TableOperations ioOwner;

    CatalogLocation(CatalogConfig config, String database, String table) {
        this.config = config;
        this.database = database;
        this.table = table;
    }

    @Override
    public String path() {
        String known = path;
        if (known == null) {
            known = LocationUtil.stripTrailingSlash(ioOwner().current().location());
            path = known;
        }
        return known;
    }

    @Override
    public FileIO io() {
        return ioOwner().io();
    }

    @Override
    public Contents contents() {
        ioOwner();
        return Contents.ICEBERG;
    }

    @Override
    public Table load() {
        return new BaseTable(operations(), toString());
    }

    @Override
    public TableOperations operations() {
        return new BoundOperations(catalogOperations());
    }

    @Override
    public Stream<TableLocation> neighbours() {
        return open().catalog().listTables(Namespace.of(database)).stream()
                .map(other -> new CatalogLocation(config, database, other.name()));
    }

    private OpenCatalog open() {
        OpenCatalog open = catalog;
        if (open == null) {
            open = OpenCatalog.of(config);
            catalog = open;
        }
        return open;
    }

    private TableOperations catalogOperations() {
        OpenCatalog open = open();
        try {
            Table loaded = open.catalog().loadTable(TableIdentifier.of(database, table));
            return new CatalogTableOperations(toString(), config, open, ((HasTableOperations) loaded).operations());
        } catch (NoSuchTableException e) {
            throw new ValidationException(
                    "Cannot find table " + this + ". Check its name, or create it in a catalog of 'type' = 'lake'.", e);
        } catch (RuntimeException e) {
            throw config.failure("load table " + database + "." + table, e);
        }
    }

    @Override
    public void checkWritable() {}

    @Override
    public void reserve() {}

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CatalogLocation that
                && config.equals(that.config)
                && database.equals(that.database)
                && table.equals(that.table);
    }

    @Override
    public int hashCode() {
        return Objects.hash(config.name(), database, table);
    }

    @Override
    public String toString() {
        return String.join(".", List.of(config.name(), database, table));
    }

    private synchronized TableOperations ioOwner() {
        TableOperations owner = ioOwner;
        if (owner == null) {
            owner = catalogOperations();
            ioOwner = owner;
        }
        return owner;
    }
}
