package io.flinklake.planner.expression;

import io.flinklake.expr.Expr;
import io.flinklake.expr.NumericCasts;
import io.flinklake.expr.Op;
import io.flinklake.value.SortableValues;
import java.math.BigInteger;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlOperator;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.planner.codegen.CodeGenUtils;
import org.apache.flink.table.planner.codegen.CodeGeneratorContext;
import org.apache.flink.table.planner.codegen.ExprCodeGenerator;
import org.apache.flink.table.planner.codegen.FunctionCodeGenerator;
import org.apache.flink.table.planner.codegen.GeneratedExpression;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.utils.ExpressionDetail;
import org.apache.flink.table.planner.plan.utils.FlinkRexUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.runtime.generated.GeneratedFunction;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.flink.table.types.logical.RowType;
import scala.Option;

/** Has Flink generate the code of an expression that has no kernel, as a function of the columns that it reads. */
final class CodeFallback {
    /** Operators that never fail by themselves. */
    private static final Set<SqlKind> TOTAL_KINDS = Set.of(
            SqlKind.AND,
            SqlKind.OR,
            SqlKind.NOT,
            SqlKind.IS_NULL,
            SqlKind.IS_NOT_NULL,
            SqlKind.IS_TRUE,
            SqlKind.IS_NOT_TRUE,
            SqlKind.IS_FALSE,
            SqlKind.IS_NOT_FALSE,
            SqlKind.CASE,
            SqlKind.TRIM,
            SqlKind.MINUS_PREFIX);

    private static final Set<SqlOperator> TOTAL_FUNCTIONS = Set.of(
            FlinkSqlOperatorTable.UPPER,
            FlinkSqlOperatorTable.LOWER,
            FlinkSqlOperatorTable.CONCAT,
            FlinkSqlOperatorTable.CONCAT_FUNCTION,
            FlinkSqlOperatorTable.SUBSTRING,
            FlinkSqlOperatorTable.SUBSTR,
            FlinkSqlOperatorTable.CHAR_LENGTH,
            FlinkSqlOperatorTable.REGEXP,
            FlinkSqlOperatorTable.ABS,
            FlinkSqlOperatorTable.POWER,
            FlinkSqlOperatorTable.TRY_CAST);

    private final RelOptCluster cluster;
    private final IntFunction<Expr.Input> columns;

    CodeFallback(RelOptCluster cluster, IntFunction<Expr.Input> columns) {
        this.cluster = cluster;
        this.columns = columns;
    }

    /** Throws {@link Unsupported} unless an expression's value follows from the columns of its own row. */
    static void requireSelfContained(RexNode expression) {
        if (expression instanceof RexFieldAccess access) {
            requireSelfContained(access.getReferenceExpr());
        } else if (expression instanceof RexCall call && !(call instanceof RexSubQuery || call instanceof RexOver)) {
            if (!call.getOperator().isDeterministic() || call.getOperator().isDynamicFunction()) {
                throw new Unsupported(call.getOperator().getName() + " is not deterministic");
            }
            call.getOperands().forEach(CodeFallback::requireSelfContained);
        } else if (!(expression instanceof RexInputRef || expression instanceof RexLiteral)) {
            throw new Unsupported("it reads " + expression + " from another row");
        }
    }

    Expr generate(RexNode expression) {
        List<Expr> operands = new ArrayList<>();
        RexNode body = overOperands(expression, operands);
        RowType input = RowType.of(Expr.types(operands).toArray(LogicalType[]::new));
        LogicalType type = ExprConverter.typeOf(expression);
        CodeGeneratorContext context = new CodeGeneratorContext(
                ShortcutUtils.unwrapTableConfig(cluster),
                ShortcutUtils.unwrapContext(cluster).getClassLoader());
        GeneratedExpression result;
        try {
            result = new ExprCodeGenerator(context, false)
                    .bindInput(input, CodeGenUtils.DEFAULT_INPUT1_TERM(), Option.empty())
                    .generateExpression(body);
        } catch (RuntimeException e) {
            // Flink reports this itself when it comes to the expression.
            throw new Unsupported("Flink cannot generate its code");
        }
        if (!holds(type, result.resultType())) {
            throw new Unsupported("Flink's code returns " + result.resultType() + " for a value of type " + type);
        }
        String code = "%s%nif (%s) { return null; }%n%s value = %s;%nreturn value;"
                .formatted(
                        result.code(),
                        result.nullTerm(),
                        CodeGenUtils.primitiveTypeTermForType(result.resultType()),
                        result.resultTerm());
        List<String> names =
                IntStream.range(0, operands.size()).mapToObj(i -> "$" + i).toList();
        return new Expr.Generated(
                mapFunction(context, code, type, input),
                List.copyOf(operands),
                type,
                FlinkRexUtil.getExpressionString(
                        body, JavaScalaConversionUtil.toScala(names), ExpressionDetail.Explain()),
                calls(expression).allMatch(CodeFallback::isTotal));
    }

