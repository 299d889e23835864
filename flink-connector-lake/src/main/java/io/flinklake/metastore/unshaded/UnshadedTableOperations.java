package io.flinklake.metastore.unshaded;

import org.apache.iceberg.BaseMetastoreTableOperations;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.io.FileIO;

/** A table of an {@link UnshadedCatalog}. A commit replays its changes on the catalog's own copy of the base state. */
final class UnshadedTableOperations extends BaseMetastoreTableOperations {
    private final UnshadedIceberg iceberg;
    private final String name;
    private final Object table;
    private final FileIO io;

    /** The unshaded metadata from which {@link #current} was converted. */
    private Object state;

    UnshadedTableOperations(UnshadedIceberg iceberg, String name, Object table, FileIO io) {
        this.iceberg = iceberg;
        this.name = name;
        this.table = table;
        this.io = io;
        state = iceberg.call(TableOperations.class, table, "current");
        adoptState();
    }

    @Override
    protected String tableName() {
        return name;
    }

    @Override
    public FileIO io() {
        return io;
    }

    @Override
    protected void doRefresh() {
        state = iceberg.call(TableOperations.class, table, "refresh");
        adoptState();
    }

    @Override
    protected void doCommit(TableMetadata base, TableMetadata next) {
        iceberg.call(TableOperations.class, table, "commit", state, iceberg.withChangesOf(next, state));
    }

    private void adoptState() {
        String location = (String) iceberg.call(TableMetadata.class, state, "metadataFileLocation");
        refreshFromMetadataLocation(location, failure -> false, 0, file -> iceberg.metadata(file, state));
    }
}
