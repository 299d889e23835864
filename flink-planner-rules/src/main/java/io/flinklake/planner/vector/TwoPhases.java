package io.flinklake.planner.vector;

import io.flinklake.expr.Expr;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelDistribution;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.flink.table.api.config.AggregatePhaseStrategy;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalExchange;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalGroupAggregateBase;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalHashAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalSort;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalSortAggregate;
import org.apache.flink.table.planner.plan.trait.FlinkRelDistribution;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * Splits an aggregate that Flink planned in one phase, so that a scan can run the first. Flink expects many groups of any
 * key with a wide range, and the first phase costs far less on vectors than it assumes.
 */
final class TwoPhases {
    private TwoPhases() {}

    /** The exchange that feeds an aggregate of one phase, or null if the node is no such aggregate. */
    static @Nullable Exchange shuffleOf(RelNode node) {
        if (!(node instanceof BatchPhysicalGroupAggregateBase aggregate)
                || !aggregate.isFinal()
                || aggregate.isMerge()
                || ShortcutUtils.unwrapTableConfig(node).get(OptimizerConfigOptions.TABLE_OPTIMIZER_AGG_PHASE_STRATEGY)
                        == AggregatePhaseStrategy.ONE_PHASE) {
            return null;
        }
        RelNode input = aggregate.getInput() instanceof BatchPhysicalSort sort ? sort.getInput() : aggregate.getInput();
        return input instanceof Exchange exchange
                        && exchange.getDistribution().getType() == RelDistribution.Type.HASH_DISTRIBUTED
                        && keysOf(aggregate)
                                .containsAll(exchange.getDistribution().getKeys())
                        && (!(aggregate.getInput() instanceof BatchPhysicalSort sort)
                                || keysOf(aggregate)
                                        .containsAll(sort.getCollation().getKeys()))
                ? exchange
                : null;
    }

    /** The row type of a first phase. */
    static RelDataType bufferType(RelNode aggregate, Fragment partial) {
        List<String> names = IntStream.range(0, partial.columns().size())
                .mapToObj(i -> "$f" + i)
                .toList();
        return ShortcutUtils.unwrapTypeFactory(aggregate)
                .buildRelNodeRowType(RowType.of(
                        Expr.types(partial.columns()).toArray(LogicalType[]::new), names.toArray(String[]::new)));
    }

    /** The second phase over the rows of the first. They are shuffled and sorted by the same keys as the input was. */
    static RelNode merge(BatchPhysicalGroupAggregateBase aggregate, Exchange shuffle, RelNode buffers) {
        List<Integer> keys = keysOf(aggregate);
        RelOptCluster cluster = aggregate.getCluster();
        RelDistribution byKeys = FlinkRelDistribution.hash(
                shuffle.getDistribution().getKeys().stream().map(keys::indexOf).toList(), true);
        RelNode input = new BatchPhysicalExchange(cluster, buffers.getTraitSet().replace(byKeys), buffers, byKeys);
        if (aggregate.getInput() instanceof BatchPhysicalSort sort) {
            RelCollation order = RelCollations.of(sort.getCollation().getFieldCollations().stream()
                    .map(field -> field.withFieldIndex(keys.indexOf(field.getFieldIndex())))
                    .toList());
            input = new BatchPhysicalSort(cluster, input.getTraitSet().replace(order), input, order);
        }
        int[] grouping = IntStream.range(0, keys.size()).toArray();
        int[] dependent = IntStream.range(keys.size(), keys.size() + aggregate.auxGrouping().length)
                .toArray();
        RelDataType original = aggregate.getInput().getRowType();
        return aggregate instanceof BatchPhysicalSortAggregate
                ? new BatchPhysicalSortAggregate(
                        cluster,
                        aggregate.getTraitSet(),
                        input,
                        aggregate.getRowType(),
                        buffers.getRowType(),
                        original,
                        grouping,
                        dependent,
                        aggregate.getAggCallToAggFunction(),
                        true)
                : new BatchPhysicalHashAggregate(
                        cluster,
                        aggregate.getTraitSet(),
                        input,
                        aggregate.getRowType(),
                        buffers.getRowType(),
                        original,
                        grouping,
                        dependent,
                        aggregate.getAggCallToAggFunction(),
                        true);
    }

    private static List<Integer> keysOf(BatchPhysicalGroupAggregateBase aggregate) {
        return Arrays.stream(aggregate.grouping()).boxed().toList();
    }
}
