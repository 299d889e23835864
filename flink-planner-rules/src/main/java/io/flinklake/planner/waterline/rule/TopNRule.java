package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.Projections;
import io.flinklake.planner.waterline.node.RetentionSummary;
import io.flinklake.planner.waterline.node.SortKeys;
import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeRank;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeSortLimit;
import io.flinklake.retention.Keep;
import io.flinklake.retention.RowList;
import io.flinklake.retention.TimeColumn;
import java.util.List;
import java.util.Map;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.utils.RankProcessStrategy;
import org.apache.flink.table.planner.plan.utils.SortUtil;
import org.apache.flink.table.runtime.operators.rank.ConstantRankRange;
import org.apache.flink.table.runtime.operators.rank.RankType;
import org.jspecify.annotations.Nullable;

/**
 * Bounds the state of a Top-N, a first or last row, and an ORDER BY with a LIMIT. Of the frozen rows, only the best N
 * can ever appear in the result.
 */
final class TopNRule {
    /** The input with its time column exposed, and the retention of its rows. */
    private record Planned(RelNode input, TimeColumn time, RetentionSummary bound) {}

    private TopNRule() {}

    static RelNode apply(StreamPhysicalRank rank, RuleContext context) {
        if (!(rank.rankRange() instanceof ConstantRankRange range)) {
            return RuleContext.leaveUnbounded(rank, "its limit is no constant");
        }
        // Flink has no operator for ranks with ties, whatever the input.
        boolean hasTies = rank.rankType() != RankType.ROW_NUMBER;
        RelNode input = range.getRankEnd() == 1 && !hasTies ? JoinRule.asOf(rank, context) : rank.getInput();
        RelCollation order = rank.orderKey();
        if (!hasTies && !context.updates(input)) {
            RelFieldCollation first = order.getFieldCollations().get(0);
            if (!(JoinRule.beneath(input) instanceof Join)
                    || !first.getDirection().isDescending()) {
                return RuleContext.leaveUnbounded(
                        rank, "its input only inserts. Flink keeps just the best rows of each key");
            }
            // Show Flink only the first sort key. Over inserts, it infers a Top-1 by several columns as insert-only.
            order = RelCollations.of(first);
        }
        Keep keep = hasTies
                ? new Keep.Ranks(range.getRankEnd(), rank.rankType() == RankType.DENSE_RANK)
                : new Keep.Best(range.getRankEnd());
        Planned planned = plan(rank, input, rank.partitionKey(), rank.orderKey(), keep, context);
        if (planned == null) {
            return rank;
        }
        RelNode ours = new StreamPhysicalLakeRank(
                rank,
                rank.getTraitSet(),
                StreamPhysicalFence.around(planned.input()),
                order,
                rank.rankStrategy(),
                planned.bound(),
                planned.time());
        return Projections.without(ours, rank.getInput().getRowType().getFieldCount(), rank.getRowType());
    }

    static RelNode apply(Sort sort, RuleContext context) {
        if (sort.fetch == null) {
            return RuleContext.leaveUnbounded(sort, "it has no LIMIT");
        }
        if (!context.updates(sort.getInput())) {
            return RuleContext.leaveUnbounded(sort, "its input only inserts. Flink keeps just the best rows");
        }
        long end = SortUtil.getLimitEnd(sort.offset, sort.fetch);
        Planned planned =
                plan(sort, sort.getInput(), ImmutableBitSet.of(), sort.getCollation(), new Keep.Best(end), context);
        if (planned == null) {
            return sort;
        }
        RelNode ours = new StreamPhysicalLakeSortLimit(
                sort,
                sort.getTraitSet(),
                StreamPhysicalFence.around(planned.input()),
                RankProcessStrategy.UNDEFINED_STRATEGY,
                planned.bound(),
                planned.time());
        return Projections.without(ours, sort.getRowType().getFieldCount(), sort.getRowType());
    }

    private static @Nullable Planned plan(
            RelNode node, RelNode given, ImmutableBitSet key, RelCollation order, Keep keep, RuleContext context) {
        if (!order.getKeys().stream()
                .allMatch(field -> SortKeys.isSortable(
                        given.getRowType().getFieldList().get(field).getType()))) {
            RuleContext.leaveUnbounded(node, "it is ordered by processing time or by a column of no simple type");
            return null;
        }
        RelNode input = context.exposure.expose(given);
        Waterlines waterlines = context.analysis.of(input);
        Waterlines.Column time = waterlines.finest();
        if (time == null) {
            context.leaveForMissingWaterline(node, input);
            return null;
        }
        RowList list = new RowList(false, SortKeys.of(order), List.of(keep));
        return new Planned(
                input,
                time.time(),
                context.bound(input, List.of(Map.entry("", list)), List.of(time), waterlines.closing(key)));
    }
}
