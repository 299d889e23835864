package io.flinklake.planner.condition;

import io.flinklake.planner.LakeScans;
import io.flinklake.table.StatementContext;
import java.util.Arrays;
import java.util.List;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlFunction;
import org.apache.calcite.sql.SqlFunctionCategory;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.ReturnTypes;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.utils.FlinkRexUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;

/**
 * Wraps a condition in an opaque function of the columns that it tests. Flink's rules can move the call, but cannot
 * look inside to simplify it. It is opened, that is, inlined again, for filter push-down and before code generation.
 */
public final class SealedCondition extends SqlFunction {
    private static final int MOST_OPERANDS = 8;

    private final RexNode condition;

    /** For each argument, the column of {@link #condition} that it stands for. */
    private final List<Integer> columns;

    private SealedCondition(String name, RexNode condition, List<Integer> columns) {
        super(
                name,
                SqlKind.OTHER_FUNCTION,
                ReturnTypes.explicit(condition.getType()),
                null,
                null,
                SqlFunctionCategory.SYSTEM);
        this.condition = condition;
        this.columns = columns;
    }

    public static RexCall of(RexNode condition, RelOptCluster cluster) {
        RexInputRef[] inputs = FlinkRexUtil.findAllInputRefs(condition).toArray(RexInputRef[]::new);
        List<Integer> columns = Arrays.stream(inputs).map(RexInputRef::getIndex).toList();
        // Calcite compares functions by name alone, so each distinct condition needs its own name.
        int number = StatementContext.of(ShortcutUtils.unwrapTableConfig(cluster))
                .variantNumber("sealed conditions", condition);
        return (RexCall)
                cluster.getRexBuilder().makeCall(new SealedCondition("SEALED_" + number, condition, columns), inputs);
    }

    public boolean isLong() {
        return condition instanceof RexCall junction && junction.getOperands().size() > LongConditions.MOST_TERMS;
    }

    /** Prevents Flink from constant-folding the call when its arguments are constant. */
    @Override
    public boolean isDynamicFunction() {
        return true;
    }

    /** Returns the expression with its sealed conditions inlined. */
    public static RexNode open(RexNode expression, RexBuilder builder) {
        return expression.accept(opener(builder));
    }

    /**
     * Opens sealed conditions before physical planning. Those in a Calc stay sealed, because Flink would simplify them
     * for each cost estimate. If the plan has a lookup join or a table function they are opened too, since the Calc may
     * be merged into another node where we could no longer reach them.
     */
    public static RelNode openOutsideCalcs(RelNode root, FlinkOptimizeContext context) {
        boolean mayMerge =
                LakeScans.nodes(root).anyMatch(node -> node instanceof Snapshot || node instanceof Correlate);
        return LakeScans.rewrite(root, node -> node instanceof Calc && !mayMerge ? node : open(node));
    }

    public static RelNode openInCalcs(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> node instanceof Calc ? open(node) : node);
    }

    /** Rebuilds long ANDs and ORs as balanced trees, for code that would otherwise recurse once for each term. */
    public static RexNode balanced(RexNode expression, RexBuilder builder) {
        return expression.accept(new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall call) {
                RexCall visited = (RexCall) super.visitCall(call);
                return visited.isA(SqlKind.AND) || visited.isA(SqlKind.OR)
                        ? nest(visited, visited.getOperands())
                        : visited;
            }

            private RexNode nest(RexCall junction, List<RexNode> operands) {
                int half = operands.size() / 2;
                List<RexNode> nested = operands.size() <= MOST_OPERANDS
                        ? operands
                        : List.of(
                                nest(junction, operands.subList(0, half)),
                                nest(junction, operands.subList(half, operands.size())));
                return builder.makeCall(junction.getType(), junction.getOperator(), nested);
            }
        });
    }

    private static RelNode open(RelNode node) {
        return node.accept(opener(node.getCluster().getRexBuilder()));
    }

    private static RexShuttle opener(RexBuilder builder) {
        return new RexShuttle() {
            @Override
            public RexNode visitCall(RexCall original) {
                RexCall call = (RexCall) super.visitCall(original);
                if (!(call.getOperator() instanceof SealedCondition sealed)) {
                    return call;
                }
                RexNode bound = sealed.condition.accept(new RexShuttle() {
                    @Override
                    public RexNode visitInputRef(RexInputRef column) {
                        return call.getOperands().get(sealed.columns.indexOf(column.getIndex()));
                    }
                });
                return balanced(bound.accept(this), builder);
            }
        };
    }
}
