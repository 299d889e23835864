package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.waterline.analysis.WaterlineGuarantee;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantees;
import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.StreamPhysicalEviction;
import io.flinklake.planner.waterline.node.StreamPhysicalWaterlineGuard;
import io.flinklake.retention.EvictingOperator;
import io.flinklake.table.LakeTableSink;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalChangelogNormalize;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalSink;

/** Bounds the state of Flink's ChangelogNormalize and sink materializer. It runs last, and changes no operator of the job's graph. */
final class EvictionRule {
    private final WaterlineGuarantees guarantees;
    private final WaterlineAnalysis analysis;

    EvictionRule(WaterlineGuarantees guarantees, WaterlineAnalysis analysis) {
        this.guarantees = guarantees;
        this.analysis = analysis;
    }

    RelNode apply(RelNode node) {
        if (node instanceof StreamPhysicalChangelogNormalize && guarantees.areReadBy(node)) {
            return normalize(node);
        }
        return node instanceof StreamPhysicalSink sink && sink.upsertMaterialize() ? materialize(sink) : node;
    }

    /** The guard comes after this operator, so the watermark is still the table's own. */
    private RelNode normalize(RelNode node) {
        Waterlines.Column time =
                analysis.of(node).finest(column -> column.waterline().isGuaranteedColumn());
        return time == null
                ? RuleContext.leaveUnbounded(node, "the rows that it stores have no time that has one")
                : evicting(
                        node,
                        EvictingOperator.Kind.NORMALIZE,
                        time,
                        !time.waterline().guarantees().iterator().next().stored());
    }

    private RelNode materialize(StreamPhysicalSink sink) {
        ResolvedSchema schema = sink.contextResolvedTable().getResolvedSchema();
        Waterlines.Column closing =
                analysis.of(sink.getInput()).closing(ImmutableBitSet.of(schema.getPrimaryKeyIndexes()));
        String cause = "Flink sorts out its input in keyed state, since the query's key is not the sink's, and ";
        if (!(sink.tableSink() instanceof LakeTableSink)) {
            return RuleContext.leaveUnbounded(sink, cause + "the sink is no lake table");
        }
        // Without a guard, a change to a frozen row would not stop the job, and so has to find its key's state.
        if (closing == null || !isGuarded(sink)) {
            return RuleContext.leaveUnbounded(sink, cause + "no column closes the sink's key");
        }
        return sink.copy(
                sink.getTraitSet(),
                List.of(evicting(sink.getInput(), EvictingOperator.Kind.MATERIALIZE, closing, false)));
    }

    private RelNode evicting(
            RelNode input, EvictingOperator.Kind kind, Waterlines.Column time, boolean watermarkIsWaterline) {
        Set<WaterlineGuarantee> relied = time.waterline().guarantees();
        return new StreamPhysicalEviction(
                input.getTraitSet(),
                input,
                new EvictingOperator.Spec(
                        kind,
                        time.time(),
                        watermarkIsWaterline,
                        relied.stream().map(WaterlineGuarantee::table).sorted().toList(),
                        guarantees.dropLate(relied)));
    }

    private static boolean isGuarded(RelNode node) {
        return node instanceof StreamPhysicalWaterlineGuard
                || (!node.getInputs().isEmpty() && node.getInputs().stream().allMatch(EvictionRule::isGuarded));
    }
}
