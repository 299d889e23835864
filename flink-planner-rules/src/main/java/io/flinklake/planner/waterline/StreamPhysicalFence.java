package io.flinklake.planner.waterline;

import io.flinklake.planner.LakeScans;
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
 * Stands beneath our nodes while Flink rewrites the physical plan, and is taken out afterwards. Flink does not split an
 * aggregate in two across it. Nor does it leave out old images beneath a filter on a column that is in no key.
 */
final class StreamPhysicalFence extends StreamPhysicalCalcBase {
    private StreamPhysicalFence(RelTraitSet traits, RelNode input, RexProgram program) {
        super(input.getCluster(), traits, input, program, program.getOutputRowType());
    }

    static RelNode around(RelNode input) {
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

    static RelNode removeAll(RelNode root) {
        return LakeScans.rewrite(root, node -> {
            if (node.getInputs().stream().noneMatch(StreamPhysicalFence.class::isInstance)
                    || node instanceof StreamPhysicalFence) {
                return node;
            }
            return node.copy(
                    node.getTraitSet(),
                    node.getInputs().stream()
                            .map(input -> input.getInput(0).getInput(0))
                            .toList());
        });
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
