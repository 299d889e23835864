package io.flinklake.planner.workaround;

import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.sql.SqlBasicCall;
import org.apache.calcite.sql.SqlCall;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlLiteral;
import org.apache.calcite.sql.SqlNode;
import org.apache.calcite.sql.SqlNodeList;
import org.apache.calcite.sql.SqlNumericLiteral;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.SqlOrderBy;
import org.apache.calcite.sql.SqlOverOperator;
import org.apache.calcite.sql.SqlUnknownLiteral;
import org.apache.calcite.sql.SqlUtil;
import org.apache.calcite.sql.SqlWindow;
import org.apache.calcite.sql.fun.SqlCase;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParserPos;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorScope;
import org.apache.flink.sql.parser.SqlProperty;
import org.apache.flink.sql.parser.ddl.SqlDropPartitions;
import org.apache.flink.sql.parser.dql.SqlShowPartitions;
import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/** Corrects or refuses single calls of a syntax tree, whose meaning Flink would lose while it converts them into a plan. */
final class SyntaxCorrections {
    private static final BigDecimal MOST_ROWS = BigDecimal.valueOf(Integer.MAX_VALUE);

    /**
     * LAG and LEAD are NULL where the other row's value is, but Flink takes their nullability from their default. This operator
     * makes the default nullable, as {@code CASE WHEN TRUE THEN default END}. {@link ExactExpressions} unwraps it again.
     */
    private static final SqlOperator OVER_OF_SHIFT = new SqlOverOperator() {
        @Override
        public RelDataType deriveType(SqlValidator validator, SqlValidatorScope scope, SqlCall call) {
            SqlCall shift = call.operand(0);
            SqlNode fallback = shift.operand(2);
            if (validator.deriveType(scope, shift.operand(0)).isNullable()
                    && !SqlUtil.isNullLiteral(fallback, false)
                    && !validator.deriveType(scope, fallback).isNullable()) {
                SqlParserPos position = fallback.getParserPosition();
                shift.setOperand(
                        2,
                        new SqlCase(
                                position,
                                null,
                                SqlNodeList.of(SqlLiteral.createBoolean(true, position)),
                                SqlNodeList.of(fallback),
                                SqlLiteral.createNull(position)));
            }
            return super.deriveType(validator, scope, call);
        }
    };

    private SyntaxCorrections() {}

    static void apply(SqlCall call) {
        if (call instanceof SqlOrderBy query) {
            checkLimit(query);
        } else if (call instanceof SqlWindow window) {
            checkFrame(window);
        } else if (call instanceof SqlBasicCall over
                && over.getKind() == SqlKind.OVER
                && isShiftWithDefault(over.operand(0))) {
            over.setOperator(OVER_OF_SHIFT);
        } else if (call instanceof SqlBasicCall comparison
                && (call.getKind() == SqlKind.EQUALS || call.getKind() == SqlKind.NOT_EQUALS)) {
            compareFields(comparison);
        } else if (call instanceof SqlDropPartitions drop) {
            drop.getPartSpecs().forEach(SyntaxCorrections::spellValues);
        } else if (call instanceof SqlShowPartitions show && show.getPartitionSpec() != null) {
            spellValues(show.getPartitionSpec());
        }
    }

    /** Turns the dates and times of a PARTITION clause into strings. Flink fails on their literals, and on NULL. */
    private static void spellValues(SqlNodeList partition) {
        for (int i = 0; i < partition.size(); i++) {
            SqlProperty property = (SqlProperty) partition.get(i);
            SqlParserPos position = property.getParserPosition();
            if (SqlUtil.isNullLiteral(property.getValue(), false)) {
                throw new ValidationException(
                        "Invalid value NULL for partition column '%s': Flink cannot pass it on. Use DELETE or SELECT with IS NULL."
                                .formatted(property.getKey()));
            } else if (property.getValue() instanceof SqlUnknownLiteral time) {
                partition.set(
                        i,
                        new SqlProperty(
                                property.getKey(), SqlLiteral.createCharString(time.getValue(), position), position));
            }
        }
    }

    private static boolean isShiftWithDefault(SqlNode function) {
        return function instanceof SqlCall call
                && call.operandCount() == 3
                && call.getOperator().getName().matches("(?i)LAG|LEAD");
    }

    /** Flink counts the rows of a limit in an int, and drops a subquery's OFFSET if it has no limit (CALCITE-6759). */
    private static void checkLimit(SqlOrderBy query) {
        if (query.fetch == null
                && !query.orderList.isEmpty()
                && number(query.offset).signum() > 0) {
            throw new ValidationException(
                    "Cannot run ORDER BY with an OFFSET but no LIMIT: Flink would reject or ignore the OFFSET. Add a LIMIT.");
        }
        BigDecimal end = number(query.offset).add(number(query.fetch));
        if (end.compareTo(MOST_ROWS) > 0) {
            throw new ValidationException(
                    "Invalid LIMIT: it ends at row %s, and Flink counts only up to %s. Use a smaller one, or leave it out."
                            .formatted(end, MOST_ROWS));
        }
    }

    private static BigDecimal number(@Nullable SqlNode node) {
        return node instanceof SqlNumericLiteral literal ? literal.getValueAs(BigDecimal.class) : BigDecimal.ZERO;
    }

    /** Without ORDER BY, Flink replaces any frame by the whole partition (CALCITE-5883). */
    private static void checkFrame(SqlWindow window) {
        SqlNode lower = window.getLowerBound();
        SqlNode upper = window.getUpperBound();
        boolean isWhole = lower == null
                || (SqlWindow.isUnboundedPreceding(lower) && upper != null && SqlWindow.isUnboundedFollowing(upper));
        if (window.isRows()
                && !isWhole
                && window.getRefName() == null
                && window.getOrderList().isEmpty()) {
            throw new ValidationException(
                    "Cannot compute a ROWS frame without ORDER BY: Flink would use the whole partition. Add an ORDER BY to the window, or leave the frame out.");
        }
    }

    /** Turns {@code (a, b) = (c, d)} into {@code a = c AND b = d}. Flink would treat a NULL field like any other value. */
    private static void compareFields(SqlBasicCall comparison) {
        if (!(comparison.operand(0) instanceof SqlCall left && left.getKind() == SqlKind.ROW)
                || !(comparison.operand(1) instanceof SqlCall right && right.getKind() == SqlKind.ROW)
                || left.operandCount() != right.operandCount()
                || left.operandCount() < 2) {
            return;
        }
        SqlParserPos position = comparison.getParserPosition();
        SqlOperator junction =
                comparison.getKind() == SqlKind.EQUALS ? SqlStdOperatorTable.AND : SqlStdOperatorTable.OR;
        List<SqlNode> pairs = IntStream.range(0, left.operandCount())
                .<SqlNode>mapToObj(i -> comparison
                        .getOperator()
                        .createCall(position, left.<SqlNode>operand(i), right.<SqlNode>operand(i)))
                .toList();
        pairs.forEach(pair -> apply((SqlCall) pair));
        comparison.setOperand(
                0,
                pairs.stream()
                        .limit(pairs.size() - 1L)
                        .reduce((first, next) -> junction.createCall(position, first, next))
                        .orElseThrow());
        comparison.setOperand(1, pairs.get(pairs.size() - 1));
        comparison.setOperator(junction);
    }
}
