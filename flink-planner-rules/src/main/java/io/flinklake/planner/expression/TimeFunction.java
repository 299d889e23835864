package io.flinklake.planner.expression;

import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.calcite.avatica.util.TimeUnitRange;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/**
 * A call that depends only on the day, the hour or the minute in which a time falls.
 *
 * @param operand the position of the time among the call's operands
 */
record TimeFunction(int operand, ChronoUnit unit) {
    private static final Pattern QUOTED = Pattern.compile("'[^']*'");

    /** Returns null for any other call. */
    static @Nullable TimeFunction of(RexCall call) {
        List<RexNode> operands = call.getOperands();
        int time = call.isA(SqlKind.EXTRACT) ? 1 : 0;
        if (operands.size() <= time || !isTime(ExprConverter.typeOf(operands.get(time)))) {
            return null;
        }
        ChronoUnit unit = null;
        if (call.isA(SqlKind.CAST)) {
            unit = call.getType().getSqlTypeName() == SqlTypeName.DATE ? ChronoUnit.DAYS : null;
        } else if (operands.size() == 2 && operands.get(1 - time) instanceof RexLiteral literal && !literal.isNull()) {
            if (call.getOperator().equals(FlinkSqlOperatorTable.DATE_FORMAT)) {
                unit = ofPattern(RexLiteral.stringValue(literal));
            } else if ((call.isA(SqlKind.EXTRACT) || call.isA(SqlKind.FLOOR))
                    && literal.getValue() instanceof TimeUnitRange field) {
                unit = ofField(field);
            }
        }
        return unit == null ? null : new TimeFunction(time, unit);
    }

    static boolean isTime(LogicalType type) {
        return type.is(LogicalTypeRoot.DATE) || type.is(LogicalTypeFamily.TIMESTAMP);
    }

    private static @Nullable ChronoUnit ofField(TimeUnitRange field) {
        return switch (field) {
            case MILLENNIUM, CENTURY, DECADE, YEAR, ISOYEAR, QUARTER, MONTH, WEEK, DAY, DOW, ISODOW, DOY ->
                ChronoUnit.DAYS;
            case HOUR -> ChronoUnit.HOURS;
            case MINUTE -> ChronoUnit.MINUTES;
            default -> null;
        };
    }

    private static @Nullable ChronoUnit ofPattern(String pattern) {
        try {
            DateTimeFormatter unused = DateTimeFormatter.ofPattern(pattern);
        } catch (IllegalArgumentException e) {
            return null;
        }
        String finer = QUOTED.matcher(pattern).replaceAll("").replaceAll("[^a-zA-Z]|[yuYMLdEwQq]", "");
        if (finer.isEmpty()) {
            return ChronoUnit.DAYS;
        }
        return finer.matches("[HhKka]+") ? ChronoUnit.HOURS : finer.matches("[HhKkam]+") ? ChronoUnit.MINUTES : null;
    }
}
