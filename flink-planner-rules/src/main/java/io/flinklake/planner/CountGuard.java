package io.flinklake.planner;

import io.flinklake.table.LakeTableSource;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Keeps {@code COUNT(f(x))} out of lake scans. Flink's rule looks through the projection between a count and its scan,
 * and offers the source the count of whichever column has the same position.
 */
final class CountGuard {
    private CountGuard() {}

    static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            TableSourceTable table = node instanceof Calc calc ? LakeScans.tableOf(calc.getInput()) : null;
            return table != null && node.getInput(0) instanceof BatchPhysicalTableSourceScan scan
                    ? node.copy(node.getTraitSet(), List.of(scan.copy(scan.getTraitSet(), guarded(table))))
                    : node;
        });
    }

    /** For a user's own program, in which we cannot tell when Flink's rule runs. */
    static RelNode applyToAll(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            TableSourceTable table = LakeScans.tableOf(node);
            return table != null && node instanceof LogicalTableScan scan
                    ? LogicalTableScan.create(scan.getCluster(), guarded(table), scan.getHints())
                    : node;
        });
    }

    private static TableSourceTable guarded(TableSourceTable table) {
        LakeTableSource source = ((LakeTableSource) table.tableSource()).withoutColumnCounts();
        return table.copy(source, table.getStatistic(), new SourceAbilitySpec[0]);
    }
}
