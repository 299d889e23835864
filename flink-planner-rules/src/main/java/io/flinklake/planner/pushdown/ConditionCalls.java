package io.flinklake.planner.pushdown;

import io.flinklake.planner.CompiledPlanCheck;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.condition.SealedCondition;
import io.flinklake.table.ConditionFunction;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.util.Sarg;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Replaces a long condition that was not pushed into a scan by a call of a {@link ConditionFunction}. Flink would
 * generate code for each term, which takes minutes and then exceeds the size limit of a Java class. A compiled plan
 * cannot store the function, so there it is used only for conditions that Flink could not compile at all.
 */
public final class ConditionCalls extends RexShuttle {
    private static final int MOST_VALUES = 500;
    private static final int MOST_VALUES_IF_COMPILED = 10_000;
    private static final int MOST_ARGUMENTS = 50;
    private static final Set<SqlKind> LOGICAL =
            Set.of(SqlKind.AND, SqlKind.OR, SqlKind.NOT, SqlKind.IS_TRUE, SqlKind.IS_NOT_TRUE);
    private static final Set<SqlKind> TESTS = Set.of(
            SqlKind.EQUALS,
            SqlKind.NOT_EQUALS,
            SqlKind.LESS_THAN,
            SqlKind.LESS_THAN_OR_EQUAL,
            SqlKind.GREATER_THAN,
            SqlKind.GREATER_THAN_OR_EQUAL,
            SqlKind.IS_NULL,
            SqlKind.IS_NOT_NULL,
            SqlKind.SEARCH,
            SqlKind.LIKE);

    private final RelOptCluster cluster;
    private final RexBuilder builder;
    private final FlinkOptimizeContext context;

    private ConditionCalls(RelOptCluster cluster, FlinkOptimizeContext context) {
        this.cluster = cluster;
        this.builder = cluster.getRexBuilder();
        this.context = context;
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.touchesLake(root)
                ? LakeScans.rewrite(root, node -> node.accept(new ConditionCalls(root.getCluster(), context)))
                : root;
    }

    @Override
    public RexNode visitCall(RexCall original) {
        RexCall call = (RexCall) super.visitCall(original);
        return isTooLong(call) ? asCall(SealedCondition.open(call, builder)).orElse(call) : call;
    }

    private static boolean isTooLong(RexCall call) {
        if (call.getOperator() instanceof SealedCondition sealed) {
            return sealed.isLong() && !CompiledPlanCheck.isCompiling();
        }
        Sarg<?> list =
                call.isA(SqlKind.SEARCH) ? ((RexLiteral) call.getOperands().get(1)).getValueAs(Sarg.class) : null;
        int size = list == null ? 0 : list.rangeSet.asRanges().size();
        return size > MOST_VALUES && (size > MOST_VALUES_IF_COMPILED || !CompiledPlanCheck.isCompiling());
    }

    private Optional<RexNode> asCall(RexNode condition) {
        List<RexNode> arguments = new ArrayList<>();
        RexNode body = overArguments(condition, arguments);
        if (arguments.size() > MOST_ARGUMENTS) {
            return Optional.empty();
        }
        RelDataType row = RexUtil.createStructType(cluster.getTypeFactory(), arguments);
        return FilterPushDown.asExpression(
                        SealedCondition.balanced(RexUtil.expandSearch(builder, null, body), builder),
                        row,
                        builder,
                        context)
                .flatMap(expression -> ConditionFunction.of(
                        FlinkTypeFactory.toLogicalRowType(row),
                        expression,
                        condition.getType().isNullable()))
                .map(function -> builder.makeCall(
                        condition.getType(),
                        BridgingSqlFunction.of(cluster, ContextResolvedFunction.anonymous(function)),
                        arguments));
    }

    /**
     * Rewrites the condition in terms of the function's arguments. Each expression that is compared with constants
     * becomes an argument, and so does each predicate of any other kind as a whole.
     */
    private RexNode overArguments(RexNode condition, List<RexNode> arguments) {
        if (condition instanceof RexCall call && call.isA(LOGICAL)) {
            return call.clone(
                    call.getType(),
                    call.getOperands().stream()
                            .map(operand -> overArguments(operand, arguments))
                            .toList());
        } else if (condition instanceof RexCall call
                && call.isA(TESTS)
                && call.getOperands().stream()
                                .filter(operand -> !(operand instanceof RexLiteral))
                                .count()
                        == 1) {
            return call.clone(
                    call.getType(),
                    call.getOperands().stream()
                            .map(operand -> argument(operand, arguments))
                            .toList());
        }
        return argument(condition, arguments);
    }

    private RexNode argument(RexNode value, List<RexNode> arguments) {
        if (value instanceof RexLiteral || arguments.size() > MOST_ARGUMENTS) {
            return value;
        } else if (!arguments.contains(value)) {
            arguments.add(value);
        }
        return builder.makeInputRef(value.getType(), arguments.indexOf(value));
    }
}
