package io.flinklake.planner.waterline.node;

import io.flinklake.retention.RankOperator;
import io.flinklake.retention.TimeColumn;
import io.flinklake.retention.TopNOperator;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.metadata.FlinkRelMetadataQuery;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.utils.ChangelogPlanUtils;
import org.apache.flink.table.planner.plan.utils.RankProcessStrategy;
import org.apache.flink.table.planner.plan.utils.RankUtil;
import org.apache.flink.table.runtime.operators.rank.ConstantRankRange;
import org.apache.flink.table.runtime.operators.rank.RankType;

/** The Top-N that a waterline bounds. */
public final class StreamPhysicalLakeRank extends StreamPhysicalRank {
    private final RetentionSummary bound;
    private final TimeColumn time;

    /**
     * Creates the node. {@code order} only steers Flink's changelog inference; the operator sorts by the order in the
     * retention.
     */
    public StreamPhysicalLakeRank(
            StreamPhysicalRank like,
            RelTraitSet traits,
            RelNode input,
            RelCollation order,
            RankProcessStrategy strategy,
            RetentionSummary bound,
            TimeColumn time) {
        super(
                like.getCluster(),
                traits,
                input,
                like.partitionKey(),
                order,
                like.rankType(),
                like.rankRange(),
                like.rankNumberType(),
                like.outputRankNumber(),
                strategy,
                false);
        this.bound = bound;
        this.time = time;
    }

    @Override
    public boolean requireWatermark() {
        return true;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalLakeRank(this, traits, inputs.get(0), orderKey(), rankStrategy(), bound, time);
    }

    @Override
    public StreamPhysicalRank copy(RankProcessStrategy strategy) {
        return new StreamPhysicalLakeRank(this, getTraitSet(), getInput(), orderKey(), strategy, bound, time);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        List<String> names = getInput().getRowType().getFieldNames();
        return bound.explain(writer.input("input", getInput())
                .item("rankRange", rankRange().toString(names))
                .item(
                        "partitionBy",
                        partitionKey().asList().stream().map(names::get).collect(Collectors.joining(", ")))
                .item(
                        "orderBy",
                        bound.retention().lists().get(0).order().stream()
                                .map(key -> names.get(key.field())
                                        + (key.ascending() ? " ASC" : " DESC")
                                        + (key.ascending() != key.nullsLast()
                                                ? ""
                                                : key.nullsLast() ? " NULLS LAST" : " NULLS FIRST"))
                                .collect(Collectors.joining(", ")))
                .item("select", String.join(", ", getRowType().getFieldNames())));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        ConstantRankRange range = (ConstantRankRange) rankRange();
        if (rankType() != RankType.ROW_NUMBER) {
            return new StreamExecRetaining(
                    this,
                    bound.retention(),
                    new RankShape(
                            partitionKey().asList(),
                            new RankOperator.Spec(
                                    time,
                                    rankType() == RankType.DENSE_RANK,
                                    range.getRankStart(),
                                    range.getRankEnd(),
                                    outputRankNumber(),
                                    ChangelogPlanUtils.generateUpdateBefore(this))));
        }
        return new StreamExecRetaining(
                this,
                bound.retention(),
                new TopNShape(
                        partitionKey().asList(),
                        new TopNOperator.Spec(
                                time,
                                Math.max(0, range.getRankStart() - 1),
                                range.getRankEnd(),
                                outputRankNumber(),
                                identity(),
                                // Flink may wrongly infer a Top-1 as insert-only. It then requests no update kind at
                                // all.
                                ChangelogPlanUtils.generateUpdateBefore(this)
                                        || ChangelogPlanUtils.isInsertOnly(this))));
    }

    private TopNOperator.Identity identity() {
        if (!outputRankNumber()) {
            return RankUtil.isDeduplication(this) ? TopNOperator.Identity.PLACE : TopNOperator.Identity.ROW;
        }
        int place = getRowType().getFieldCount() - 1;
        Set<ImmutableBitSet> keys = FlinkRelMetadataQuery.reuseOrCreate(
                        getCluster().getMetadataQuery())
                .getUpsertKeys(this);
        return keys == null || keys.stream().allMatch(key -> key.get(place))
                ? TopNOperator.Identity.PLACE
                : TopNOperator.Identity.ROW_AND_PLACE;
    }
}
