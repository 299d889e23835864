package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.waterline.analysis.Band;
import io.flinklake.planner.waterline.analysis.TimeExpressions;
import io.flinklake.planner.waterline.node.Projections;
import io.flinklake.planner.waterline.node.RetentionSummary;
import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeJoin;
import io.flinklake.retention.Keep;
import io.flinklake.retention.RowList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.nodes.calcite.Rank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalExchange;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.jspecify.annotations.Nullable;

/** Bounds the state of a join on a time band: a frozen row is kept only while the other side can still match it. */
final class JoinRule {
    private static final List<String> SIDES = List.of("left:", "right:");

    private JoinRule() {}

    static RelNode apply(StreamPhysicalJoin join, RuleContext context) {
        Band band = Band.of(join, context.analysis.of(join.getLeft()), context.analysis.of(join.getRight()));
        if (band == null) {
            return RuleContext.leaveUnbounded(join, "its condition compares no two times that both have one");
        }
        return bounded(
                join, join.getInputs().stream().map(StreamPhysicalFence::around).toList(), band, null, context);
    }

    /**
     * Returns the input of a Top-1. If the Top-1 and a join beneath it form an as-of join, that join is replaced by one
     * that omits the pairs which cannot rank first.
     */
    static RelNode asOf(Rank rank, RuleContext context) {
        RelFieldCollation first = rank.orderKey().getFieldCollations().get(0);
        return first.getDirection().isDescending()
                ? asOf(rank.getInput(), first.getFieldIndex(), rank.partitionKey(), context)
                : rank.getInput();
    }

    /** Returns the first node that is not a Calc or an Exchange, starting at this one and going down. */
    static RelNode beneath(RelNode node) {
        return node instanceof Calc || node instanceof Exchange ? beneath(node.getInput(0)) : node;
    }

    /**
     * Traces the Top-1's columns down to the join. {@code latest} is the time column that it orders by.
     * {@code deciding} holds the columns that assign a joined row to its partition, or filter it out.
     */
    private static RelNode asOf(RelNode node, int latest, ImmutableBitSet deciding, RuleContext context) {
        if (node instanceof StreamPhysicalExchange) {
            return node.copy(node.getTraitSet(), List.of(asOf(node.getInput(0), latest, deciding, context)));
        }
        if (node instanceof StreamPhysicalCalc calc) {
            List<RexNode> projects = Projections.of(calc);
            TimeExpressions.Shifted time = TimeExpressions.shifted(projects.get(latest));
            ImmutableBitSet used = RelOptUtil.InputFinder.bits(
                    deciding.asList().stream().map(projects::get).toList(), Projections.condition(calc));
            return time == null
                    ? node
                    : node.copy(node.getTraitSet(), List.of(asOf(calc.getInput(), time.field(), used, context)));
        }
        if (!(node instanceof StreamPhysicalLakeJoin join)) {
            return node;
        }
        Band band = join.band();
        int leftCount = join.getLeft().getRowType().getFieldCount();
        int probes = latest < leftCount ? 1 : 0;
        ImmutableBitSet probeColumns = probes == 0
                ? ImmutableBitSet.range(leftCount)
                : ImmutableBitSet.range(leftCount, join.getRowType().getFieldCount());
        boolean isAsOf = (join.getJoinType() == JoinRelType.INNER
                        || join.getJoinType() == (probes == 0 ? JoinRelType.LEFT : JoinRelType.RIGHT))
                && latest
                        == (probes == 0
                                ? leftCount + band.right().field()
                                : band.left().field())
                && band.reach(probes) != null
                // With both bounds, the plain band join keeps less state.
                && band.reach(1 - probes) == null
                && probeColumns.contains(deciding)
                && RelOptUtil.conjunctions(join.joinSpec().getNonEquiCondition().orElse(null)).stream()
                        .allMatch(test -> band.conjuncts().contains(test)
                                || probeColumns.contains(RelOptUtil.InputFinder.bits(test)));
        return isAsOf ? bounded(join, join.getInputs(), band.settling(1 - probes), probes, context) : node;
    }

    private static RelNode bounded(
            StreamPhysicalJoin join, List<RelNode> inputs, Band band, @Nullable Integer probes, RuleContext context) {
        List<Map.Entry<String, RowList>> lists = new ArrayList<>();
        for (int side = 0; side < 2; side++) {
            Long reach = band.reach(side);
            List<Keep> keeps;
            if (reach == null) {
                keeps = List.of(probes == null ? new Keep.All() : new Keep.Latest());
            } else {
                keeps = reach > 0 ? List.of(new Keep.Within(reach)) : List.of();
            }
            lists.add(Map.entry(SIDES.get(side), new RowList(true, List.of(), keeps)));
        }
        RetentionSummary bound = context.bound(join, lists, List.of(band.left(), band.right()), null);
        return new StreamPhysicalLakeJoin(join, join.getTraitSet(), inputs.get(0), inputs.get(1), bound, band, probes);
    }
}
