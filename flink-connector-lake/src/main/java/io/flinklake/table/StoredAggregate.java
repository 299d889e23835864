package io.flinklake.table;

import io.flinklake.exec.Aggregate;
import io.flinklake.expr.Expr;
import io.flinklake.expr.Op;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.read.Reduction;
import io.flinklake.read.ScanPlan;
import io.flinklake.value.SortableValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.expressions.AggregateExpression;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;

/**
 * The form in which a compiled batch plan stores an aggregate that its scan computes. Flink's plan can hold only calls
 * on named fields, so each argument is an extra field whose name spells the expression. The first calls are dummies
 * that carry the grouping keys. A name is postfix, with columns given by their paths in the table: {@code lake1: $2; 1
 * INT; PLUS BIGINT} adds 1 to the third column.
 */
public final class StoredAggregate {
    private static final String PREFIX = "lake1: ";
    private static final String SEPARATOR = "; ";
    private static final Set<Op> UNARY = Set.of(Op.CAST, Op.CHAR_LENGTH);
    private static final Set<Op> BINARY = Set.of(Op.PLUS, Op.MINUS, Op.TIMES);

    private StoredAggregate() {}

    /** The field name for an expression over a scan's columns; empty if this form cannot express it. */
    public static Optional<String> nameOf(Expr value, List<ColumnRef> columns) {
        List<String> steps = new ArrayList<>();
        return spell(value, columns, steps) ? Optional.of(PREFIX + String.join(SEPARATOR, steps)) : Optional.empty();
    }

    /** Returns the stages of a stored aggregate, or empty if the calls are not in this form. */
    static Optional<Reduction> read(int keys, List<AggregateExpression> calls, RowType produced, ScanPlan plan) {
        List<Expr> arguments = calls.stream()
                .flatMap(call -> call.getArgs().stream())
                .filter(argument ->
                        argument.getFieldIndex() >= plan.producedTypes().size()
                                && argument.getName().startsWith(PREFIX))
                .map(argument -> parse(argument.getName(), plan.columns()))
                .toList();
        if (arguments.size() != calls.size() || calls.size() != produced.getFieldCount()) {
            return Optional.empty();
        }
        Aggregate aggregate = new Aggregate(
                List.copyOf(arguments.subList(0, keys)),
                IntStream.range(keys, calls.size())
                        .mapToObj(i -> new Aggregate.Call(
                                function(calls.get(i)), arguments.get(i), null, produced.getTypeAt(i)))
                        .toList());
        return Optional.of(new Reduction.Stages(List.of(aggregate), aggregate.types(), false, false));
    }

    private static boolean spell(Expr value, List<ColumnRef> columns, List<String> steps) {
        if (!value.operands().stream().allMatch(operand -> spell(operand, columns, steps))) {
            return false;
        }
        String type = " " + value.type().copy(true).asSerializableString();
        if (value instanceof Expr.Input input && input.index() < columns.size()) {
            return steps.add(pathOf(columns.get(input.index())));
        } else if (value instanceof Expr.Literal literal && literal.value() instanceof SortableValue.OfLong number) {
            return steps.add(number.value() + type);
        }
        return value instanceof Expr.Call call
                && (UNARY.contains(call.op()) || BINARY.contains(call.op()))
                && steps.add(call.op() + type);
    }

    private static Expr parse(String name, List<ColumnRef> columns) {
        List<Expr> stack = new ArrayList<>();
        for (String step : name.substring(PREFIX.length()).split(SEPARATOR, -1)) {
            if (step.startsWith("$")) {
                int index =
                        columns.stream().map(StoredAggregate::pathOf).toList().indexOf(step);
                stack.add(new Expr.Input(
                        index, columns.get(index).name(), columns.get(index).type()));
            } else {
                stack.add(computed(step, stack));
            }
        }
        return stack.get(0);
    }

    /** Parses a literal or a call. A call pops its operands off the stack. */
    private static Expr computed(String step, List<Expr> stack) {
        String[] parts = step.split(" ", 2);
        LogicalType type = LogicalTypeParser.parse(parts[1], StoredAggregate.class.getClassLoader());
        if (!Character.isLetter(step.charAt(0))) {
            return Expr.Literal.of(Long.parseLong(parts[0]), type);
        }
        Op op = Op.valueOf(parts[0]);
        List<Expr> top = stack.subList(stack.size() - (UNARY.contains(op) ? 1 : 2), stack.size());
        Expr call = new Expr.Call(op, List.copyOf(top), type);
        top.clear();
        return call;
    }

    private static String pathOf(ColumnRef column) {
        return column.path().stream().map(String::valueOf).collect(Collectors.joining(".", "$", ""));
    }

    private static Aggregate.Function function(AggregateExpression call) {
        String name = call.getFunctionDefinition().getClass().getName();
        return Aggregate.Function.valueOf(
                name.substring(AggregateConverter.BUILT_IN.length(), name.indexOf("AggFunction"))
                        .toUpperCase(Locale.ROOT));
    }
}
