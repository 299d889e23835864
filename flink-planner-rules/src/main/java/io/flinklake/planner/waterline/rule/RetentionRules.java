package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.OptimizerSteps;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantees;
import io.flinklake.planner.waterline.node.StreamExecEviction;
import io.flinklake.planner.waterline.node.StreamExecRetaining;
import io.flinklake.planner.waterline.node.StreamExecWaterlineGuard;
import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.table.options.LakeJobOptions;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupTableAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMultiJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalSortLimit;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;

/** The steps of Flink's streaming optimizer that bound state by waterlines. They leave a plan without one as it is. */
public final class RetentionRules {
    private RetentionRules() {}

    public static void addTo(OptimizerSteps<StreamOptimizeContext> program) {
        program.addBefore(
                FlinkStreamProgram.TIME_INDICATOR(),
                "lake_prepare_times",
                step((root, guarantees, context) -> TimeAttributes.prepare(root, guarantees)));
        program.addBefore(
                FlinkStreamProgram.PHYSICAL(),
                "lake_finish_times",
                step((root, guarantees, context) -> TimeAttributes.finish(root)));
        program.addBefore(FlinkStreamProgram.PHYSICAL_REWRITE(), "lake_advise_waterlines", RetentionRules::advise);
        program.addBefore(FlinkStreamProgram.PHYSICAL_REWRITE(), "lake_bound_state", step(RetentionRules::bound));
        program.addLast("lake_refuse_inexact_windows", InexactWindows::refuse);
        program.addLast("lake_guard_waterlines", step(RetentionRules::guard));
        program.addLast(
                "lake_evict_frozen_rows",
                step((root, guarantees, context) ->
                        LakeScans.rewrite(root, new EvictionRule(guarantees, analysis(guarantees, context))::apply)));
    }

    public static List<Class<? extends ExecNode<?>>> execNodes() {
        return List.of(StreamExecRetaining.class, StreamExecWaterlineGuard.class, StreamExecEviction.class);
    }

    private interface Step {
        RelNode apply(RelNode root, WaterlineGuarantees guarantees, StreamOptimizeContext context);
    }

    private static FlinkOptimizeProgram<StreamOptimizeContext> step(Step step) {
        return (root, context) -> {
            if (!context.getTableConfig().get(LakeJobOptions.RETENTION)) {
                return root;
            }
            WaterlineGuarantees guarantees = new WaterlineGuarantees(context);
            return guarantees.areReadBy(root) ? step.apply(root, guarantees, context) : root;
        };
    }

    /**
     * Gives plan advice for stateful operators that the rules skip, because retention is off or they read no waterline.
     */
    private static RelNode advise(RelNode root, StreamOptimizeContext context) {
        boolean enabled = context.getTableConfig().get(LakeJobOptions.RETENTION);
        WaterlineGuarantees guarantees = new WaterlineGuarantees(context);
        return LakeScans.rewrite(root, node -> {
            if (!isShape(node)) {
                return node;
            } else if (!enabled) {
                return RuleContext.leaveUnbounded(node, "'" + LakeJobOptions.RETENTION.key() + "' is false");
            }
            return guarantees.areReadBy(node)
                    ? node
                    : RuleContext.leaveUnbounded(
                            node,
                            "no table that it reads has one. See 'waterline.lateness' and '"
                                    + LakeJobOptions.WATERLINE_TABLES.key() + "'");
        });
    }

    private static RelNode bound(RelNode root, WaterlineGuarantees guarantees, StreamOptimizeContext context) {
        RuleContext rules = new RuleContext(guarantees, analysis(guarantees, context), context);
        return LakeScans.rewrite(root, node -> {
            if (!guarantees.areReadBy(node)) {
                return node;
            } else if (node instanceof StreamPhysicalGroupAggregate aggregate) {
                return UpdatingWindows.protect(AggregateRule.apply(aggregate, rules), rules);
            } else if (node instanceof StreamPhysicalRank rank) {
                return UpdatingWindows.protect(TopNRule.apply(rank, rules), rules);
            } else if (node instanceof StreamPhysicalSortLimit sort) {
                return UpdatingWindows.protect(TopNRule.apply(sort, rules), rules);
            } else if (node instanceof StreamPhysicalOverAggregate over) {
                return OverRule.apply(over, rules);
            } else if (node instanceof StreamPhysicalJoin join) {
                return JoinRule.apply(join, rules);
            } else if (node instanceof StreamPhysicalMultiJoin
                    || node instanceof StreamPhysicalGroupTableAggregateBase) {
                return RuleContext.leaveUnbounded(node, "there is no rule for it");
            }
            return node;
        });
    }

    private static RelNode guard(RelNode root, WaterlineGuarantees guarantees, StreamOptimizeContext context) {
        Guards guards = new Guards(guarantees, analysis(guarantees, context));
        RelNode guarded = guards.addTo(StreamPhysicalFence.removeAll(root));
        boolean isShared = !context.needFinalTimeIndicatorConversion();
        return isShared ? guards.keepWatermarks(guarded) : guarded;
    }

    private static boolean isShape(RelNode node) {
        return node instanceof StreamPhysicalGroupAggregate
                || node instanceof StreamPhysicalRank
                || node instanceof StreamPhysicalSortLimit
                || node instanceof StreamPhysicalOverAggregate
                || node instanceof StreamPhysicalJoin;
    }

    private static WaterlineAnalysis analysis(WaterlineGuarantees guarantees, StreamOptimizeContext context) {
        return new WaterlineAnalysis(guarantees, context.getTableConfig().getLocalTimeZone());
    }
}
