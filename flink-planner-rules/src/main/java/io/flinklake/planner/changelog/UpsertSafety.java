package io.flinklake.planner.changelog;

import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinInfo;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.metadata.FlinkRelMetadataQuery;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalLookupJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMultiJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalTemporalJoin;
import org.apache.flink.table.planner.plan.trait.UpdateKind;
import org.apache.flink.table.planner.plan.trait.UpdateKindTrait;
import org.apache.flink.table.planner.plan.trait.UpdateKindTraitDef;

/**
 * Finds the joins that give wrong results on an upsert stream, which has updates without UPDATE_BEFORE. That happens in
 * two ways. An update may make a row stop matching, and then nothing retracts the earlier result. Also, an outer, semi
 * or anti join counts each row's matches and takes an update for one more match, so the count never returns to zero.
 */
final class UpsertSafety {
    private UpsertSafety() {}

    static boolean isJoin(RelNode node) {
        return node instanceof Join
                || node instanceof StreamPhysicalLookupJoin
                || node instanceof StreamPhysicalMultiJoin;
    }

    /** Whether the node is a join that is wrong without UPDATE_BEFORE. Changelog modes must already be inferred. */
    static boolean needsUpdateBefore(RelNode node) {
        if (node instanceof StreamPhysicalJoin join) {
            return needsUpdateBefore(join);
        } else if (node instanceof StreamPhysicalLookupJoin lookup) {
            return needsUpdateBefore(lookup);
        } else if (node instanceof StreamPhysicalTemporalJoin temporal) {
            // An update changes the row's time, and so the version that it joins with.
            return isUpsertStream(temporal.getLeft()) && temporal.getJoinType() == JoinRelType.INNER;
        } else if (node instanceof StreamPhysicalMultiJoin multi) {
            return multi.getInputs().stream().anyMatch(UpsertSafety::isUpsertStream)
                    && !(multi.getJoinTypes().stream().allMatch(JoinRelType.INNER::equals)
                            && RelOptUtil.conjunctions(multi.getMultiJoinCondition()).stream()
                                    .allMatch(UpsertSafety::equatesColumns));
        }
        return false;
    }

    /**
     * Checks a regular join. Flink has ensured that the join key is part of each input's upsert key, so only the other
     * columns of the condition, and the counting of matches, can be a problem.
     */
    private static boolean needsUpdateBefore(StreamPhysicalJoin join) {
        JoinRelType type = join.getJoinType();
        ImmutableBitSet tested = RelOptUtil.InputFinder.bits(join.getCondition());
        int leftWidth = join.getLeft().getRowType().getFieldCount();
        ImmutableBitSet left = tested.intersect(ImmutableBitSet.range(leftWidth));
        ImmutableBitSet right = tested.except(left).shift(-leftWidth);
        boolean countsRight = type.generatesNullsOnRight() || !type.projectsRight();
        return (isUpsertStream(join.getLeft()) && (type.generatesNullsOnLeft() || !areKey(left, join.getLeft())))
                || (isUpsertStream(join.getRight()) && (countsRight || !areKey(right, join.getRight())));
    }

    private static boolean needsUpdateBefore(StreamPhysicalLookupJoin lookup) {
        RelNode input = lookup.getInput();
        JoinInfo condition = lookup.joinInfo();
        ImmutableBitSet tested = RelOptUtil.InputFinder.bits(List.copyOf(condition.nonEquiConditions), null)
                .union(condition.leftSet())
                .intersect(ImmutableBitSet.range(input.getRowType().getFieldCount()));
        boolean emitsOneRowForEach = lookup.joinType() == JoinRelType.LEFT && lookup.lookupKeyContainsPrimaryKey();
        return isUpsertStream(input) && !emitsOneRowForEach && !areKey(tested, input);
    }

    private static boolean equatesColumns(RexNode condition) {
        return condition.isA(SqlKind.EQUALS)
                && ((RexCall) condition).getOperands().stream().allMatch(RexInputRef.class::isInstance);
    }

    /** Whether the columns all belong to one upsert key, so that no update changes them. */
    private static boolean areKey(ImmutableBitSet columns, RelNode input) {
        return columns.isEmpty() || upsertKeys(input).stream().anyMatch(key -> key.contains(columns));
    }

    static Set<ImmutableBitSet> upsertKeys(RelNode node) {
        Set<ImmutableBitSet> keys = FlinkRelMetadataQuery.reuseOrCreate(
                        node.getCluster().getMetadataQuery())
                .getUpsertKeys(node);
        return keys == null ? Set.of() : keys;
    }

    private static boolean isUpsertStream(RelNode node) {
        UpdateKindTrait updates = node.getTraitSet().getTrait(UpdateKindTraitDef.INSTANCE());
        return updates != null && updates.updateKind() == UpdateKind.ONLY_UPDATE_AFTER;
    }
}
