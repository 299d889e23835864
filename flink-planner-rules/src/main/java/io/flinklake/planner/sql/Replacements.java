package io.flinklake.planner.sql;

import io.flinklake.catalog.LakeCatalog;
import io.flinklake.metastore.TableLocation;
import io.flinklake.table.LakeTableFactory;
import io.flinklake.table.options.CatalogOptions;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.factories.DynamicTableFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.operations.CreateTableASOperation;
import org.apache.flink.table.operations.NopOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ReplaceTableAsOperation;
import org.apache.flink.table.operations.ddl.CreateTableOperation;
import org.apache.flink.table.planner.delegation.PlannerBase;

/**
 * Checks a CREATE TABLE AS or REPLACE TABLE that declares a lake table by connector options. Its catalog keeps only the
 * DDL, and Flink changes that before it plans the query. A {@link LakeCatalog} makes its own checks.
 */
final class Replacements {
    private Replacements() {}

    static List<Operation> checked(List<Operation> operations, PlannerBase planner) {
        for (Operation operation : operations) {
            if (operation instanceof CreateTableASOperation create
                    && isSkipped(create.getCreateTableOperation(), planner)) {
                return List.of(new NopOperation());
            } else if (operation instanceof CreateTableASOperation create
                    && isDeclaredByOptions(create.getCreateTableOperation(), planner)) {
                checkOptions(create.getCreateTableOperation(), planner);
            } else if (operation instanceof ReplaceTableAsOperation replace
                    && isDeclaredByOptions(replace.getCreateTableOperation(), planner)) {
                checkOptions(replace.getCreateTableOperation(), planner);
                checkReplacesNothing(replace.getCreateTableOperation(), planner);
            }
        }
        return operations;
    }

    /**
     * Whether this is a batch CREATE TABLE IF NOT EXISTS ... AS on an existing lake table, which must do nothing. See
     * {@code ExistingTable}.
     */
    private static boolean isSkipped(CreateTableOperation create, PlannerBase planner) {
        return create.isIgnoreIfExists()
                && planner.getFlinkContext().isBatchMode()
                && planner.catalogManager()
                        .getTable(create.getTableIdentifier())
                        .filter(LakeParser::isLakeTable)
                        .isPresent();
    }

    private static boolean isDeclaredByOptions(CreateTableOperation create, PlannerBase planner) {
        String connector = create.getCatalogTable().getOptions().get(FactoryUtil.CONNECTOR.key());
        String catalog = create.getTableIdentifier().getCatalogName();
        return LakeTableFactory.IDENTIFIER.equals(connector)
                && !(planner.catalogManager().getCatalog(catalog).orElse(null) instanceof LakeCatalog);
    }

    private static void checkOptions(CreateTableOperation create, PlannerBase planner) {
        new LakeTableFactory().createDynamicTableSink(context(create, planner));
    }

    /**
     * Refuses to replace an existing table. Flink would drop the old DDL even if the query fails, and would append the
     * new rows to the stored ones.
     */
    private static void checkReplacesNothing(CreateTableOperation create, PlannerBase planner) {
        if (planner.catalogManager().getTable(create.getTableIdentifier()).isPresent()
                || CatalogOptions.location(context(create, planner)).contents() == TableLocation.Contents.ICEBERG) {
            throw ReplaceRefusal.of("table " + create.getTableIdentifier().asSummaryString());
        }
    }

    private static DynamicTableFactory.Context context(CreateTableOperation create, PlannerBase planner) {
        return new FactoryUtil.DefaultDynamicTableContext(
                create.getTableIdentifier(),
                create.getCatalogTable(),
                Map.of(),
                planner.getTableConfig(),
                planner.getFlinkContext().getClassLoader(),
                create.isTemporary());
    }
}
