package io.flinklake.planner.condition;

import io.flinklake.planner.LakeScans;
import io.flinklake.table.Translation;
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
 * A condition in the guise of a function of the columns that it tests. Flink's rules move it about, but cannot look
 * inside. It is opened again for the scan, and before code is generated.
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
        // Calcite tells functions apart by name alone.
        int number =
                Translation.of(ShortcutUtils.unwrapTableConfig(cluster)).variantNumber("sealed conditions", condition);
        return (RexCall)
                cluster.getRexBuilder().makeCall(new SealedCondition("SEALED_" + number, condition, columns), inputs);
    }

    public boolean isLong() {
        return condition instanceof RexCall junction && junction.getOperands().size() > LongConditions.MOST_TERMS;
    }

    /** Keeps Flink from evaluating it where its arguments are constant. */
    @Override
    public boolean isDynamicFunction() {
        return true;
    }

    /** The expression with its sealed conditions spelt out. */
    public static RexNode open(RexNode expression, RexBuilder builder) {
        return expression.accept(opener(builder));
    }

    /**
     * Before physical planning. A plain Calc keeps its seals, since Flink would simplify the condition for each estimate.
     * Beside a lookup or a table function it may merge into another node, where they would be out of reach.
     */
    public static RelNode openOutsideCalcs(RelNode root, FlinkOptimizeContext context) {
        boolean mayMerge =
                LakeScans.nodes(root).anyMatch(node -> node instanceof Snapshot || node instanceof Correlate);
        return LakeScans.rewrite(root, node -> node instanceof Calc && !mayMerge ? node : open(node));
    }

    public static RelNode openInCalcs(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> node instanceof Calc ? open(node) : node);
    }

    /** Nests long ANDs and ORs evenly, for the code that would otherwise recurse once for each term. */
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
