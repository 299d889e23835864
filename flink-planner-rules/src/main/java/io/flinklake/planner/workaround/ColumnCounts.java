package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.table.LakeTableSource;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Keeps {@code COUNT(f(x))} out of lake scans. Flink's rule looks through the Calc between a count and its scan, and
 * offers the source the count of whichever column has the same position. All scans of the plan are treated alike,
 * because the planner merges scans that have the same digest.
 */
public final class ColumnCounts {
    private ColumnCounts() {}

    public static RelNode guard(RelNode root, FlinkOptimizeContext context) {
        boolean hasCalcOverScan = LakeScans.nodes(root)
                .anyMatch(node -> node instanceof Calc calc && LakeScans.tableOf(calc.getInput()) != null);
        return hasCalcOverScan
                ? LakeScans.rewrite(root, node -> ScanNodes.withSource(node, LakeTableSource::withoutColumnCounts))
                : root;
    }
}
