package io.flinklake.planner.waterline.node;

import static java.util.Objects.requireNonNull;

import io.flinklake.retention.OverOperator;
import io.flinklake.retention.TimeColumn;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregate;
import org.apache.flink.table.planner.plan.utils.ChangelogPlanUtils;
import org.jspecify.annotations.Nullable;

/** The OVER window that a waterline bounds. It also runs unbounded, for windows that Flink has no operator for. */
public final class StreamPhysicalLakeOverAggregate extends StreamPhysicalOverAggregate {
    private final RetentionSummary bound;
    private final @Nullable TimeColumn time;

    public StreamPhysicalLakeOverAggregate(
            StreamPhysicalOverAggregate like,
            RelTraitSet traits,
            RelNode input,
            RetentionSummary bound,
            @Nullable TimeColumn time) {
        super(like.getCluster(), traits, input, like.getRowType(), like.logicWindow());
        this.bound = bound;
        this.time = time;
    }

    public boolean looksOnlyBack() {
        return window().looksOnlyBack();
    }

    @Override
    public boolean requireWatermark() {
        return bound.text() != null;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalLakeOverAggregate(this, traits, inputs.get(0), bound, time);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return bound.explain(super.explainTerms(writer));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        OverWindow window = window();
        List<AggregateCall> calls = window.group().getAggregateCalls(logicWindow());
        List<AggregateCall> aggregates = IntStream.range(0, calls.size())
                .filter(place -> !OverWindow.isShift(window.group().aggCalls.get(place)))
                .mapToObj(calls::get)
                .toList();
        OverOperator.Spec spec = new OverOperator.Spec(
                time,
                window.shifts(),
                window.group().isRows,
                requireNonNull(window.preceding()),
                ChangelogPlanUtils.generateUpdateBefore(this));
        return new StreamExecRetaining(
                this,
                bound.retention(),
                new OverShape(window.group().keys.asList(), spec, aggregates, logicWindow().constants));
    }

    private OverWindow window() {
        return new OverWindow(logicWindow(), logicWindow().groups.get(0));
    }
}
