package io.flinklake.metastore.unshaded;

import org.apache.iceberg.BaseTransaction;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.Transactions;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * The create transaction of an {@link UnshadedCatalog}. Its commit replays our changes on the catalog's own staged
 * table.
 */
final class UnshadedCreation implements TableOperations {
    private final UnshadedIceberg iceberg;
    private final Object transaction;
    private final Object stockState;
    private final TableMetadata state;
    private final FileIO io;

    private UnshadedCreation(UnshadedIceberg iceberg, Object transaction, FileIO io) {
        this.iceberg = iceberg;
        this.transaction = transaction;
        this.io = io;
        this.stockState = iceberg.call(BaseTransaction.class, transaction, "currentMetadata");
        this.state = iceberg.metadata("the metadata of a new table", stockState);
    }

    static Transaction wrap(UnshadedIceberg iceberg, Object transaction, FileIO io) {
        UnshadedCreation creation = new UnshadedCreation(iceberg, transaction, io);
        String name = (String) iceberg.call(BaseTransaction.class, transaction, "tableName");
        return Transactions.createTableTransaction(name, creation, creation.state);
    }

    @Override
    public @Nullable TableMetadata current() {
        return null;
    }

    @Override
    public @Nullable TableMetadata refresh() {
        return null;
    }

    @Override
    public void commit(@Nullable TableMetadata base, TableMetadata next) {
        Object operations = iceberg.call(BaseTransaction.class, transaction, "underlyingOps");
        iceberg.call(TableOperations.class, operations, "commit", null, iceberg.withChangesOf(next, stockState));
    }

    @Override
    public FileIO io() {
        return io;
    }

    @Override
    public String metadataFileLocation(String name) {
        return state.property(TableProperties.WRITE_METADATA_LOCATION, state.location() + "/metadata") + "/" + name;
    }

    @Override
    public LocationProvider locationProvider() {
        return LocationProviders.locationsFor(state.location(), state.properties());
    }
}
