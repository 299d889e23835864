package io.flinklake.planner.workaround;

import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.calcite.Rank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.utils.ChangelogPlanUtils;

/**
 * Detects the Top-1 nodes that Flink wrongly infers as insert-only. Over insert-only input, that is true only of a
 * Top-1 that keeps the first row by a time attribute, but Flink assumes it of others too.
 */
public final class TopOnes {
    private TopOnes() {}

    public static boolean isOrderedByTime(Rank rank) {
        return rank.orderKey().getKeys().size() == 1
                && FlinkTypeFactory.isTimeIndicatorType(rank.getInput()
                        .getRowType()
                        .getFieldList()
                        .get(rank.orderKey().getKeys().get(0))
                        .getType());
    }

    /** Whether a node emits updates although Flink has inferred it as insert-only. Changelog modes must be inferred. */
    public static boolean isMistaken(RelNode node) {
        return node.getClass() == StreamPhysicalRank.class
                && ChangelogPlanUtils.isInsertOnly((StreamPhysicalRank) node)
                && !isOrderedByTime((Rank) node);
    }
}
