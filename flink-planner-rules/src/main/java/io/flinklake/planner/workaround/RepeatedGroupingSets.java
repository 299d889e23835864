package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Refuses the repeated grouping sets that Flink computes wrongly (CALCITE-7126). It makes a further aggregate for the
 * repetitions, and groups that by all keys of the query, even those that none of its sets has.
 */
public final class RepeatedGroupingSets {
    private RepeatedGroupingSets() {}

    public static RelNode refuse(RelNode root, FlinkOptimizeContext context) {
        if (LakeScans.touchesLake(root)
                && LakeScans.nodesWithSubqueries(root).stream()
                        .anyMatch(node -> node instanceof Aggregate aggregate
                                && !ImmutableBitSet.union(aggregate.getGroupSets())
                                        .equals(aggregate.getGroupSet()))) {
            throw new ValidationException(
                    "Cannot compute a GROUP BY in which a grouping set occurs twice: Flink would group it by other columns. List each set once, with GROUPING SETS.");
        }
        return root;
    }
}
