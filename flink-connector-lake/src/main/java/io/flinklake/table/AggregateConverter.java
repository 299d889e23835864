package io.flinklake.table;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.read.Summary;
import io.flinklake.value.SortableValues;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.table.expressions.AggregateExpression;
import org.jspecify.annotations.Nullable;

/** Recognises the aggregates that the source can compute. */
final class AggregateConverter {
    static final String BUILT_IN = "org.apache.flink.table.planner.functions.aggfunctions.";

    private AggregateConverter() {}

    /**
     * Converts COUNT, MIN and MAX of plain columns, without GROUP BY. Returns empty unless all calls are recognised.
     */
    static Optional<List<Summary>> convert(List<AggregateExpression> calls, List<ColumnRef> columns) {
        List<Summary> aggregates = calls.stream()
                .map(call -> convert(call, columns))
                .filter(Objects::nonNull)
                .toList();
        return aggregates.size() == calls.size() && !calls.isEmpty() ? Optional.of(aggregates) : Optional.empty();
    }

    private static @Nullable Summary convert(AggregateExpression call, List<ColumnRef> columns) {
        // Flink hides the planner's classes in another class loader, so its functions are matched by class name.
        String function = call.getFunctionDefinition().getClass().getName();
        if (call.isDistinct()
                || call.isApproximate()
                || call.getFilterExpression().isPresent()) {
            return null;
        }
        if (call.getArgs().isEmpty()) {
            return function.equals(BUILT_IN + "Count1AggFunction") ? new Summary(Summary.Kind.COUNT, null) : null;
        }
        int index = call.getArgs().get(0).getFieldIndex();
        if (call.getArgs().size() != 1
                || index >= columns.size()
                || !SortableValues.isSupported(columns.get(index).type())) {
            return null;
        }
        ColumnRef column = columns.get(index);
        if (function.equals(BUILT_IN + "CountAggFunction")) {
            return new Summary(Summary.Kind.COUNT, column);
        }
        // Flink's MIN and MAX of floating-point numbers depend on where a NaN occurs in the input.
        if (SortableValues.nan(column.type()) != null) {
            return null;
        }
        if (function.startsWith(BUILT_IN + "MinAggFunction$")) {
            return new Summary(Summary.Kind.MIN, column);
        }
        return function.startsWith(BUILT_IN + "MaxAggFunction$") ? new Summary(Summary.Kind.MAX, column) : null;
    }
}