    /** Rewrites the expression over the given list, to which it adds each column, coarsened where that is enough. */
    private RexNode overOperands(RexNode expression, List<Expr> operands) {
        return expression.accept(new RexShuttle() {
            @Override
            public RexNode visitInputRef(RexInputRef column) {
                return refer(columns.apply(column.getIndex()), column);
            }

            @Override
            public RexNode visitCall(RexCall call) {
                TimeFunction function = TimeFunction.of(call);
                if (function == null
                        || !(withoutCasts(call.getOperands().get(function.operand())) instanceof RexInputRef time)) {
                    return super.visitCall(call);
                }
                RexNode coarse = refer(coarsened(columns.apply(time.getIndex()), function.unit()), time);
                return call.accept(new RexShuttle() {
                    @Override
                    public RexNode visitInputRef(RexInputRef column) {
                        return coarse;
                    }
                });
            }

            private RexNode refer(Expr operand, RexInputRef column) {
                if (!operands.contains(operand)) {
                    operands.add(operand);
                }
                return new RexInputRef(operands.indexOf(operand), column.getType());
            }
        });
    }

    /** Looks through casts that keep a timestamp's local time, but for its fraction of a second. */
    private static RexNode withoutCasts(RexNode time) {
        if (!(time instanceof RexCall cast) || !cast.isA(SqlKind.CAST)) {
            return time;
        }
        LogicalType from = ExprConverter.typeOf(cast.getOperands().get(0));
        LogicalType to = ExprConverter.typeOf(cast);
        return from.is(LogicalTypeFamily.TIMESTAMP)
                        && to.isAnyOf(from.getTypeRoot(), LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE)
                ? withoutCasts(cast.getOperands().get(0))
                : time;
    }

    private static Expr coarsened(Expr time, ChronoUnit unit) {
        LogicalType type = time.type();
        if (type.is(LogicalTypeRoot.DATE)) {
            return time;
        }
        // A local day or hour can start at any minute of UTC.
        long seconds = (type.is(LogicalTypeRoot.TIMESTAMP_WITH_LOCAL_TIME_ZONE) ? ChronoUnit.MINUTES : unit)
                .getDuration()
                .toSeconds();
        long units = BigInteger.TEN.pow(SortableValues.scale(type)).longValue() * seconds;
        return new Expr.Call(
                Op.COARSEN,
                List.of(
                        time,
                        Expr.Literal.of(units, new BigIntType()),
                        Expr.Literal.of(unit.getDuration().toSeconds(), new BigIntType())),
                type);
    }

    /** Whether a vector of the declared type keeps all that Flink's code returns. */
    private static boolean holds(LogicalType declared, LogicalType returned) {
        if (declared.is(LogicalTypeRoot.DECIMAL)) {
            return declared.copy(true).equals(returned.copy(true));
        }
        return declared.is(LogicalTypeFamily.INTEGER_NUMERIC)
                ? declared.is(returned.getTypeRoot())
                : Kernels.haveSameForm(declared, returned);
    }

    private static boolean isTotal(RexCall call) {
        List<LogicalType> types =
                call.getOperands().stream().map(ExprConverter::typeOf).toList();
        if (call.isA(TOTAL_KINDS) || TOTAL_FUNCTIONS.contains(call.getOperator()) || TimeFunction.of(call) != null) {
            return true;
        } else if (call.isA(SqlKind.BINARY_COMPARISON) || call.isA(SqlKind.SEARCH)) {
            // To compare a time with a string, Flink parses the string.
            return types.get(0).is(LogicalTypeFamily.CHARACTER_STRING)
                    == types.get(1).is(LogicalTypeFamily.CHARACTER_STRING);
        } else if (call.isA(SqlKind.LIKE)) {
            return call.getOperands().size() == 2
                    && call.getOperands().get(1) instanceof RexLiteral pattern
                    && !pattern.isNull()
                    && !RexLiteral.stringValue(pattern).contains("\\");
        }
        LogicalType result = ExprConverter.typeOf(call);
        if (call.isA(Set.of(SqlKind.PLUS, SqlKind.MINUS)) && TimeFunction.isTime(result)) {
            return call.getOperands().get(1) instanceof RexLiteral;
        }
        return call.isA(SqlKind.CAST)
                ? NumericCasts.supports(types.get(0), result)
                        || result.is(LogicalTypeRoot.VARCHAR)
                        || (TimeFunction.isTime(types.get(0)) && TimeFunction.isTime(result))
                : call.isA(Set.of(SqlKind.PLUS, SqlKind.MINUS, SqlKind.TIMES)) && result.is(LogicalTypeFamily.NUMERIC);
    }

    private static Stream<RexCall> calls(RexNode expression) {
        if (expression instanceof RexFieldAccess access) {
            return calls(access.getReferenceExpr());
        }
        return expression instanceof RexCall call
                ? Stream.concat(Stream.of(call), call.getOperands().stream().flatMap(CodeFallback::calls))
                : Stream.empty();
    }

    @SuppressWarnings("unchecked") // A class literal cannot have type arguments.
    private static GeneratedFunction<MapFunction<RowData, Object>> mapFunction(
            CodeGeneratorContext context, String code, LogicalType result, RowType input) {
        return FunctionCodeGenerator.generateFunction(
                context,
                "LakeExpression",
                (Class<MapFunction<RowData, Object>>) (Class<?>) MapFunction.class,
                code,
                result,
                input,
                CodeGenUtils.DEFAULT_INPUT1_TERM(),
                Option.empty(),
                Option.empty(),
                CodeGenUtils.DEFAULT_COLLECTOR_TERM(),
                CodeGenUtils.DEFAULT_CONTEXT_TERM());
    }
}
