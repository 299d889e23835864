package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import java.math.BigDecimal;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalSort;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Corrects a left, semi or anti join of two aggregates without GROUP BY, as produced by EXCEPT or a scalar subquery.
 * Flink makes the left side the build side because it has a single row, and then preserves the rows of the right side
 * instead. A LIMIT 1 on the left side changes no result, but hides from Flink that it has a single row.
 */
public final class SingleRowJoins {
    private static final Set<JoinRelType> KEEP_LEFT_ROWS = Set.of(JoinRelType.LEFT, JoinRelType.SEMI, JoinRelType.ANTI);

    private SingleRowJoins() {}

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.touchesLake(root) ? LakeScans.rewrite(root, SingleRowJoins::correct) : root;
    }

    private static RelNode correct(RelNode node) {
        if (!(node instanceof Join join)
                || !KEEP_LEFT_ROWS.contains(join.getJoinType())
                || !isSingleRow(join.getLeft())
                || !isSingleRow(join.getRight())) {
            return node;
        }
        RexNode one = node.getCluster().getRexBuilder().makeExactLiteral(BigDecimal.ONE);
        return join.copy(
                join.getTraitSet(),
                List.of(FlinkLogicalSort.create(join.getLeft(), RelCollations.EMPTY, null, one), join.getRight()));
    }

    private static boolean isSingleRow(RelNode node) {
        return node instanceof Calc
                ? isSingleRow(node.getInput(0))
                : node instanceof Aggregate all && all.getGroupCount() == 0;
    }
}
