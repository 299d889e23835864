package io.flinklake.planner.waterline.node;

import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalCalcBase;

/**
 * A temporary filter that stays in the plan while Flink infers changelog modes and rewrites the physical plan, and is
 * removed afterwards. It tests a column that is not part of any upsert key, so Flink keeps UPDATE_BEFORE beneath it. It
 * also keeps Flink from splitting an aggregate into a local and a global phase.
 */
public final class StreamPhysicalFence extends StreamPhysicalCalcBase {
    private StreamPhysicalFence(RelTraitSet traits, RelNode input, RexProgram program) {
        super(input.getCluster(), traits, input, program, program.getOutputRowType());
    }

    public static RelNode around(RelNode input) {
        RexBuilder builder = input.getCluster().getRexBuilder();
        List<String> names = input.getRowType().getFieldNames();
        List<RexNode> flagged = Projections.fields(input);
        flagged.add(builder.makeLiteral(true));
        RelNode lower = new StreamPhysicalFence(
                Projections.unordered(input), input, Projections.program(input, flagged, names, null));
        return new StreamPhysicalFence(
                lower.getTraitSet(),
                lower,
                Projections.program(
                        lower, Projections.fields(input), names, builder.makeInputRef(lower, names.size())));
    }

    public static RelNode removeAll(RelNode node) {
        if (node instanceof StreamPhysicalFence fence) {
            return removeAll(fence.getInput());
        }
        List<RelNode> inputs =
                node.getInputs().stream().map(StreamPhysicalFence::removeAll).toList();
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    @Override
    public Calc copy(RelTraitSet traits, RelNode input, RexProgram program) {
        return new StreamPhysicalFence(traits, input, program);
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        throw new TableException(
                "Cannot run a plan that a waterline bounds with this optimizer program. Set 'lake.retention.enabled' to false.");
    }
}
