package io.flinklake.planner.pushdown;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.table.ChangeSink;
import io.flinklake.table.LakeTableSink;
import io.flinklake.table.LakeTableSource;
import io.flinklake.write.rowlevel.StatementKind;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/** Optimizer steps for the target scan, which finds the rows that a DELETE, UPDATE or MERGE changes. */
public final class ChangeScans {
    private ChangeScans() {}

    public static RelNode checkColumns(RelNode root, FlinkOptimizeContext context) {
        if (root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink lake) {
            lake.checkColumns(sink.getInput().getRowType().getFieldNames());
        }
        return root;
    }

    /**
     * Gives the target scan its own digest. Flink merges scans of one table that differ only in their columns, and may
     * build the merged scan from the schema of either.
     */
    public static RelNode setTargetApart(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(
                root,
                node -> isTarget(node) && node instanceof LogicalTableScan scan ? ScanNodes.asTarget(scan) : node);
    }

    /** Lets a DELETE remove whole files without reading them, if only projections lie between the scan and the sink. */
    public static RelNode deleteWholeFiles(RelNode root, FlinkOptimizeContext context) {
        if (!(root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink lake)
                || lake.statement() != StatementKind.DELETE) {
            return root;
        }
        RelNode input = sink.getInput();
        while (input instanceof Calc calc && calc.getProgram().getCondition() == null) {
            input = calc.getInput();
        }
        if (!isTarget(input)) {
            return root;
        }
        return LakeScans.rewrite(root, node -> ScanNodes.withSource(node, LakeTableSource::deleting));
    }

    static boolean isTarget(RelNode node) {
        return LakeScans.tableOf(node) != null
                && node.getRowType().getFieldNames().contains(ChangeSink.POSITION.getName());
    }
}
