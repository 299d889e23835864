package io.flinklake.planner.expression;

import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import io.flinklake.planner.condition.SealedCondition;
import io.flinklake.value.SortableValues;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.fun.SqlLikeOperator;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.flink.table.functions.BuiltInFunctionDefinitions;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.utils.RexLiteralUtil;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.jspecify.annotations.Nullable;

/**
 * Converts expressions over one row type. An operator gets a kernel if that gives exactly Flink's result for its
 * operands' types. Otherwise it becomes Flink's generated code, together with everything beneath it.
 */
public final class ExprConverter {
    private static final Map<SqlOperator, Op> ARITHMETIC = Map.of(
            SqlStdOperatorTable.PLUS,
            Op.PLUS,
            SqlStdOperatorTable.MINUS,
            Op.MINUS,
            SqlStdOperatorTable.MULTIPLY,
            Op.TIMES,
            SqlStdOperatorTable.DIVIDE,
            Op.DIVIDE,
            SqlStdOperatorTable.MOD,
            Op.MOD);

    /** Flink matches these patterns on bytes. It gives other characters a special meaning, or uses a regular expression. */
    private static final Pattern PLAIN_PATTERN = Pattern.compile("[ -~&&[^\\\\\"_]]+");

    private final RelDataType row;
    private final RexBuilder builder;
    private final CodeFallback fallback;

    /** Equal expressions must become the same object, so that the evaluator computes them once. */
    private final Map<RexNode, Expr> converted = new HashMap<>();

    public ExprConverter(RelOptCluster cluster, RelDataType row) {
        this.row = row;
        this.builder = cluster.getRexBuilder();
        this.fallback = new CodeFallback(cluster, this::column);
    }

    /** Converts an expression, or throws {@link Unsupported} if a scan cannot compute it. */
    public Expr convert(RexNode expression) {
        RexNode opened = SealedCondition.open(expression, builder);
        CodeFallback.requireSelfContained(opened);
        return of(opened);
    }

    public Expr.Input column(int index) {
        RelDataTypeField field = row.getFieldList().get(index);
        return new Expr.Input(index, field.getName(), FlinkTypeFactory.toLogicalType(field.getType()));
    }

    private Expr of(RexNode expression) {
        if (expression instanceof RexInputRef input) {
            return column(input.getIndex());
        }
        Expr known = converted.get(expression);
        if (known == null) {
            known = kernelOrCode(expression);
            converted.put(expression, known);
        }
        return known;
    }

    private Expr kernelOrCode(RexNode expression) {
        LogicalType type = typeOf(expression);
        if (!SortableValues.isSupported(type)) {
            throw new Unsupported("it computes a value of type " + type);
        }
        if (expression instanceof RexLiteral literal) {
            return Kernels.literal(RexLiteralUtil.toFlinkInternalValue(literal).f0, type);
        }
        Expr kernel;
        try {
            kernel = expression instanceof RexCall call ? kernel(call, type) : null;
        } catch (Unsupported operand) {
            kernel = null;
        }
        return kernel == null ? fallback.generate(expression) : kernel;
    }

