package io.flinklake.planner.sql;

import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NOT_NULL;

import io.flinklake.schema.FlinkTypes;
import io.flinklake.table.ChangeSink;
import io.flinklake.table.LakeTableSink;
import io.flinklake.table.RangeCheck;
import io.flinklake.table.ValueRange;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.functions.FunctionIdentifier;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.types.logical.DecimalType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Builds the expression that assigns a new value to a column in an UPDATE or MERGE. The statement fails if the value
 * does not fit the column, or if an intermediate result overflows. Flink alone would write NULL or a wrong value.
 */
public final class AssignmentExpression {
    private static final Set<SqlKind> ARITHMETIC =
            Set.of(SqlKind.PLUS, SqlKind.MINUS, SqlKind.TIMES, SqlKind.MINUS_PREFIX);
    private static final int BIGINT_DIGITS = 19;

    private final RelOptCluster cluster;
    private final RexBuilder builder;
    private final FlinkTypeFactory types;
    private final RowType.RowField column;

    public AssignmentExpression(RelOptCluster cluster, RowType.RowField column) {
        this.cluster = cluster;
        this.builder = cluster.getRexBuilder();
        this.types = (FlinkTypeFactory) cluster.getTypeFactory();
        this.column = column;
    }

    /**
     * Adds the checks to an UPDATE that Flink itself has translated, which happens where our statements are inactive.
     */
    public static RelNode checkFlinksUpdate(RelNode root, FlinkOptimizeContext context) {
        if (!(root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink lake)
                || lake.columnsSetByFlink().isEmpty()
                || !(sink.getInput() instanceof Project project)) {
            return root;
        }
        List<RexNode> values = new ArrayList<>(project.getProjects());
        List<String> names = project.getRowType().getFieldNames();
        // Flink renames the columns when it adds casts to the target types, so a missing name reveals those casts.
        boolean hasCasts = !names.contains(ChangeSink.POSITION.getName());
        for (int i = 0; i < lake.columnsSetByFlink().size(); i++) {
            RexNode value = values.get(i);
            RexNode given = hasCasts && value.isA(SqlKind.CAST)
                    ? ((RexCall) value).getOperands().get(0)
                    : value;
            values.set(
                    i,
                    new AssignmentExpression(
                                    root.getCluster(), lake.columnsSetByFlink().get(i))
                            .of(given));
        }
        RelDataType type = RexUtil.createStructType(root.getCluster().getTypeFactory(), values, names, null);
        return sink.copy(
                sink.getTraitSet(), List.of(project.copy(project.getTraitSet(), project.getInput(), values, type)));
    }

    /** The column's type, made nullable. The writer checks NOT NULL. */
    public RelDataType type() {
        return types.createFieldTypeFromLogicalType(FlinkTypes.nullable(column.getType()));
    }

    public RexNode of(RexNode value) {
        return checkedCast(withOverflowChecks(value), type());
    }

    RexNode withOverflowChecks(RexNode value) {
        return value.accept(new OverflowChecks());
    }

    /** Checks a sum that may have been computed in a wider type, and casts it back to its own type. */
    RexNode checkedSum(RexNode sum, RelDataType type, RexNode hasValues) {
        return builder.makeAbstractCast(type, check(sum, FlinkTypeFactory.toLogicalType(type), hasValues), false);
    }

    /** Casts an integer to a type that can hold any sum or product of two values of the result's type. */
    static RexNode widen(RexNode operand, RelDataType result, RexBuilder builder) {
        RelDataTypeFactory types = builder.getTypeFactory();
        RelDataType wide = result.getSqlTypeName() == SqlTypeName.BIGINT
                ? types.createSqlType(SqlTypeName.DECIMAL, BIGINT_DIGITS, 0)
                : types.createSqlType(SqlTypeName.BIGINT);
        return builder.makeAbstractCast(
                types.createTypeWithNullability(wide, operand.getType().isNullable()), operand, false);
    }

    private RexNode checkedCast(RexNode value, RelDataType type) {
        LogicalType wanted = FlinkTypeFactory.toLogicalType(type);
        boolean mayExceed =
                (value instanceof RexLiteral literal && isExactNumber(literal) && SqlTypeUtil.isExactNumeric(type))
                        ? !ValueRange.fits(literal.getValueAs(BigDecimal.class), wanted)
                        : ValueRange.mayExceed(FlinkTypeFactory.toLogicalType(value.getType()), wanted);
        return builder.makeAbstractCast(
                type, mayExceed ? check(value, wanted, builder.makeLiteral(false)) : value, false);
    }

