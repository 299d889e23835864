package io.flinklake.planner.waterline.node;

import io.flinklake.retention.GuardOperator;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;

/**
 * The node that checks a table's rows against its waterline. It extends the mini-batch assigner only because Flink
 * passes keys and all other metadata through that node.
 */
public final class StreamPhysicalWaterlineGuard extends StreamPhysicalMiniBatchAssigner {
    private final GuardOperator.Spec spec;

    /**
     * Creates the node with a fixed row type. When Flink merges two scans that have a {@code SOURCE_WATERMARK()}, they
     * lose their time attribute, and this type restores it.
     */
    public StreamPhysicalWaterlineGuard(RelTraitSet traits, RelNode input, RelDataType type, GuardOperator.Spec spec) {
        super(input.getCluster(), traits, input);
        this.rowType = type;
        this.spec = spec;
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalWaterlineGuard(traits, inputs.get(0), getRowType(), spec);
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return writer.input("input", getInput())
                .item("time", spec.column())
                .item("onLate", spec.dropsLate() ? "drop" : "fail")
                .itemIf("neverIdle", true, spec.hidesIdleness());
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecWaterlineGuard(this, spec);
    }
}
