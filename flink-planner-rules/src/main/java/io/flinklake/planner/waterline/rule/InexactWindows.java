package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantees;
import io.flinklake.planner.waterline.node.OverWindow;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeOverAggregate;
import io.flinklake.table.LakeTableSource;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.logical.SessionGroupWindow;
import org.apache.flink.table.planner.plan.logical.SessionWindowSpec;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupWindowAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRel;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalWindowTableFunction;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.apache.flink.table.planner.plan.utils.ChangelogPlanUtils;
import org.jspecify.annotations.Nullable;

/**
 * Refuses the windows that Flink would plan but compute wrongly, if they read a lake table or a table with a waterline.
 */
final class InexactWindows {
    private static final String DECLARE_A_WATERLINE =
            "Declare a waterline and leave 'lake.retention.enabled' on, or order"
                    + " the window by a time attribute of insert-only input.";

    private InexactWindows() {}

    /** Checks the plan. This must run after changelog modes have been inferred. */
    static RelNode refuse(RelNode root, StreamOptimizeContext context) {
        WaterlineGuarantees guarantees = new WaterlineGuarantees(context);
        return LakeScans.rewrite(root, node -> {
            String refusal = refusal(node);
            if (refusal == null) {
                return node;
            }
            WaterlineGuarantees.tables(node)
                    .filter(table -> table.tableSource() instanceof LakeTableSource || guarantees.of(table) != null)
                    .findFirst()
                    .ifPresent(table -> {
                        throw new ValidationException(refusal.formatted(
                                table.contextResolvedTable().getIdentifier().asSummaryString()));
                    });
            return node;
        });
    }

    /** Returns an error message with {@code %s} for the table's name, or null if Flink computes the node correctly. */
    private static @Nullable String refusal(RelNode node) {
        if (isSession(node) && !ChangelogPlanUtils.inputInsertOnly((StreamPhysicalRel) node)) {
            return "Cannot compute a SESSION window over the updates and deletes of table %s: Flink does not shrink or"
                    + " split a session when a row leaves it. Read a table that only takes inserts with 'append-only' ="
                    + " 'true', or use batch mode.";
        }
        if (node instanceof StreamPhysicalOverAggregate over
                && !(node instanceof StreamPhysicalLakeOverAggregate)
                && !UpdatingWindows.isByTimeAttribute(over)
                && new OverWindow(over.logicWindow(), over.logicWindow().groups.get(0)).hasDataViews()) {
            return "Cannot compute an aggregate that keeps a set or list of values, such as COUNT(DISTINCT ...) or"
                    + " COLLECT, in this OVER window on table %s: Flink's operator would share those values among all"
                    + " rows. " + DECLARE_A_WATERLINE;
        }
        if (UpdatingWindows.ignoresRetractions(node)) {
            return "Cannot compute a MIN, MAX or Top-N over the results of this OVER window on table %s: Flink would"
                    + " ignore the results that the window takes back. " + DECLARE_A_WATERLINE;
        }
        return null;
    }

    private static boolean isSession(RelNode node) {
        return (node instanceof StreamPhysicalWindowAggregate aggregate
                        && aggregate.windowing().getWindow() instanceof SessionWindowSpec)
                || (node instanceof StreamPhysicalWindowTableFunction function
                        && function.windowing().getWindow() instanceof SessionWindowSpec)
                || (node instanceof StreamPhysicalGroupWindowAggregateBase legacy
                        && legacy.window() instanceof SessionGroupWindow);
    }
}
