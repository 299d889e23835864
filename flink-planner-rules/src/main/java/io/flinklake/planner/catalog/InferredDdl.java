package io.flinklake.planner.catalog;

import io.flinklake.catalog.InferredTables;
import io.flinklake.catalog.LakeCatalog;
import io.flinklake.table.LakeTableFactory;
import io.flinklake.table.options.CatalogOptions;
import java.util.Map;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ddl.CreateTableOperation;
import org.apache.flink.table.planner.delegation.PlannerBase;

/** Gives a CREATE TABLE without columns those of the table or the files that its options name. */
public final class InferredDdl {
    private InferredDdl() {}

    /** Returns any other operation as it is. */
    public static Operation complete(Operation operation, PlannerBase planner) {
        if (!(operation instanceof CreateTableOperation create)) {
            return operation;
        }
        ResolvedCatalogTable table = create.getCatalogTable();
        CatalogManager catalogs = planner.catalogManager();
        ObjectIdentifier name = create.getTableIdentifier();
        if (table.getResolvedSchema().getColumnCount() > 0
                || !LakeTableFactory.IDENTIFIER.equals(table.getOptions().get(FactoryUtil.CONNECTOR.key()))
                || (!create.isTemporary()
                        && catalogs.getCatalog(name.getCatalogName()).orElse(null) instanceof LakeCatalog)) {
            return operation;
        }
        DynamicTableFactory.Context context = new FactoryUtil.DefaultDynamicTableContext(
                name,
                table,
                Map.of(),
                planner.getTableConfig(),
                planner.getFlinkContext().getClassLoader(),
                create.isTemporary());
        return new CreateTableOperation(
                name,
                catalogs.resolveCatalogTable(InferredTables.complete(table, CatalogOptions.location(context))),
                create.isIgnoreIfExists(),
                create.isTemporary());
    }
}
