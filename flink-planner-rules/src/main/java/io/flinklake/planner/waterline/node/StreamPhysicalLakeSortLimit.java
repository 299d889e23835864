package io.flinklake.planner.waterline.node;

import io.flinklake.retention.TimeColumn;
import io.flinklake.retention.TopNOperator;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalSortLimit;
import org.apache.flink.table.planner.plan.utils.RankProcessStrategy;
import org.apache.flink.table.planner.plan.utils.SortUtil;
import org.jspecify.annotations.Nullable;

/** The ORDER BY with a LIMIT that a waterline bounds. */
public final class StreamPhysicalLakeSortLimit extends StreamPhysicalSortLimit {
    private final RankProcessStrategy strategy;
    private final RetentionSummary bound;
    private final TimeColumn time;

    public StreamPhysicalLakeSortLimit(
            Sort like,
            RelTraitSet traits,
            RelNode input,
            RankProcessStrategy strategy,
            RetentionSummary bound,
            TimeColumn time) {
        super(like.getCluster(), traits, input, like.getCollation(), like.offset, like.fetch, strategy);
        this.strategy = strategy;
        this.bound = bound;
        this.time = time;
    }

    @Override
    public boolean requireWatermark() {
        return true;
    }

    @Override
    public Sort copy(
            RelTraitSet traits,
            RelNode input,
            RelCollation order,
            @Nullable RexNode skipped,
            @Nullable RexNode fetched) {
        return new StreamPhysicalLakeSortLimit(this, traits, input, strategy, bound, time);
    }

    @Override
    public StreamPhysicalSortLimit copy(RankProcessStrategy other) {
        return new StreamPhysicalLakeSortLimit(this, getTraitSet(), getInput(), other, bound, time);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return bound.explain(super.explainTerms(writer));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        Sort sort = this;
        TopNOperator.Spec spec = new TopNOperator.Spec(
                time,
                SortUtil.getLimitStart(sort.offset),
                SortUtil.getLimitEnd(sort.offset, sort.fetch),
                false,
                TopNOperator.Identity.ROW,
                true);
        return new StreamExecRetaining(this, bound.retention(), new TopNShape(List.of(), spec));
    }
}
