package io.flinklake.expr;

import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.io.Serializable;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.generated.GeneratedFunction;
import org.apache.flink.table.types.logical.BooleanType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.jspecify.annotations.Nullable;

/** A deterministic expression over the columns of a row. {@link Evaluator} computes it, and EXPLAIN shows its text. */
public sealed interface Expr extends Serializable {
    LogicalType type();

    default List<Expr> operands() {
        return List.of();
    }

    /** The column at an index. The name is only for display. */
    record Input(int index, String name, LogicalType type) implements Expr {
        @Override
        public String toString() {
            return name;
        }
    }

    /** A constant; null stands for NULL. */
    record Literal(@Nullable SortableValue value, LogicalType type, String text) implements Expr {
        public static Literal of(long value, LogicalType type) {
            return new Literal(SortableValue.of(value), type, Long.toString(value));
        }

        @Override
        public String toString() {
            return text;
        }
    }

    /** A call of an operation that has a kernel. */
    record Call(Op op, List<Expr> operands, LogicalType type) implements Expr {
        @Override
        public String toString() {
            return op.symbol.isEmpty() ? operands.get(0).toString() : op.symbol + text(operands);
        }
    }

    /** Whether the operand is in a set of values; NULL if it is NULL. */
    record InSet(Expr operand, ValueSet values, String text) implements Expr {
        @Override
        public LogicalType type() {
            return new BooleanType();
        }

        @Override
        public List<Expr> operands() {
            return List.of(operand);
        }

        @Override
        public String toString() {
            return "IN(" + operand + ", " + text + ")";
        }
    }

    /**
     * Anything that has no kernel, as Flink's own generated code.
     *
     * @param code maps a row of the operands to the result, in Flink's internal form
     * @param text the expression, in which {@code $0} is the first operand
     * @param isTotal whether it is known never to fail
     */
    record Generated(
            GeneratedFunction<MapFunction<RowData, Object>> code,
            List<Expr> operands,
            LogicalType type,
            String text,
            boolean isTotal)
            implements Expr {
        private static final Pattern OPERAND = Pattern.compile("\\$(\\d{1,5})");

        @Override
        public String toString() {
            return OPERAND.matcher(text).replaceAll(found -> {
                int index = Integer.parseInt(found.group(1));
                return Matcher.quoteReplacement(
                        index < operands.size() ? operands.get(index).toString() : found.group());
            });
        }
    }

    static Expr test(Op op, Expr... operands) {
        return new Call(op, List.of(operands), new BooleanType());
    }

    /** The conjunction of one or more conditions, which are evaluated in this order. */
    static Expr and(List<Expr> conditions) {
        return conditions.size() == 1
                ? conditions.get(0)
                : new Call(Op.AND, List.copyOf(conditions), new BooleanType());
    }

    static List<LogicalType> types(List<Expr> expressions) {
        return expressions.stream().map(Expr::type).toList();
    }

    /** The expressions as a list in parentheses. */
    static String text(List<?> expressions) {
        return expressions.stream().map(Object::toString).collect(Collectors.joining(", ", "(", ")"));
    }

    /** The indexes of the columns that any of the expressions reads. */
    static BitSet inputs(List<Expr> expressions) {
        BitSet indexes = new BitSet();
        expressions.forEach(expression -> indexes.or(expression.inputs()));
        return indexes;
    }

    default BitSet inputs() {
        BitSet indexes = inputs(operands());
        if (this instanceof Input input) {
            indexes.set(input.index());
        }
        return indexes;
    }

    default List<Expr> conjuncts() {
        return this instanceof Call call && call.op() == Op.AND
                ? operands().stream()
                        .flatMap(operand -> operand.conjuncts().stream())
                        .toList()
                : List.of(this);
    }

    /** Whether some row could make it throw. It then must not see a row that Flink's plan would keep from it. */
    default boolean canFail() {
        boolean itself = this instanceof Generated generated
                ? !generated.isTotal()
                : this instanceof Call call && mayDivideByZero(call);
        return itself || operands().stream().anyMatch(Expr::canFail);
    }

    /** Whether it calls a function that returns a string, which may be far longer than anything in the row. */
    default boolean makesStrings() {
        return (this instanceof Generated && SortableValues.areBytes(type()))
                || operands().stream().anyMatch(Expr::makesStrings);
    }

    /** This expression with each of its inputs replaced. */
    default Expr replace(Function<Input, Expr> replacement) {
        List<Expr> replaced =
                operands().stream().map(operand -> operand.replace(replacement)).toList();
        if (this instanceof Input input) {
            return replacement.apply(input);
        } else if (this instanceof Call call) {
            return new Call(call.op(), replaced, call.type());
        } else if (this instanceof InSet set) {
            return new InSet(replaced.get(0), set.values(), set.text());
        } else if (this instanceof Generated generated) {
            return new Generated(generated.code(), replaced, generated.type(), generated.text(), generated.isTotal());
        }
        return this;
    }

    /** This expression over the rows from which a projection computes its inputs. */
    default Expr over(List<Expr> projection) {
        return replace(input -> projection.get(input.index()));
    }

    /** This expression over rows in which its inputs lie further to the right. */
    default Expr shift(int columns) {
        return replace(input -> new Input(input.index() + columns, input.name(), input.type()));
    }

    private static boolean mayDivideByZero(Call call) {
        if ((call.op() != Op.DIVIDE && call.op() != Op.MOD) || call.type().is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            return false;
        }
        return !(call.operands().get(1) instanceof Literal divisor
                && divisor.value() instanceof SortableValue.OfLong number
                && number.value() != 0);
    }
}
