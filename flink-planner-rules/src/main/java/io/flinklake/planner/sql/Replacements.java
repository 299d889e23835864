package io.flinklake.planner.sql;

import io.flinklake.catalog.LakeCatalog;
import io.flinklake.planner.LakeScans;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.ReplaceTableAsOperation;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.operations.PlannerQueryOperation;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** Flink's {@code REPLACE TABLE} drops the table before its query runs, and our catalog then deletes the files. */
final class Replacements {
    private Replacements() {}

    /** Refuses one whose query reads the table that it replaces. */
    static List<Operation> checked(List<Operation> operations, PlannerBase planner) {
        CatalogManager catalogs = planner.catalogManager();
        for (Operation operation : operations) {
            if (operation instanceof ReplaceTableAsOperation replace
                    && replace.getChild() instanceof PlannerQueryOperation query) {
                ObjectIdentifier table = replace.getCreateTableOperation().getTableIdentifier();
                if (catalogs.getCatalog(table.getCatalogName()).orElse(null) instanceof LakeCatalog) {
                    checkDoesNotRead(query.getCalciteTree(), table);
                }
            }
        }
        return operations;
    }

    private static void checkDoesNotRead(RelNode node, ObjectIdentifier table) {
        TableSourceTable scanned = LakeScans.tableOf(node);
        if (scanned != null && scanned.contextResolvedTable().getIdentifier().equals(table)) {
            throw new ValidationException(
                    "Cannot replace table %s by a query that reads it: Flink would drop its rows first. Use INSERT OVERWRITE, or create a table of another name."
                            .formatted(table.asSummaryString()));
        }
        node.accept(new RexShuttle() {
            @Override
            public RexNode visitSubQuery(RexSubQuery query) {
                checkDoesNotRead(query.rel, table);
                return super.visitSubQuery(query);
            }
        });
        node.getInputs().forEach(input -> checkDoesNotRead(input, table));
    }
}
