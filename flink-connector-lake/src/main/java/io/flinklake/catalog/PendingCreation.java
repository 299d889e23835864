package io.flinklake.catalog;

import io.flinklake.catalog.metastore.Metastore;
import io.flinklake.metastore.TableLocation;
import io.flinklake.table.PendingTable;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.plan.WriteTarget;
import java.util.UUID;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.iceberg.Table;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The pending table of a CREATE TABLE AS, or of a CREATE OR REPLACE TABLE whose table does not exist yet. */
final class PendingCreation extends PendingTable {
    private static final Logger LOG = LoggerFactory.getLogger(PendingCreation.class);

    private final LakeCatalog catalog;
    private final ObjectPath path;
    private final WriteTarget.NewTable design;

    PendingCreation(LakeCatalog catalog, ObjectPath path, ResolvedCatalogTable table) {
        super(table);
        this.catalog = catalog;
        this.path = path;
        this.design = TableConverter.toNewTable(catalog.identifier(path), table);
    }

    @Override
    public boolean replaces() {
        return false;
    }

    @Override
    public boolean canStage() {
        return catalog.metastore().canStage(path.getDatabaseName(), path.getObjectName(), design);
    }

    @Override
    public WritePlan plan(WriteRequest request) {
        Metastore.Staged staged = catalog.metastore().stageTable(path.getDatabaseName(), path.getObjectName(), design);
        return WritePlan.forCreate(staged.location(), request, staged.design());
    }

    @Override
    public Created create() {
        if (catalog.isStored(path)
                || !catalog.metastore().createTable(path.getDatabaseName(), path.getObjectName(), design)) {
            throw new ValidationException(
                    "Cannot create table %s: it already exists. Choose another name, or insert into it."
                            .formatted(catalog.identifier(path).asSummaryString()));
        }
        TableLocation location = catalog.location(path);
        UUID uuid = location.load().uuid();
        return new Created(location, () -> dropIfEmpty(uuid));
    }

    private void dropIfEmpty(UUID uuid) {
        try {
            TableLocation location = catalog.location(path);
            Table table = location.load();
            if (uuid.equals(table.uuid()) && !table.snapshots().iterator().hasNext()) {
                catalog.drop(path);
            }
        } catch (RuntimeException e) {
            LOG.warn("Cannot drop the empty table {} of a failed CREATE TABLE AS", path, e);
        }
    }
}
