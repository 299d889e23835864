package io.flinklake.table;

import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.DefaultCatalogTable;

/**
 * Marks the stored table that a CREATE TABLE IF NOT EXISTS ... AS found to exist already. Flink still inserts the
 * query's rows into it. A stream that is restarted by the same statement needs that, but a batch script would add its
 * rows a second time.
 */
public final class ExistingTable extends DefaultCatalogTable {
    public ExistingTable(CatalogTable stored) {
        super(stored.getUnresolvedSchema(), stored.getComment(), stored.getPartitionKeys(), stored.getOptions());
    }
}
