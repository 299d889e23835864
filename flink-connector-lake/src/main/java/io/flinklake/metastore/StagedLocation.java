package io.flinklake.metastore;

import io.flinklake.io.RoutingFileIO;
import java.io.Serializable;
import java.util.Map;
import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.rest.RESTCatalog;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A table that an Iceberg catalog does not list until its first commit, as with Iceberg's create transaction. Staging
 * changes nothing in the catalog, so each process stages the table again to get its FileIO.
 */
public final class StagedLocation implements TableLocation {
    private static final long serialVersionUID = 1L;

    private final CatalogConfig config;
    private final Design design;
    private final CatalogLocation created;
    private @Nullable String path;

    private transient @Nullable OpenCatalog catalog;

    /** Keeps the table's operations reachable: a REST catalog closes their FileIO once they are garbage collected. */
    private transient @Nullable BaseTransaction transaction;

    /** The name and the definition of the table. */
    public record Design(
            String database,
            String table,
            Schema schema,
            PartitionSpec spec,
            SortOrder order,
            Map<String, String> properties)
            implements Serializable {
        public Design {
            properties = Map.copyOf(properties);
        }

        public Catalog.TableBuilder builderIn(OpenCatalog open) {
            return open.catalog()
                    .buildTable(open.identifier(database, table), schema)
                    .withPartitionSpec(spec)
                    .withSortOrder(order)
                    .withProperties(properties);
        }

        private BaseTransaction stage(OpenCatalog open, @Nullable String folder) {
            return (BaseTransaction)
                    (folder == null ? builderIn(open) : builderIn(open).withLocation(folder)).createTransaction();
        }

        private FileIO io(OpenCatalog open, String folder) {
            TableIdentifier name = open.identifier(database, table);
            return open.catalog().tableExists(name)
                    ? open.catalog().loadTable(name).io()
                    : stage(open, folder).underlyingOps().io();
        }

        @Override
        public String toString() {
            return database + "." + table;
        }
    }

    /**
     * Describes the table to create, without contacting the catalog.
     *
     * @param path the table's folder; null to let the catalog choose
     */
    public StagedLocation(CatalogConfig config, Design design, @Nullable String path) {
        this.config = config;
        this.design = design;
        this.created = new CatalogLocation(config, design.database, design.table);
        this.path = path;
    }

    /** The table as the catalog would create it, with the catalog's default properties. */
    public TableMetadata metadata() {
        return transaction().currentMetadata();
    }

    @Override
    public synchronized String path() {
        if (path == null) {
            path = LocationUtil.stripTrailingSlash(metadata().location());
        }
        return path;
    }

    @Override
    public synchronized FileIO io() {
        return transaction == null && exists()
                ? created.io()
                : CatalogFileIO.plain(transaction().underlyingOps().io());
    }

    @Override
    public TableLocation at(String other) {
        return created.at(other);
    }

    @Override
    public Contents contents() {
        return exists() ? Contents.ICEBERG : Contents.ABSENT;
    }

    @Override
    public Table load() {
        return created.load();
    }

    @Override
    public TableOperations operations() {
        return new CatalogTableOperations(toString(), config, catalog(), new Creation());
    }

    @Override
    public void checkWritable() {}

    @Override
    public void reserve() {}

    @Override
    public String toString() {
        return created.toString();
    }

    private boolean exists() {
        try {
            return catalog().catalog().tableExists(catalog().identifier(design.database, design.table));
        } catch (RuntimeException e) {
            throw config.failure("look for table " + design, e);
        }
    }

    private synchronized OpenCatalog catalog() {
        if (catalog == null) {
            catalog = OpenCatalog.of(config);
        }
        return catalog;
    }

    private synchronized BaseTransaction transaction() {
        if (transaction == null) {
            try {
                transaction = design.stage(catalog(), path);
            } catch (RuntimeException e) {
                throw config.failure("stage the creation of table " + design, e);
            }
            if (catalog().catalog() instanceof RESTCatalog
                    && transaction.underlyingOps().io() instanceof RoutingFileIO io) {
                Design staged = design;
                String folder = transaction.currentMetadata().location();
                io.use(OpenCatalog.renewable(config, io, folder, open -> staged.io(open, folder)));
            }
        }
        return transaction;
    }

    /** Operations whose metadata is null until the table exists, and which accept only the commit that creates it. */
    private final class Creation implements TableOperations {
        @Override
        public @Nullable TableMetadata current() {
            return refresh();
        }

        @Override
        public @Nullable TableMetadata refresh() {
            return exists() ? created.operations().current() : null;
        }

        /**
         * The catalog has staged its own copy of the definition, with a UUID of its choice. Only snapshots, refs and
         * properties are therefore copied from {@code next}.
         */
        @Override
        public void commit(@Nullable TableMetadata base, TableMetadata next) {
            TableMetadata.Builder staged = TableMetadata.buildFrom(metadata());
            next.changes().stream()
                    .filter(change -> change instanceof MetadataUpdate.AddSnapshot
                            || change instanceof MetadataUpdate.SetSnapshotRef
                            || change instanceof MetadataUpdate.SetProperties)
                    .forEach(change -> change.applyTo(staged));
            try {
                transaction().underlyingOps().commit(null, staged.build());
            } catch (AlreadyExistsException e) {
                throw new CommitFailedException(e, "Cannot create %s: another writer created it first", created);
            }
        }

        @Override
        public FileIO io() {
            return StagedLocation.this.io();
        }

        @Override
        public String metadataFileLocation(String name) {
            return transaction().underlyingOps().temp(metadata()).metadataFileLocation(name);
        }

        @Override
        public LocationProvider locationProvider() {
            return LocationProviders.locationsFor(path(), design.properties);
        }
    }
}
