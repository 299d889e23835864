package io.flinklake.planner.workaround;

import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.plan.Strong;
import org.apache.calcite.plan.volcano.RelSubset;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.core.Union;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.sql.validate.SqlMonotonicity;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.nodes.calcite.Rank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalDropUpdateBefore;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalLocalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.trait.RelModifiedMonotonicity;
import org.jspecify.annotations.Nullable;

/**
 * Tells where the NULL-padded rows of an outer join matter in a stream. The join retracts such a row when a match arrives,
 * even over insert-only input, and Flink overlooks that: its MIN, MAX and Top-N above would ignore the retraction. That is
 * harmless as long as the padding stays NULL and decides nothing, since the matched row then takes the padded row's place.
 */
final class OuterJoinPadding {
    private OuterJoinPadding() {}

    /** Corrects what Flink has derived of how a node's columns change. Null means that rows may be retracted at will. */
    static @Nullable RelModifiedMonotonicity correct(RelNode node, @Nullable RelModifiedMonotonicity derived) {
        if (derived == null || node.getInputs().isEmpty() || node instanceof RelSubset) {
            return derived;
        }
        ImmutableBitSet padded = paddedInputs(node);
        if (padded.isEmpty()) {
            return derived;
        } else if (node instanceof Calc calc) {
            RexProgram program = calc.getProgram();
            if (program.getCondition() != null
                    && admitsPadding(program.expandLocalRef(program.getCondition()), padded)) {
                return null;
            }
            SqlMonotonicity[] columns = derived.fieldMonotonicities().clone();
            List<RexNode> values = program.expandList(program.getProjectList());
            for (int i = 0; i < columns.length; i++) {
                ImmutableBitSet read =
                        RelOptUtil.InputFinder.bits(values.get(i)).intersect(padded);
                if (!read.isEmpty() && !Strong.isNull(values.get(i), read)) {
                    columns[i] = SqlMonotonicity.NOT_MONOTONIC;
                }
            }
            return new RelModifiedMonotonicity(columns);
        } else if (node instanceof Join join) {
            return admitsPadding(join.getCondition(), padded) ? null : derived;
        }
        return groupingOf(node).intersects(padded) ? null : derived;
    }

    private static boolean admitsPadding(RexNode condition, ImmutableBitSet padded) {
        return RelOptUtil.conjunctions(condition).stream().anyMatch(term -> {
            ImmutableBitSet read = RelOptUtil.InputFinder.bits(term).intersect(padded);
            return !read.isEmpty() && !Strong.isNotTrue(term, read);
        });
    }

    private static ImmutableBitSet groupingOf(RelNode node) {
        if (node instanceof StreamPhysicalGroupAggregate aggregate) {
            return ImmutableBitSet.of(aggregate.grouping());
        } else if (node instanceof StreamPhysicalLocalGroupAggregate aggregate) {
            return ImmutableBitSet.of(aggregate.grouping());
        }
        return node instanceof Rank rank ? rank.partitionKey() : ImmutableBitSet.of();
    }

    /** The columns of a node's inputs, side by side, that an outer join beneath may have padded. */
    private static ImmutableBitSet paddedInputs(RelNode node) {
        ImmutableBitSet.Builder padded = ImmutableBitSet.builder();
        int offset = 0;
        for (RelNode input : node.getInputs()) {
            padded.addAll(paddedColumns(input).shift(offset));
            offset += node instanceof Join ? input.getRowType().getFieldCount() : 0;
        }
        return padded.build();
    }

    private static ImmutableBitSet paddedColumns(RelNode wrapped) {
        RelNode node = wrapped.stripped();
        if (node instanceof TableScan scan) {
            return scan.getTable() instanceof IntermediateRelTable shared
                    ? paddedColumns(shared.relNode())
                    : ImmutableBitSet.of();
        } else if (node instanceof Calc calc) {
            ImmutableBitSet below = paddedInputs(node);
            List<RexNode> values =
                    calc.getProgram().expandList(calc.getProgram().getProjectList());
            return ImmutableBitSet.of(IntStream.range(0, values.size())
                    .filter(i -> RelOptUtil.InputFinder.bits(values.get(i)).intersects(below))
                    .toArray());
        } else if (node instanceof Join join) {
            int left = join.getLeft().getRowType().getFieldCount();
            int width = join.getRowType().getFieldCount();
            // A join on time pads a row only once no match can come.
            boolean retracts = node instanceof StreamPhysicalJoin;
            return paddedInputs(node)
                    .union(ImmutableBitSet.range(
                            0, retracts && join.getJoinType().generatesNullsOnLeft() ? left : 0))
                    .union(ImmutableBitSet.range(
                            left, retracts && join.getJoinType().generatesNullsOnRight() ? width : left))
                    .intersect(ImmutableBitSet.range(width));
        }
        return node instanceof Exchange
                        || node instanceof Union
                        || node instanceof StreamPhysicalMiniBatchAssigner
                        || node instanceof StreamPhysicalDropUpdateBefore
                ? paddedInputs(node)
                : ImmutableBitSet.of();
    }
}
