package io.flinklake.planner.workaround;

import static java.util.Objects.requireNonNull;

import io.flinklake.planner.LakeScans;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.TimestampString;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Widens a timestamp literal in a lookup join's condition to the precision of the column that it is compared with.
 * Flink makes the literal a lookup key, and code generation would fail if the two types differed.
 */
public final class LookupConstants extends RexShuttle {
    private final RexBuilder builder;

    private LookupConstants(RexBuilder builder) {
        this.builder = builder;
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        RexBuilder builder = root.getCluster().getRexBuilder();
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof Snapshot lookup && lookup.getInput() instanceof Calc calc)
                    || calc.getProgram().getCondition() == null
                    || LakeScans.tableOf(calc.getInput()) == null) {
                return node;
            }
            RexProgram program = calc.getProgram();
            RexNode condition = program.expandLocalRef(requireNonNull(program.getCondition()));
            RexNode retyped = condition.accept(new LookupConstants(builder));
            if (retyped.equals(condition)) {
                return node;
            }
            RexProgram changed = RexProgram.create(
                    program.getInputRowType(),
                    program.expandList(program.getProjectList()),
                    retyped,
                    calc.getRowType(),
                    builder);
            return lookup.copy(lookup.getTraitSet(), List.of(FlinkLogicalCalc.create(calc.getInput(), changed)));
        });
    }

    @Override
    public RexNode visitCall(RexCall call) {
        List<RexNode> sides = call.getOperands();
        if (!call.isA(SqlKind.EQUALS)) {
            return super.visitCall(call);
        }
        return call.clone(call.getType(), List.of(like(sides.get(0), sides.get(1)), like(sides.get(1), sides.get(0))));
    }

    private RexNode like(RexNode value, RexNode other) {
        RelDataType wanted = other.getType();
        boolean isCoarser = value instanceof RexLiteral
                && other instanceof RexInputRef
                && SqlTypeUtil.isTimestamp(wanted)
                && value.getType().getSqlTypeName() == wanted.getSqlTypeName()
                && value.getType().getPrecision() < wanted.getPrecision();
        TimestampString time = isCoarser ? ((RexLiteral) value).getValueAs(TimestampString.class) : null;
        return time == null ? value : builder.makeTimestampLiteral(time, wanted.getPrecision());
    }
}
