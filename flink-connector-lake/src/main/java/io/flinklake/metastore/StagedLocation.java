package io.flinklake.metastore;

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
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A table that an Iceberg catalog does not list until its first commit, as with Iceberg's create transaction. Staging
 * changes nothing in the catalog, so each process stages the table again to get its FileIO.
 */
public final class StagedLocation implements TableLocation {
    private static final long serialVersionUID = 1L;

    private final CatalogConfig config;
    private final String database;
    private final String table;
    private final Schema schema;
    private final PartitionSpec spec;
    private final SortOrder order;
    private final Map<String, String> properties;
    private final CatalogLocation created;
    private @Nullable String path;

    private transient @Nullable OpenCatalog catalog;

    /** Keeps the table's operations reachable: a REST catalog closes their FileIO once they are garbage collected. */
    private transient @Nullable BaseTransaction transaction;

    /**
     * Describes the table to create, without contacting the catalog.
     *
     * @param path the table's folder; null to let the catalog choose
     */
    public StagedLocation(
            CatalogConfig config,
            TableIdentifier name,
            Schema schema,
            PartitionSpec spec,
            SortOrder order,
            Map<String, String> properties,
            @Nullable String path) {
        this.config = config;
        this.database = name.namespace().level(0);
        this.table = name.name();
        this.schema = schema;
        this.spec = spec;
        this.order = order;
        this.properties = Map.copyOf(properties);
        this.created = new CatalogLocation(config, database, table);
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
                : transaction().underlyingOps().io();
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
            return catalog().catalog().tableExists(TableIdentifier.of(database, table));
        } catch (RuntimeException e) {
            throw config.failure("look for table " + database + "." + table, e);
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
            Catalog.TableBuilder builder = catalog()
                    .catalog()
                    .buildTable(TableIdentifier.of(database, table), schema)
                    .withPartitionSpec(spec)
                    .withSortOrder(order)
                    .withProperties(properties);
            try {
                transaction =
                        (BaseTransaction) (path == null ? builder : builder.withLocation(path)).createTransaction();
            } catch (RuntimeException e) {
                throw config.failure("stage the creation of table " + database + "." + table, e);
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
            return LocationProviders.locationsFor(path(), properties);
        }
    }
}
