package io.flinklake.planner.pushdown;

import io.flinklake.expr.Term;
import io.flinklake.table.LakeTableSource;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** Turns expressions over a lake scan's fields into terms that its reader can compute. */
final class TermConverter {
    private static final Map<SqlOperator, Term.Operator> OPERATORS = Map.of(
            SqlStdOperatorTable.PLUS, Term.Operator.PLUS,
            SqlStdOperatorTable.MINUS, Term.Operator.MINUS,
            SqlStdOperatorTable.MULTIPLY, Term.Operator.TIMES,
            SqlStdOperatorTable.CAST, Term.Operator.CAST,
            SqlStdOperatorTable.CHAR_LENGTH, Term.Operator.CHAR_LENGTH,
            SqlStdOperatorTable.CHARACTER_LENGTH, Term.Operator.CHAR_LENGTH);

    private TermConverter() {}

    /** Converts an expression, or returns empty if the reader cannot compute it. */
    static Optional<Term> of(RexNode value, LakeTableSource source) {
        if (value instanceof RexInputRef field) {
            return source.columnAt(field.getIndex())
                    .filter(column -> SortableValues.isSupported(column.type()))
                    .map(Term.Column::new);
        }
        if (value instanceof RexLiteral literal && literal.getValue() instanceof BigDecimal number) {
            return literal(number, FlinkTypeFactory.toLogicalType(value.getType()));
        }
        if (value instanceof RexCall call) {
            List<Term> operands = call.getOperands().stream()
                    .flatMap(operand -> of(operand, source).stream())
                    .toList();
            return Optional.ofNullable(OPERATORS.get(call.getOperator()))
                    .filter(operator -> operands.size() == call.getOperands().size())
                    .map(operator -> new Term.Call(operator, operands, FlinkTypeFactory.toLogicalType(call.getType())))
                    .filter(Term.Call::isSupported)
                    .map(Term.class::cast);
        }
        return Optional.empty();
    }

    private static Optional<Term> literal(BigDecimal number, LogicalType type) {
        if (type.is(LogicalTypeRoot.DOUBLE)) {
            return Optional.of(new Term.Literal(SortableValues.ofDouble(number.doubleValue()), type));
        }
        if (!type.is(LogicalTypeFamily.EXACT_NUMERIC)
                || SortableValues.areBytes(type)
                || number.scale() > SortableValues.scale(type)) {
            return Optional.empty();
        }
        SortableValue key = SortableValues.ofUnits(
                type, number.setScale(SortableValues.scale(type)).unscaledValue());
        return Optional.ofNullable(key).map(found -> new Term.Literal(found.asLong(), type));
    }
}