    private @Nullable Expr kernel(RexCall call, LogicalType type) {
        SqlOperator operator = call.getOperator();
        Op arithmetic = ARITHMETIC.get(operator);
        if (arithmetic != null) {
            return type.is(LogicalTypeFamily.NUMERIC)
                    ? Kernels.arithmetic(arithmetic, operand(call, 0), operand(call, 1), type)
                    : null;
        } else if (operator.equals(SqlStdOperatorTable.CHAR_LENGTH)
                || operator.equals(SqlStdOperatorTable.CHARACTER_LENGTH)) {
            return isText(call.getOperands().get(0)) ? new Expr.Call(Op.CHAR_LENGTH, operands(call), type) : null;
        } else if (operator instanceof BridgingSqlFunction function) {
            return function.getDefinition().equals(BuiltInFunctionDefinitions.COALESCE) ? coalesce(call, type) : null;
        }
        return switch (call.getKind()) {
            case AND -> new Expr.Call(Op.AND, operands(call), type);
            case OR -> new Expr.Call(Op.OR, operands(call), type);
            case NOT -> not(operand(call, 0));
            case IS_NULL -> Expr.test(Op.IS_NULL, operand(call, 0));
            case IS_NOT_NULL -> not(Expr.test(Op.IS_NULL, operand(call, 0)));
            case IS_TRUE -> Expr.test(Op.IS_TRUE, operand(call, 0));
            case IS_NOT_TRUE -> not(Expr.test(Op.IS_TRUE, operand(call, 0)));
            case IS_FALSE -> Expr.test(Op.IS_TRUE, not(operand(call, 0)));
            case IS_NOT_FALSE -> not(Expr.test(Op.IS_TRUE, not(operand(call, 0))));
            case EQUALS -> Kernels.compare(Op.EQUAL, operand(call, 0), operand(call, 1));
            case NOT_EQUALS -> Kernels.compare(Op.NOT_EQUAL, operand(call, 0), operand(call, 1));
            case LESS_THAN -> Kernels.compare(Op.LESS, operand(call, 0), operand(call, 1));
            case LESS_THAN_OR_EQUAL -> Kernels.compare(Op.AT_MOST, operand(call, 0), operand(call, 1));
            case GREATER_THAN -> Kernels.compare(Op.LESS, operand(call, 1), operand(call, 0));
            case GREATER_THAN_OR_EQUAL -> Kernels.compare(Op.AT_MOST, operand(call, 1), operand(call, 0));
            case SEARCH ->
                Searches.of(operand(call, 0), (RexLiteral) call.getOperands().get(1));
            case CAST -> Kernels.cast(operand(call, 0), type);
            case CASE -> cases(call, type);
            case LIKE -> like(call);
            default -> null;
        };
    }

    private Expr cases(RexCall call, LogicalType type) {
        List<Expr> operands = new ArrayList<>();
        for (RexNode each : call.getOperands()) {
            boolean isResult = operands.size() % 2 == 1
                    || operands.size() == call.getOperands().size() - 1;
            Expr operand = operand(call, operands.size());
            Expr cast = isResult ? Kernels.cast(operand, type) : operand;
            operands.add(
                    cast != null
                            ? cast
                            : fallback.generate(
                                    builder.makeCall(call.getType(), FlinkSqlOperatorTable.TRY_CAST, List.of(each))));
        }
        return new Expr.Call(Op.CASE, List.copyOf(operands), type);
    }

    private @Nullable Expr coalesce(RexCall call, LogicalType type) {
        List<Expr> cases = new ArrayList<>();
        for (Expr operand : operands(call)) {
            Expr result = Kernels.cast(operand, type);
            if (result == null) {
                return null;
            }
            cases.add(not(Expr.test(Op.IS_NULL, result)));
            cases.add(result);
        }
        cases.remove(cases.size() - 2);
        return new Expr.Call(Op.CASE, List.copyOf(cases), type);
    }

    private @Nullable Expr like(RexCall call) {
        boolean isPlain = call.getOperator() instanceof SqlLikeOperator like
                && !like.isNegated()
                && like.isCaseSensitive()
                && like.getName().equals("LIKE")
                && call.getOperands().size() == 2
                && isText(call.getOperands().get(0))
                && call.getOperands().get(1) instanceof RexLiteral pattern
                && !pattern.isNull()
                && PLAIN_PATTERN.matcher(RexLiteral.stringValue(pattern)).matches();
        return isPlain ? Expr.test(Op.LIKE, operand(call, 0), operand(call, 1)) : null;
    }

    private List<Expr> operands(RexCall call) {
        return IntStream.range(0, call.getOperands().size())
                .mapToObj(i -> operand(call, i))
                .toList();
    }

    private Expr operand(RexCall call, int index) {
        Expr operand = of(call.getOperands().get(index));
        if (operand instanceof Expr.Generated code
                && !code.isTotal()
                && code.type().is(LogicalTypeFamily.TIMESTAMP)) {
            throw new Unsupported(
                    "a function may return more digits of a second than its type has, and Flink would use them");
        }
        return operand;
    }

    private static Expr not(Expr operand) {
        return Expr.test(Op.NOT, operand);
    }

    private static boolean isText(RexNode value) {
        return typeOf(value).is(LogicalTypeFamily.CHARACTER_STRING);
    }

    static LogicalType typeOf(RexNode value) {
        return FlinkTypeFactory.toLogicalType(value.getType());
    }
}
