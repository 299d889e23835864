package io.flinklake.planner.workaround;

import static java.util.Objects.requireNonNull;

import java.math.BigDecimal;
import java.util.List;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.LogicalType;

/** Builds the expressions by which NaN is told from numbers and is ordered after them. */
record NanKeys(RelOptCluster cluster) {
    static boolean isReal(RexNode value) {
        return SqlTypeUtil.isApproximateNumeric(value.getType()) && RexUtil.isDeterministic(value);
    }

    /** Whether a value is a ROW or an ARRAY with a FLOAT or DOUBLE in it. */
    static boolean holdsReals(RexNode value) {
        return !isReal(value) && holdsReals(value.getType()) && RexUtil.isDeterministic(value);
    }

    private static boolean holdsReals(RelDataType type) {
        return switch (type.getSqlTypeName()) {
            case ROW -> type.getFieldList().stream().anyMatch(field -> holdsReals(field.getType()));
            case ARRAY -> holdsReals(requireNonNull(type.getComponentType()));
            default -> SqlTypeUtil.isApproximateNumeric(type);
        };
    }

    /** A ROW or an ARRAY whose reals are replaced by integers that sort rightly. */
    RexNode sortable(RexNode nested) {
        LogicalType type = SortableReals.resultType(FlinkTypeFactory.toLogicalType(nested.getType()));
        return builder()
                .makeCall(
                        ShortcutUtils.unwrapTypeFactory(cluster).createFieldTypeFromLogicalType(type),
                        BridgingSqlFunction.of(cluster, ContextResolvedFunction.anonymous(new SortableReals())),
                        List.of(nested));
    }

    /** 0 for a number, and 1 for NaN or NULL. */
    RexNode tieBreaker(RexNode real) {
        return builder()
                .makeCall(
                        SqlStdOperatorTable.CASE,
                        isNumber(real),
                        builder().makeExactLiteral(BigDecimal.ZERO),
                        builder().makeExactLiteral(BigDecimal.ONE));
    }

    /** Replaces NaN by infinity. The result is a DOUBLE, as Flink's planner fails on an infinite FLOAT. */
    RexNode withoutNan(RexNode real) {
        RelDataTypeFactory types = cluster.getTypeFactory();
        RelDataType type = types.createTypeWithNullability(types.createSqlType(SqlTypeName.DOUBLE), true);
        return replacingNan(
                real,
                builder().makeCast(type, real),
                builder().makeAbstractCast(type, builder().makeLiteral("Infinity"), false));
    }

    /** Replaces NaN by the greatest finite number, from which a frame's offset can be subtracted. */
    RexNode finite(RexNode real) {
        String greatest = real.getType().getSqlTypeName() == SqlTypeName.DOUBLE
                ? Double.toString(Double.MAX_VALUE)
                : Float.toString(Float.MAX_VALUE);
        return replacingNan(
                real, real, builder().makeAbstractCast(real.getType(), builder().makeLiteral(greatest), false));
    }

    /** Calcite would simplify a more direct test, such as {@code x = x}, as if there were no NaN. */
    RexNode isNumber(RexNode real) {
        return isNotNegative(square(real));
    }

    RexNode square(RexNode real) {
        return builder().makeCall(SqlStdOperatorTable.MULTIPLY, real, real);
    }

    RexNode isNotNegative(RexNode real) {
        return builder()
                .makeCall(
                        SqlStdOperatorTable.GREATER_THAN_OR_EQUAL,
                        real,
                        builder().makeExactLiteral(BigDecimal.ZERO));
    }

    RexBuilder builder() {
        return cluster.getRexBuilder();
    }

    private RexNode replacingNan(RexNode real, RexNode otherwise, RexNode replacement) {
        return builder()
                .makeCall(
                        SqlStdOperatorTable.CASE,
                        isNumber(real),
                        otherwise,
                        builder().makeCall(SqlStdOperatorTable.IS_NULL, real),
                        otherwise,
                        replacement);
    }
}
