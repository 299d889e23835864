package io.flinklake.planner.workaround;

import static org.apache.calcite.sql.fun.SqlStdOperatorTable.AND;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NOT_NULL;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NULL;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.OR;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.condition.SealedCondition;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Rewrites a comparison of a value with itself into an explicit NULL test. Flink simplifies {@code x = x} to true even
 * where x is NULL.
 */
public final class SelfComparisons extends RexShuttle {
    private static final Set<SqlKind> REFLEXIVE =
            Set.of(SqlKind.EQUALS, SqlKind.LESS_THAN_OR_EQUAL, SqlKind.GREATER_THAN_OR_EQUAL);
    private static final Set<SqlKind> IRREFLEXIVE = Set.of(SqlKind.NOT_EQUALS, SqlKind.LESS_THAN, SqlKind.GREATER_THAN);

    private final RelNode node;

    private SelfComparisons(RelNode node) {
        this.node = node;
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        if (!LakeScans.touchesLake(root)) {
            return root;
        }
        return LakeScans.rewriteWithSubqueries(
                root,
                node -> node instanceof Filter || node instanceof Project || node instanceof Join
                        ? node.accept(new SelfComparisons(node))
                        : node);
    }

    @Override
    public RexNode visitCall(RexCall original) {
        RexCall call = (RexCall) super.visitCall(original);
        RexBuilder builder = node.getCluster().getRexBuilder();
        List<RexNode> sides = call.getOperands();
        if ((call.isA(REFLEXIVE) || call.isA(IRREFLEXIVE))
                && call.getType().isNullable()
                && areSame(sides.get(0), sides.get(1))) {
            boolean holds = call.isA(REFLEXIVE);
            RexNode unknown = builder.makeNullLiteral(call.getType());
            RexNode value = builder.makeInputRef(sides.get(0).getType(), 0);
            RexNode speltOut =
                    builder.makeCall(holds ? OR : AND, builder.makeCall(holds ? IS_NOT_NULL : IS_NULL, value), unknown);
            // Seal it, because inside a CASE Flink's rules would rewrite this form back and forth for ever.
            return SealedCondition.of(speltOut, node.getCluster()).clone(call.getType(), sides.subList(0, 1));
        }
        boolean isJunction = call.isA(SqlKind.AND) || call.isA(SqlKind.OR);
        return isJunction && !call.equals(original) ? RexUtil.flatten(builder, call) : call;
    }

    private boolean areSame(RexNode first, RexNode second) {
        if (first instanceof RexInputRef left && second instanceof RexInputRef right) {
            return areCopies(node, left.getIndex(), right.getIndex());
        }
        return first.equals(second)
                && RexUtil.isDeterministic(first)
                && !SqlTypeUtil.isApproximateNumeric(first.getType());
    }

    /**
     * Whether two input columns of a node are the same column under two names. Flink discovers that when it pushes a
     * filter down, and then sees a self-comparison.
     */
    private static boolean areCopies(RelNode node, int first, int second) {
        if (first == second) {
            return true;
        }
        int width = node.getInput(0).getRowType().getFieldCount();
        if (first < width != second < width) {
            return false;
        }
        RelNode input = node.getInput(first < width ? 0 : 1);
        int offset = first < width ? 0 : width;
        if (input instanceof Project project) {
            List<RexNode> values = project.getProjects();
            return values.get(first - offset) instanceof RexInputRef left
                    && values.get(second - offset) instanceof RexInputRef right
                    && areCopies(project, left.getIndex(), right.getIndex());
        }
        return (input instanceof Filter || input instanceof Join) && areCopies(input, first - offset, second - offset);
    }
}
