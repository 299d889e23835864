package io.flinklake.catalog;

import io.flinklake.metastore.TableLocation;
import io.flinklake.table.PendingTable;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.plan.WriteTarget;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;

/** The pending table of a REPLACE TABLE, which takes the place of a stored table when the job commits. */
final class PendingReplacement extends PendingTable {
    private final TableLocation location;
    private final TableMetadata old;
    private final WriteTarget.NewTable design;

    private PendingReplacement(
            ResolvedCatalogTable table, TableLocation location, TableMetadata old, WriteTarget.NewTable design) {
        super(table);
        this.location = location;
        this.old = old;
        this.design = design;
    }

    static PendingReplacement of(ObjectIdentifier name, TableLocation location, ResolvedCatalogTable declared) {
        BaseTable stored = (BaseTable) location.load();
        TableMetadata old = stored.operations().current();
        Map<String, String> options = new HashMap<>(declared.getOptions());
        // Keep the old format version by default: other engines that read the table may not support a newer one.
        options.putIfAbsent(LakeOptions.FORMAT_VERSION.key(), old.formatVersion() < 3 ? "2" : "3");
        ResolvedCatalogTable table = declared.copy(options);
        Alteration.checkDataFolder(
                name.asSummaryString(), location, stored, options.get(TableProperties.WRITE_DATA_LOCATION));
        return new PendingReplacement(table, location, old, TableConverter.replacement(name, table, old));
    }

    @Override
    public boolean replaces() {
        return true;
    }

    @Override
    public WritePlan plan(WriteRequest request) {
        return WritePlan.forReplace(location, request, old, design);
    }

    @Override
    public Created create() {
        throw new IllegalStateException("Cannot create table " + location + ": it is to be replaced");
    }
}
