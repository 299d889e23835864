package io.flinklake.table;

import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.DefaultCatalogTable;

/**
 * The stored table that a CREATE TABLE IF NOT EXISTS ... AS has found. Flink goes on to insert the query's rows into it.
 * A stream that is restarted by the same statement needs that, but a batch script would add its rows a second time.
 */
public final class ExistingTable extends DefaultCatalogTable {
    public ExistingTable(CatalogTable stored) {
        super(stored.getUnresolvedSchema(), stored.getComment(), stored.getPartitionKeys(), stored.getOptions());
    }
}
