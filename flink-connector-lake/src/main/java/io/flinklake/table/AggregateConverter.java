package io.flinklake.table;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Keys;
import io.flinklake.source.Aggregate;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.flink.table.expressions.AggregateExpression;
import org.jspecify.annotations.Nullable;

/** Recognises the aggregates that the source can compute: COUNT, MIN and MAX of columns, without GROUP BY. */
final class AggregateConverter {
    private static final String BUILT_IN = "org.apache.flink.table.planner.functions.aggfunctions.";

    private AggregateConverter() {}

    /** Empty unless all of them are recognised. */
    static Optional<List<Aggregate>> convert(List<AggregateExpression> calls, List<ColumnRef> columns) {
        List<Aggregate> aggregates = calls.stream()
                .map(call -> convert(call, columns))
                .filter(Objects::nonNull)
                .toList();
        return aggregates.size() == calls.size() && !calls.isEmpty() ? Optional.of(aggregates) : Optional.empty();
    }

    private static @Nullable Aggregate convert(AggregateExpression call, List<ColumnRef> columns) {
        // The planner's classes are hidden from us, so its functions are known by name.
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
                || !Keys.exist(columns.get(index).type())) {
            return null;
        }
        ColumnRef column = columns.get(index);
        if (function.equals(BUILT_IN + "CountAggFunction")) {
            return new Aggregate(Aggregate.Kind.COUNT, column);
        }
        // Flink's MIN and MAX of floating-point numbers depend on where in the input a NaN stands.
        if (Keys.nan(column.type()) != null) {
            return null;
        }
        if (function.startsWith(BUILT_IN + "MinAggFunction$")) {
            return new Aggregate(Aggregate.Kind.MIN, column);
        }
        return function.startsWith(BUILT_IN + "MaxAggFunction$") ? new Aggregate(Aggregate.Kind.MAX, column) : null;
    }
}
