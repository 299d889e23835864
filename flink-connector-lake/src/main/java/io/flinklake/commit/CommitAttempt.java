package io.flinklake.commit;

import io.flinklake.metastore.partition.SpecBinding;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CleanableFailure;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;
import org.jspecify.annotations.Nullable;

/**
 * Pins an Iceberg update to one state of the table. Without it, Iceberg would retry on a newer state, for which the
 * caller has done none of its checks and lookups.
 */
public final class CommitAttempt implements TableOperations {
    private final TableOperations table;
    private final @Nullable TableMetadata base;
    private final String dataFolder;
    private final Map<String, String> properties;
    private final Set<String> removed = new HashSet<>();
    private TableMetadata state;

    /** Another writer committed first. Iceberg deletes the attempt's manifests, and does not retry. */
    public static final class LostRace extends RuntimeException implements CleanableFailure {
        private static final long serialVersionUID = 1L;

        LostRace(RuntimeException cause) {
            super(cause);
        }
    }

    /**
     * Creates an attempt that commits on top of {@code base}.
     *
     * @param base the table's current metadata; null if the attempt creates the table
     * @param state the metadata that the update starts from. It is {@code base}, unless the attempt creates or replaces
     *     the table
     * @param properties table properties to set in the same commit
     */
    public CommitAttempt(
            TableOperations table,
            @Nullable TableMetadata base,
            TableMetadata state,
            String dataFolder,
            Map<String, String> properties) {
        this.properties = new HashMap<>(properties);
        this.table = table;
        this.dataFolder = dataFolder;
        this.base = base;
        // The metadata of a new or replaced table was not loaded through the table's operations, so SpecBinding has not
        // been applied to it yet.
        this.state = state.equals(base) ? state : SpecBinding.apply(state, table.io());
    }

    /** Sets further properties in the same commit. */
    public void alsoSet(Map<String, String> more) {
        properties.putAll(more);
    }

    /** Removes properties in the same commit. */
    void alsoRemove(Set<String> names) {
        removed.addAll(names);
    }

    /**
     * Starts an Iceberg update that sees a property which the table does not get. It serves the settings that an update
     * reads as it is created.
     */
    <T> T startWith(String property, String value, Supplier<T> update) {
        TableMetadata actual = state;
        state = TableMetadata.buildFrom(actual)
                .setProperties(Map.of(property, value))
                .build();
        try {
            return update.get();
        } finally {
            state = actual;
        }
    }

    @Override
    public TableMetadata current() {
        return state;
    }

    @Override
    public TableMetadata refresh() {
        return state;
    }

    @Override
    public void commit(TableMetadata from, TableMetadata to) {
        TableMetadata next = properties.isEmpty() && removed.isEmpty()
                ? to
                : TableMetadata.buildFrom(to)
                        .setProperties(properties)
                        .removeProperties(removed)
                        .build();
        try {
            table.commit(base, next);
        } catch (CommitFailedException e) {
            throw new LostRace(e);
        }
        state = next;
    }

    @Override
    public FileIO io() {
        return table.io();
    }

    @Override
    public String metadataFileLocation(String name) {
        return table.temp(state).metadataFileLocation(name);
    }

    @Override
    public LocationProvider locationProvider() {
        return LocationProviders.locationsFor(
                state.location(), Map.of(TableProperties.WRITE_DATA_LOCATION, dataFolder));
    }
}
