package io.flinklake.planner.waterline.analysis;

import static java.util.Objects.requireNonNull;

import io.flinklake.retention.TimeColumn;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.calcite.avatica.util.TimeUnitRange;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.jspecify.annotations.Nullable;

/** Propagates a waterline through the functions that are monotonic in time. Any other function loses it. */
public final class TimeExpressions {
    private static final long SECOND = 1000;
    private static final long MINUTE = 60 * SECOND;
    private static final long HOUR = 60 * MINUTE;
    private static final long DAY = 24 * HOUR;
    private static final long MONTH = 31 * DAY;
    private static final long YEAR = 366 * DAY;
    private static final int TIMESTAMP_TEXT_LENGTH = 29;

    private static final Map<TimeUnitRange, Long> UNITS = Map.of(
            TimeUnitRange.YEAR, YEAR,
            TimeUnitRange.QUARTER, 3 * MONTH,
            TimeUnitRange.MONTH, MONTH,
            TimeUnitRange.WEEK, 7 * DAY,
            TimeUnitRange.DAY, DAY,
            TimeUnitRange.HOUR, HOUR,
            TimeUnitRange.MINUTE, MINUTE,
            TimeUnitRange.SECOND, SECOND,
            TimeUnitRange.MILLISECOND, 1L);

    /** The bucket length of each DATE_FORMAT pattern that runs from the year down, with its separators removed. */
    private static final Map<String, Long> FORMATS = Map.of(
            "yyyy", YEAR,
            "yyyyMM", MONTH,
            "yyyyMMdd", DAY,
            "yyyyMMddHH", HOUR,
            "yyyyMMddHHmm", MINUTE,
            "yyyyMMddHHmmss", SECOND,
            "yyyyMMddHHmmssSSS", 1L);

    private static final Pattern SEPARATOR = Pattern.compile("(?<=yyyy|MM|dd|HH|mm|ss|SSS)(?:[-/:._, ]|'[^'0-9]+')+");

    /** An expression that is just a column plus a constant number of milliseconds. */
    public record Shifted(int field, long millis) {}

    private final ZoneId zone;

    public TimeExpressions(ZoneId zone) {
        this.zone = zone;
    }

    /** Returns the expression's waterline, or null if it has none. */
    public @Nullable ColumnWaterline of(RexNode expression, Waterlines input) {
        if (input.computed() != null && input.computed().expression().equals(expression)) {
            return input.computed().waterline();
        }
        if (expression instanceof RexInputRef field) {
            return input.get(field.getIndex());
        }
        if (!(expression instanceof RexCall call) || call.getOperands().isEmpty()) {
            return null;
        }
        RexNode operand = timeOperand(call);
        ColumnWaterline time = of(operand, input);
        if (time == null) {
            return null;
        }
        if (isCast(call)) {
            return cast(time, operand.getType(), call.getType());
        }
        Long added = interval(call);
        if (added != null) {
            return time.plus(added);
        }
        ColumnWaterline local = local(time, operand.getType());
        if (local == null || !isTime(operand.getType()) || call.getOperands().size() != 2) {
            return null;
        }
        RexNode argument = call.getOperands().get(call.isA(SqlKind.EXTRACT) ? 0 : 1);
        if (!(argument instanceof RexLiteral literal) || literal.isNull()) {
            return null;
        }
        if (call.isA(SqlKind.FLOOR) || call.isA(SqlKind.CEIL)) {
            Long unit = UNITS.get(literal.getValue());
            return unit == null ? null : time.floored(unit);
        }
        if (call.isA(SqlKind.EXTRACT)) {
            return TimeUnitRange.YEAR.equals(literal.getValue())
                    ? local.floored(YEAR).as(TimeColumn.Form.YEAR)
                    : null;
        }
        Long bucket = call.getOperator().equals(FlinkSqlOperatorTable.DATE_FORMAT)
                ? FORMATS.get(SEPARATOR.matcher(RexLiteral.stringValue(literal)).replaceAll(""))
                : null;
        return bucket == null ? null : local.floored(bucket).as(TimeColumn.Form.TEXT);
    }

    /**
     * Returns the waterline of a time after conversion to the session's local time. For TIMESTAMP_LTZ it is null unless
     * the zone has a fixed offset, because local time can otherwise jump backwards.
     */
    public @Nullable ColumnWaterline local(ColumnWaterline time, RelDataType type) {
        if (type.getSqlTypeName() != SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE) {
            return time;
        }
        return zone.getRules().isFixedOffset() ? time.plus(offset()) : null;
    }

