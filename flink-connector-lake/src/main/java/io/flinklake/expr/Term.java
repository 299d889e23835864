package io.flinklake.expr;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.value.SortableValues;
import java.io.Serializable;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.LogicalTypeRoot;

/** An expression that can be computed on vectors, with exactly the result that Flink's generated code would give. */
public sealed interface Term extends Serializable {
    LogicalType type();

    /**
     * Whether the term may yield longs in one batch and bytes in the next, as a computed wide decimal does. Such a term
     * can be summed or counted, but cannot be a grouping key or the argument of MIN or MAX.
     */
    default boolean changesForm() {
        return this instanceof Call && SortableValues.areBytes(type());
    }

    record Column(ColumnRef column) implements Term {
        @Override
        public LogicalType type() {
            return column.type();
        }
    }

    /** A numeric literal, held in its sortable form. */
    record Literal(long key, LogicalType type) implements Term {}

    enum Operator {
        PLUS(2),
        MINUS(2),
        TIMES(2),
        CAST(1),
        CHAR_LENGTH(1);

        final int arity;

        Operator(int arity) {
            this.arity = arity;
        }
    }

    record Call(Operator operator, List<Term> operands, LogicalType type) implements Term {
        /** Whether the call can be computed on vectors. One that would round a decimal, or could fail, cannot. */
        public boolean isSupported() {
            if (operands.size() != operator.arity) {
                return false;
            }
            List<LogicalType> types = operands.stream().map(Term::type).toList();
            if (operator == Operator.CHAR_LENGTH) {
                return types.get(0).is(LogicalTypeFamily.CHARACTER_STRING);
            }
            if (type.is(LogicalTypeRoot.DOUBLE)) {
                return types.stream()
                        .allMatch(from -> from.is(LogicalTypeFamily.NUMERIC) && !SortableValues.areBytes(from));
            }
            LogicalTypeFamily family = type.is(LogicalTypeRoot.DECIMAL)
                    ? LogicalTypeFamily.EXACT_NUMERIC
                    : LogicalTypeFamily.INTEGER_NUMERIC;
            if (!type.is(family) || !types.stream().allMatch(from -> from.is(family))) {
                return false;
            }
            return switch (operator) {
                case CAST -> Comparison.survivesCast(types.get(0), type);
                case TIMES ->
                    SortableValues.scale(type)
                            == SortableValues.scale(types.get(0)) + SortableValues.scale(types.get(1));
                default -> types.stream().allMatch(from -> SortableValues.scale(from) <= SortableValues.scale(type));
            };
        }

        /** The greatest unscaled value that fits in both the type and a long. */
        long limit() {
            long limit = 0;
            for (int digit = 0; digit < getPrecision(type) && limit != Long.MAX_VALUE; digit++) {
                limit = digit < 18 ? 10 * limit + 9 : Long.MAX_VALUE;
            }
            return limit;
        }
    }
}
