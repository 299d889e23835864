package io.flinklake.catalog;

import io.flinklake.store.TableLocation;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.apache.flink.table.catalog.exceptions.CatalogException;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitFailedException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.LocationProvider;

/** Collects changes to a table's metadata in memory, so that they become one commit. */
final class Draft implements TableOperations {
    private static final int ATTEMPTS = 50;
    private static final int MOST_WAIT_MS = 100;

    private final TableOperations table;
    private TableMetadata state;

    private Draft(TableOperations table, TableMetadata state) {
        this.table = table;
        this.state = state;
    }

    /** Makes the changes anew on the newest state whenever another writer comes first. */
    static void commit(TableLocation location, Consumer<BaseTable> changes) {
        location.checkWritable();
        TableOperations table = ((BaseTable) location.load()).operations();
        for (int attempt = 1; ; attempt++) {
            TableMetadata base = table.refresh();
            Draft draft = new Draft(table, base);
            changes.accept(new BaseTable(draft, location.toString()));
            try {
                table.commit(base, draft.state);
                return;
            } catch (CommitFailedException e) {
                if (attempt == ATTEMPTS) {
                    throw new CatalogException(
                            "Cannot alter table " + location
                                    + ", as other writers came first on every try. Run the statement again.",
                            e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(
                        ThreadLocalRandom.current().nextInt(MOST_WAIT_MS)));
            }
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