    /** Matches a column plus or minus constant intervals, and returns null for any other expression. */
    public static @Nullable Shifted shifted(RexNode expression) {
        if (expression instanceof RexInputRef field) {
            return new Shifted(field.getIndex(), 0);
        }
        if (!(expression instanceof RexCall call) || call.getOperands().isEmpty()) {
            return null;
        }
        RexNode operand = timeOperand(call);
        boolean keepsValue = isCast(call)
                && isTime(call.getType())
                && call.getType().getSqlTypeName() == operand.getType().getSqlTypeName()
                && call.getType().getPrecision() >= operand.getType().getPrecision();
        Long added = keepsValue ? Long.valueOf(0) : interval(call);
        Shifted inner = added == null ? null : shifted(operand);
        return added == null || inner == null ? null : new Shifted(inner.field(), inner.millis() + added);
    }

    public static boolean isTime(RelDataType type) {
        return type.getSqlTypeName() == SqlTypeName.DATE || isTimestamp(type);
    }

    private @Nullable ColumnWaterline cast(ColumnWaterline time, RelDataType from, RelDataType to) {
        if (from.getSqlTypeName() == to.getSqlTypeName() && !isTimestamp(from)) {
            return to.getPrecision() >= from.getPrecision() ? time : null;
        }
        ColumnWaterline local = from.getSqlTypeName() == to.getSqlTypeName() ? time : local(time, from);
        if (local == null || !isTime(from)) {
            return null;
        }
        if (isTimestamp(to)) {
            ColumnWaterline cut = local.as(TimeColumn.Form.TIMESTAMP)
                    .floored(
                            to.getPrecision() >= from.getPrecision()
                                    ? 1
                                    : (long) Math.pow(10, Math.max(0, 3 - to.getPrecision())));
            if (to.getSqlTypeName() == SqlTypeName.TIMESTAMP || to.getSqlTypeName() == from.getSqlTypeName()) {
                return cut;
            }
            return zone.getRules().isFixedOffset() ? cut.plus(-offset()) : null;
        }
        if (to.getSqlTypeName() == SqlTypeName.DATE) {
            return local.floored(DAY).as(TimeColumn.Form.DATE);
        }
        return to.getSqlTypeName() == SqlTypeName.VARCHAR && to.getPrecision() >= TIMESTAMP_TEXT_LENGTH
                ? local.as(TimeColumn.Form.TEXT)
                : null;
    }

    private long offset() {
        return zone.getRules().getOffset(Instant.EPOCH).getTotalSeconds() * SECOND;
    }

    /**
     * Returns the milliseconds that the call adds to a time, or null. Adding months is not monotonic, and so is
     * excluded: one month puts January 31, 01:00 before January 30, 23:00.
     */
    private static @Nullable Long interval(RexCall call) {
        if (!(call.isA(SqlKind.PLUS) || call.isA(SqlKind.MINUS))
                || call.getOperands().size() != 2) {
            return null;
        }
        RexNode time = timeOperand(call);
        RexNode other = call.getOperands().get(time.equals(call.getOperands().get(0)) ? 1 : 0);
        if (!(other instanceof RexLiteral literal)
                || literal.isNull()
                || !SqlTypeName.DAY_INTERVAL_TYPES.contains(literal.getType().getSqlTypeName())
                || !isTime(time.getType())
                || time.getType().getSqlTypeName() != call.getType().getSqlTypeName()) {
            return null;
        }
        long millis = requireNonNull(literal.getValueAs(Long.class));
        if (!isTimestamp(time.getType()) && millis % DAY != 0) {
            return null;
        }
        return call.isA(SqlKind.PLUS) ? millis : -millis;
    }

    private static RexNode timeOperand(RexCall call) {
        boolean isSecond = (call.isA(SqlKind.EXTRACT) || call.isA(SqlKind.PLUS))
                && call.getOperands().size() == 2
                && call.getOperands().get(0) instanceof RexLiteral;
        return call.getOperands().get(isSecond ? 1 : 0);
    }

    private static boolean isCast(RexCall call) {
        return call.isA(SqlKind.CAST)
                || call.isA(SqlKind.AS)
                || (call.isA(SqlKind.REINTERPRET)
                        && isTimestamp(call.getType())
                        && isTimestamp(call.getOperands().get(0).getType()));
    }

    private static boolean isTimestamp(RelDataType type) {
        return type.getSqlTypeName() == SqlTypeName.TIMESTAMP
                || type.getSqlTypeName() == SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE;
    }
}
