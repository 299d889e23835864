package io.flinklake.planner.workaround;

import io.flinklake.table.ValueRange;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.SqlBasicCall;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlNumericLiteral;
import org.apache.calcite.sql.fun.SqlInOperator;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorScope;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;

/**
 * An IN operator for value lists that avoids lossy casts. Flink casts each value to the type of the left side, so that
 * 1.5 and 4294967297 both match the INT 1. If such a cast could change a value, this operator widens the left side
 * first.
 */
final class ExactIn extends SqlInOperator {
    private static final ExactIn IN = new ExactIn(SqlKind.IN);
    private static final ExactIn NOT_IN = new ExactIn(SqlKind.NOT_IN);

    private ExactIn(SqlKind kind) {
        super(kind.sql, kind);
    }

    /** Changes the call's operator to this one, if it is an IN or NOT IN with a list. */
    static void useIn(SqlCall call) {
        boolean negated = call.getKind() == SqlKind.NOT_IN;
        if (call instanceof SqlBasicCall in
                && (negated || in.getKind() == SqlKind.IN)
                && in.operand(1) instanceof SqlNodeList) {
            in.setOperator(negated ? NOT_IN : IN);
        }
    }

    @Override
    public RelDataType deriveType(SqlValidator validator, SqlValidatorScope scope, SqlCall call) {
        RelDataType result = super.deriveType(validator, scope, call);
        SqlNodeList values = call.operand(1);
        if (!(call.operand(0) instanceof SqlCall row && row.getKind() == SqlKind.ROW)) {
            widen(call, 0, values, scope);
        } else if (values.stream().allMatch(value -> value.getKind() == SqlKind.ROW)) {
            for (int i = 0; i < row.operandCount(); i++) {
                int field = i;
                widen(
                        row,
                        field,
                        values.stream()
                                .<SqlNode>map(value -> ((SqlCall) value).operand(field))
                                .toList(),
                        scope);
            }
        }
        return result;
    }

    private static void widen(SqlCall parent, int operand, List<SqlNode> values, SqlValidatorScope scope) {
        SqlValidator validator = scope.getValidator();
        SqlNode left = parent.operand(operand);
        RelDataType type = validator.deriveType(scope, left);
        if (values.stream().noneMatch(value -> mayChange(value, validator.deriveType(scope, value), type))) {
            return;
        }
        RelDataType common = validator
                .getTypeFactory()
                .leastRestrictive(Stream.concat(
                                Stream.of(type), values.stream().map(value -> validator.deriveType(scope, value)))
                        .distinct()
                        .toList());
        if (common != null && !SqlTypeUtil.equalSansNullability(validator.getTypeFactory(), common, type)) {
            SqlNode cast = SqlStdOperatorTable.CAST.createCall(
                    left.getParserPosition(), left, SqlTypeUtil.convertTypeToSpec(common));
            validator.deriveType(scope, cast);
            parent.setOperand(operand, cast);
        }
    }

    private static boolean mayChange(SqlNode value, RelDataType given, RelDataType wanted) {
        if (wanted.getSqlTypeName() == SqlTypeName.CHAR) {
            return given.getSqlTypeName() == SqlTypeName.VARCHAR;
        } else if (given.getSqlTypeName() == wanted.getSqlTypeName()
                || !SqlTypeUtil.isNumeric(given)
                || !SqlTypeUtil.isExactNumeric(wanted)) {
            return false;
        } else if (value instanceof SqlNumericLiteral literal) {
            BigDecimal number = literal.getValueAs(BigDecimal.class);
            return number.stripTrailingZeros().scale() > wanted.getScale()
                    || !ValueRange.fits(number, FlinkTypeFactory.toLogicalType(wanted));
        }
        return given.getScale() > wanted.getScale()
                || ValueRange.mayExceed(FlinkTypeFactory.toLogicalType(given), FlinkTypeFactory.toLogicalType(wanted));
    }
}
