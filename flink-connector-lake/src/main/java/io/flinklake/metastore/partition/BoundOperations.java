package io.flinklake.metastore.partition;

import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.encryption.EncryptionManager;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * Wraps a table's operations, and applies {@link SpecBinding} to the partition specs of each state that they return.
 */
@SuppressWarnings("ReferenceEquality") // Iceberg compares table metadata by identity.
public final class BoundOperations implements TableOperations {
    private final TableOperations table;
    private @Nullable TableMetadata stored;
    private @Nullable TableMetadata bound;

    public BoundOperations(TableOperations table) {
        this.table = table;
    }

    @Override
    public synchronized @Nullable TableMetadata current() {
        return bind(table.current());
    }

    @Override
    public synchronized @Nullable TableMetadata refresh() {
        return bind(table.refresh());
    }

    @Override
    public synchronized void commit(@Nullable TableMetadata base, TableMetadata next) {
        if (base != next) {
            table.commit(base == bound ? stored : base, next);
        }
    }

    @Override
    public synchronized FileIO io() {
        return stored != null && SpecBinding.hasFixedValues(stored) ? new FixedValuesFileIO(table.io()) : table.io();
    }

    @Override
    public EncryptionManager encryption() {
        return table.encryption();
    }

    @Override
    public String metadataFileLocation(String name) {
        return table.metadataFileLocation(name);
    }

    @Override
    public LocationProvider locationProvider() {
        return table.locationProvider();
    }

    @Override
    public TableOperations temp(TableMetadata uncommitted) {
        return table.temp(uncommitted);
    }

    private @Nullable TableMetadata bind(@Nullable TableMetadata state) {
        if (state != stored) {
            bound = state == null ? null : SpecBinding.apply(state, table.io());
            stored = state;
        }
        return bound;
    }
}