    private RexNode check(RexNode value, LogicalType wanted, RexNode hasOperands) {
        // Calcite compares functions by name alone, so the name must include the column and the type.
        String name = "CHECK_FITS[%s %s]"
                .formatted(column.getName(), wanted.copy(true).asSummaryString());
        RangeCheck function = new RangeCheck(column.getName(), FlinkTypeFactory.toLogicalType(value.getType()), wanted);
        return builder.makeCall(
                value.getType(),
                BridgingSqlFunction.of(
                        cluster, ContextResolvedFunction.temporary(FunctionIdentifier.of(name), function)),
                List.of(value, hasOperands));
    }

    private static boolean isExactNumber(RexLiteral literal) {
        return literal.getValue() instanceof BigDecimal && SqlTypeUtil.isExactNumeric(literal.getType());
    }

    private final class OverflowChecks extends RexShuttle {
        /**
         * Checks literals too: Calcite folds the cast of a number into a literal of the new type, even if it overflows.
         */
        @Override
        public RexNode visitLiteral(RexLiteral literal) {
            if (isExactNumber(literal)) {
                LogicalType type = FlinkTypeFactory.toLogicalType(literal.getType());
                BigDecimal number = literal.getValueAs(BigDecimal.class);
                if (!ValueRange.fits(number, type)) {
                    throw new ValidationException(RangeCheck.message(
                            column.getName(),
                            number + " does not fit " + type.copy(true).asSummaryString()));
                }
            }
            return literal;
        }

        @Override
        public RexNode visitCall(RexCall original) {
            RexCall call = (RexCall) super.visitCall(original);
            RelDataType type = call.getType();
            List<RexNode> operands = call.getOperands();
            if (!SqlTypeUtil.isNumeric(type)) {
                return call;
            } else if (call.isA(SqlKind.CAST)
                    && SqlTypeUtil.isNumeric(operands.get(0).getType())) {
                return checkedCast(operands.get(0), type);
            } else if (mayWrap(call)) {
                List<RexNode> wide = operands.stream()
                        .map(operand -> widen(operand, type, builder))
                        .toList();
                return checkedCast(builder.makeCall(call.getOperator(), wide), type);
            } else if (mayOverflowToNull(original) && RexUtil.isDeterministic(original)) {
                List<RexNode> present = inputs(original)
                        .map(input -> builder.makeCall(IS_NOT_NULL, input))
                        .toList();
                return check(call, FlinkTypeFactory.toLogicalType(type), RexUtil.composeConjunction(builder, present));
            }
            return call;
        }

        @Override
        public RexNode visitSubQuery(RexSubQuery query) {
            return query.isA(SqlKind.SCALAR_QUERY)
                    ? query.clone(ValueOrigins.checked(query.rel, Map.of(0, AssignmentExpression.this)))
                    : query;
        }

        /**
         * Whether the call is integer arithmetic that may wrap around. BIGINT division is excluded, because the wider
         * type is a decimal, in which the quotient would have a fraction.
         */
        private static boolean mayWrap(RexCall call) {
            return (call.isA(ARITHMETIC)
                            || call.getOperator().isName("ABS", true)
                            || (call.isA(SqlKind.DIVIDE) && call.getType().getSqlTypeName() != SqlTypeName.BIGINT))
                    && call.getOperands().stream().allMatch(operand -> SqlTypeUtil.isIntType(operand.getType()));
        }

        /**
         * Whether decimal arithmetic may overflow to NULL. Below the maximum precision, its result type is always wide
         * enough.
         */
        private static boolean mayOverflowToNull(RexNode value) {
            return SqlTypeUtil.isDecimal(value.getType())
                    && value.getType().getPrecision() == DecimalType.MAX_PRECISION
                    && (value.isA(ARITHMETIC) || value.isA(SqlKind.DIVIDE));
        }

        private static Stream<RexNode> inputs(RexNode value) {
            return mayOverflowToNull(value)
                    ? ((RexCall) value).getOperands().stream().flatMap(OverflowChecks::inputs)
                    : Stream.of(value);
        }
    }
}
