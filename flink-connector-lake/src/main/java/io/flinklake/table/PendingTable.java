package io.flinklake.table;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.DefaultCatalogTable;

/**
 * The table of a CREATE TABLE AS or REPLACE TABLE, which its catalog has not stored yet. The catalog gives it to Flink
 * in the place of the stored table, and the statement's sink stores it.
 */
public abstract class PendingTable extends DefaultCatalogTable {
    protected PendingTable(CatalogTable declared) {
        super(
                declared.getUnresolvedSchema(),
                declared.getComment(),
                declared.getPartitionKeys(),
                declared.getOptions());
    }

    /** Whether it takes the place of a stored table. */
    public abstract boolean replaces();

    /** Plans a write whose one commit also stores the definition. Changes nothing. */
    public abstract WritePlan plan(WriteRequest request);

    /** Creates the table now, without rows, for a stream that commits many times. */
    public abstract Created create();

    /** A new table. {@code undo} drops it again, unless it has a snapshot by then or is another table */
    public record Created(TableLocation location, Runnable undo) {}
}
