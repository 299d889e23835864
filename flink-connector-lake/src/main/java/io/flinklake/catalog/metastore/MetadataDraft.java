package io.flinklake.catalog.metastore;

import io.flinklake.commit.TableUpdates;
import io.flinklake.metastore.TableLocation;
import java.util.function.Consumer;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** Collects changes to a table's metadata in memory, so that they become one commit. */
public final class MetadataDraft implements TableOperations {
    private final TableOperations table;
    private TableMetadata state;

    private MetadataDraft(TableOperations table, TableMetadata state) {
        this.table = table;
        this.state = state;
    }

    /**
     * Applies the changes in one commit. After a conflict with a concurrent writer they are applied again to the newest
     * state, but they are never committed twice.
     */
    public static void commit(TableLocation location, Consumer<BaseTable> changes) {
        location.checkWritable();
        TableUpdates.once(location, state -> {
            TableOperations table = ((HasTableOperations) state).operations();
            MetadataDraft draft = new MetadataDraft(table, table.current());
            changes.accept(new BaseTable(draft, location.toString()));
            table.commit(table.current(), draft.state);
            return true;
        });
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
    public void commit(TableMetadata base, TableMetadata next) {
        state = next;
    }

    @Override
    public FileIO io() {
        return table.io();
    }

    @Override
    public String metadataFileLocation(String name) {
        return table.metadataFileLocation(name);
    }

    @Override
    public LocationProvider locationProvider() {
        return table.locationProvider();
    }
}
