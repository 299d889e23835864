package io.flinklake.planner.index;

import io.flinklake.index.IndexChoice;
import io.flinklake.planner.ScanNodes;
import java.util.function.Function;
import org.apache.calcite.plan.RelOptRule;
import org.apache.calcite.plan.RelOptRuleCall;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** Makes a scan use a covering index, or the bitmaps of several indexes, if the cost model finds that cheapest. */
@SuppressWarnings("deprecation") // The replacement, RelRule, needs generated Config classes.
final class IndexSelectionRule extends RelOptRule {

    private final IndexChoice.Use use;
    private final Function<TableSourceTable, IndexChoice> chooser;

    IndexSelectionRule(IndexChoice.Use use, Function<TableSourceTable, IndexChoice> chooser) {
        super(operand(FlinkLogicalTableSourceScan.class, none()), "LakeIndexSelectionRule_" + use);
        this.use = use;
        this.chooser = chooser;
    }

    @Override
    public boolean matches(RelOptRuleCall call) {
        FlinkLogicalTableSourceScan scan = call.rel(0);
        return !ScanNodes.hasIndexes(scan) && chooser.apply(scan.relOptTable()).use() == use;
    }

    @Override
    public void onMatch(RelOptRuleCall call) {
        FlinkLogicalTableSourceScan scan = call.rel(0);
        call.transformTo(ScanNodes.withIndexes(scan, chooser.apply(scan.relOptTable())), (old, fresh) -> fresh);
    }
}
