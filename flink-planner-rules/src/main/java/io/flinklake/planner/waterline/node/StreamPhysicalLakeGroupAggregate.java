package io.flinklake.planner.waterline.node;

import io.flinklake.retention.AggregateOperator;
import java.util.Arrays;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.utils.ChangelogPlanUtils;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;

/**
 * The GROUP BY that a waterline bounds. Like our other nodes it extends Flink's, so that Flink infers changelog modes
 * and keys for it as usual.
 */
public final class StreamPhysicalLakeGroupAggregate extends StreamPhysicalGroupAggregate {
    private final RetentionSummary bound;
    private final AggregateOperator.Spec spec;

    public StreamPhysicalLakeGroupAggregate(
            StreamPhysicalGroupAggregate like,
            RelTraitSet traits,
            RelNode input,
            RetentionSummary bound,
            AggregateOperator.Spec spec) {
        super(
                like.getCluster(),
                traits,
                input,
                like.getRowType(),
                like.grouping(),
                like.aggCalls(),
                like.partialFinalType(),
                like.hints());
        this.bound = bound;
        this.spec = spec;
    }

    @Override
    public boolean requireWatermark() {
        return bound.text() != null;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalLakeGroupAggregate(this, traits, inputs.get(0), bound, spec);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return bound.explain(super.explainTerms(writer));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecRetaining(
                this,
                bound.retention(),
                new AggregateShape(
                        Arrays.stream(grouping()).boxed().toList(),
                        new AggregateOperator.Spec(
                                spec.time(),
                                spec.values(),
                                spec.extremes(),
                                ChangelogPlanUtils.generateUpdateBefore(this)),
                        JavaScalaConversionUtil.toJava(aggCalls()),
                        !ChangelogPlanUtils.inputInsertOnly(this)));
    }
}
