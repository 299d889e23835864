package io.flinklake.table;

import io.flinklake.exec.Aggregation;
import io.flinklake.expr.Term;
import io.flinklake.expr.TermText;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.read.Aggregate;
import io.flinklake.value.SortableValues;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.flink.table.expressions.AggregateExpression;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Recognises the aggregates that the source can compute. */
final class AggregateConverter {
    private static final String BUILT_IN = "org.apache.flink.table.planner.functions.aggfunctions.";

    private AggregateConverter() {}

    /**
     * Converts the aggregation that our planner rule pushes down. The rule passes each argument as an extra field after
     * the scan's columns, whose name is the expression as {@link TermText} writes it. The first {@code keys} calls are
     * dummies that only carry the grouping keys.
     */
    static Optional<Aggregation> convertTerms(
            int keys, List<AggregateExpression> calls, RowType produced, RowType table, int columns) {
        List<Term> terms = calls.stream()
                .flatMap(call -> call.getArgs().stream())
                .filter(argument -> argument.getFieldIndex() >= columns)
                .flatMap(argument -> TermText.parse(argument.getName(), table).stream())
                .toList();
        if (terms.size() != calls.size() || calls.size() != produced.getFieldCount()) {
            return Optional.empty();
        }
        List<Aggregation.Partial> partials = IntStream.range(keys, calls.size())
                .mapToObj(i -> new Aggregation.Partial(function(calls.get(i)), terms.get(i), produced.getTypeAt(i)))
                .toList();
        return Optional.of(new Aggregation(List.copyOf(terms.subList(0, keys)), partials))
                .filter(Aggregation::isSupported);
    }

    private static Aggregation.Function function(AggregateExpression call) {
        String name = call.getFunctionDefinition().getClass().getName();
        return Aggregation.Function.valueOf(
                name.substring(BUILT_IN.length(), name.indexOf("AggFunction")).toUpperCase(Locale.ROOT));
    }

    /**
     * Converts COUNT, MIN and MAX of plain columns, without GROUP BY. Returns empty unless all calls are recognised.
     */
    static Optional<List<Aggregate>> convert(List<AggregateExpression> calls, List<ColumnRef> columns) {
        List<Aggregate> aggregates = calls.stream()
                .map(call -> convert(call, columns))
                .filter(Objects::nonNull)
                .toList();
        return aggregates.size() == calls.size() && !calls.isEmpty() ? Optional.of(aggregates) : Optional.empty();
    }

    private static @Nullable Aggregate convert(AggregateExpression call, List<ColumnRef> columns) {
        // Flink hides the planner's classes in another class loader, so its functions are matched by class name.
        String function = call.getFunctionDefinition().getClass().getName();
        if (call.isDistinct()
                || call.isApproximate()
                || call.getFilterExpression().isPresent()) {
            return null;
        }
        if (call.getArgs().isEmpty()) {
            return function.equals(BUILT_IN + "Count1AggFunction") ? new Aggregate(Aggregate.Kind.COUNT, null) : null;
        }
        int index = call.getArgs().get(0).getFieldIndex();
        if (call.getArgs().size() != 1
                || index >= columns.size()
                || !SortableValues.isSupported(columns.get(index).type())) {
            return null;
        }
        ColumnRef column = columns.get(index);
        if (function.equals(BUILT_IN + "CountAggFunction")) {
            return new Aggregate(Aggregate.Kind.COUNT, column);
        }
        // Flink's MIN and MAX of floating-point numbers depend on where a NaN occurs in the input.
        if (SortableValues.nan(column.type()) != null) {
            return null;
        }
        if (function.startsWith(BUILT_IN + "MinAggFunction$")) {
            return new Aggregate(Aggregate.Kind.MIN, column);
        }
        return function.startsWith(BUILT_IN + "MaxAggFunction$") ? new Aggregate(Aggregate.Kind.MAX, column) : null;
    }
}
