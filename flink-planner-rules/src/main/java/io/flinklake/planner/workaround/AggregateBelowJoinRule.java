package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.OptimizerSteps;
import org.apache.calcite.plan.RelOptRuleCall;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.logical.LogicalAggregate;
import org.apache.calcite.rel.logical.LogicalJoin;
import org.apache.calcite.tools.RuleSets;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkRuleSetProgram;
import org.apache.flink.table.planner.plan.rules.logical.FlinkAggregateJoinTransposeRule;

/**
 * Flink's aggregate-join transpose rule, without the case that it gets wrong. If one side of a cross join has no
 * grouping column, the rule gives it an aggregate without GROUP BY, which yields a row even if that side is empty. A
 * join also becomes a cross join when a filter makes its key a constant.
 */
public final class AggregateBelowJoinRule extends FlinkAggregateJoinTransposeRule {
    private boolean isActive;

    private AggregateBelowJoinRule() {
        super(LogicalAggregate.class, LogicalJoin.class, RelFactories.LOGICAL_BUILDER, true);
    }

    /** Replaces Flink's rule by this one. It mutates the step, so it must not be used on a user's own program. */
    public static <C extends FlinkOptimizeContext> void replaceIn(OptimizerSteps<C> program, String step) {
        program.find(step, FlinkRuleSetProgram.class).ifPresent(rules -> {
            AggregateBelowJoinRule rule = new AggregateBelowJoinRule();
            rules.remove(RuleSets.ofList(EXTENDED));
            rules.add(RuleSets.ofList(rule));
            program.addBefore(step, "lake_guard_aggregates_of_joins", (root, context) -> {
                rule.isActive = LakeScans.touchesLake(root);
                return root;
            });
        });
    }

    @Override
    public boolean matches(RelOptRuleCall call) {
        Aggregate aggregate = call.rel(0);
        Join join = call.rel(1);
        int leftWidth = join.getLeft().getRowType().getFieldCount();
        ImmutableBitSet keys = aggregate.getGroupSet().union(RelOptUtil.InputFinder.bits(join.getCondition()));
        boolean makesUpRow =
                (keys.asList().stream().allMatch(key -> key >= leftWidth) && mayHaveSeveralRows(join.getLeft(), call))
                        || (keys.asList().stream().allMatch(key -> key < leftWidth)
                                && mayHaveSeveralRows(join.getRight(), call));
        return !(isActive && makesUpRow) && super.matches(call);
    }

    /** Flink's rule does not aggregate a side that is known to have at most one row, so such a side is safe. */
    private static boolean mayHaveSeveralRows(RelNode side, RelOptRuleCall call) {
        return !Boolean.TRUE.equals(call.getMetadataQuery().areColumnsUnique(side, ImmutableBitSet.of()));
    }
}
