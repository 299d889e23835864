package io.flinklake.table;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.DefaultCatalogTable;

/**
 * The table of a CREATE TABLE AS or REPLACE TABLE, which its catalog has not stored yet. The catalog returns it to
 * Flink in place of a stored table, and the statement's sink stores it.
 */
public abstract class PendingTable extends DefaultCatalogTable {
    protected PendingTable(CatalogTable declared) {
        super(
                declared.getUnresolvedSchema(),
                declared.getComment(),
                declared.getPartitionKeys(),
                declared.getOptions());
    }

    /** Whether this table replaces a stored one. */
    public abstract boolean replaces();

    /** Whether the catalog allows {@link #plan}. Otherwise the table must be created first. */
    public boolean canStage() {
        return true;
    }

    /** Plans a write whose single commit also stores the table's definition. Planning itself changes nothing. */
    public abstract WritePlan plan(WriteRequest request);

    /** Creates the empty table immediately, for a streaming job that commits many times. */
    public abstract Created create();

    /**
     * A newly created table. {@code undo} drops it again, unless it has gained a snapshot or its name belongs to
     * another table by then.
     */
    public record Created(TableLocation location, Runnable undo) {}
}
