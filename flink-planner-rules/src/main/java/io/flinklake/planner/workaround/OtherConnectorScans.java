package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.planner.plan.abilities.source.FilterPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Protects a statement on lake tables from a fault in Flink's filter push-down into other connectors' scans. Flink
 * takes {@code f(x).a.b} for the column {@code x}, which would make us write or delete the wrong rows.
 */
public final class OtherConnectorScans {
    private OtherConnectorScans() {}

    /** Hides those scans from Flink's push-down rule, which skips a scan that has a filter spec, even an empty one. */
    public static RelNode keepFiltersOut(RelNode root, FlinkOptimizeContext context) {
        if (!computesNestedRows(root) || !LakeScans.touchesLake(root)) {
            return root;
        }
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof LogicalTableScan scan && scan.getTable() instanceof TableSourceTable table)
                    || !(table.tableSource() instanceof SupportsFilterPushDown)
                    || LakeScans.tableOf(scan) != null) {
                return node;
            }
            SourceAbilitySpec[] none = {new FilterPushDownSpec(List.of())};
            return ScanNodes.withTable(scan, table.copy(table.tableSource(), table.getStatistic(), none));
        });
    }

    /** Whether a filter or join, or any node below one, has a call that returns a nested row. */
    private static boolean computesNestedRows(RelNode root) {
        AtomicBoolean found = new AtomicBoolean();
        RexShuttle finder = new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall call) {
                found.compareAndSet(false, isNestedRow(call.getType()));
                return super.visitCall(call);
            }
        };
        LakeScans.nodes(root)
                .filter(node -> node instanceof Filter || node instanceof Join)
                .flatMap(LakeScans::nodes)
                .distinct()
                .forEach(node -> node.accept(finder));
        return found.get();
    }

    private static boolean isNestedRow(RelDataType type) {
        return type.isStruct()
                && type.getFieldList().stream()
                        .anyMatch(field -> field.getType().isStruct());
    }
}
