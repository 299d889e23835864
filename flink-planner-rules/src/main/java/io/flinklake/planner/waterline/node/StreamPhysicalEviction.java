package io.flinklake.planner.waterline.node;

import io.flinklake.retention.EvictingOperator;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;

/**
 * Marks the ChangelogNormalize below it, or the sink materializer above it, as one whose frozen rows are evicted. It
 * extends the mini-batch assigner only because Flink passes keys and all other metadata through that node.
 */
public final class StreamPhysicalEviction extends StreamPhysicalMiniBatchAssigner {
    private final EvictingOperator.Spec spec;

    public StreamPhysicalEviction(RelTraitSet traits, RelNode input, EvictingOperator.Spec spec) {
        super(input.getCluster(), traits, input);
        this.spec = spec;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalEviction(traits, inputs.get(0), spec);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return writer.input("input", getInput())
                .item("of", spec.kind() == EvictingOperator.Kind.NORMALIZE ? "ChangelogNormalize" : "SinkMaterializer")
                .item("closedBy", getRowType().getFieldNames().get(spec.time().field()));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecEviction(this, spec);
    }
}
