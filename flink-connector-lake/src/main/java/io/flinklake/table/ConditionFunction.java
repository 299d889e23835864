package io.flinklake.table;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Condition;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueCollector;
import io.flinklake.value.SortableValue;
import java.util.List;
import java.util.Optional;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.DataTypeUtils;
import org.jspecify.annotations.Nullable;

/**
 * A scalar function that evaluates a condition with our own filters. It replaces conditions that are too long for
 * Flink's code generation.
 */
public final class ConditionFunction extends ScalarFunction {
    private static final long serialVersionUID = 1;

    private final List<ColumnRef> arguments;
    private final boolean isNullable;
    private final Filter whenTrue;
    private final Filter whenFalse;

    private ConditionFunction(List<ColumnRef> arguments, boolean isNullable, Condition condition) {
        this.isNullable = isNullable;
        this.arguments = arguments;
        this.whenTrue = condition.whenTrue();
        this.whenFalse = condition.whenFalse();
    }

    /**
     * Creates the function, or returns empty unless our filters give exactly Flink's result. The expression's field
     * references refer to the function's arguments.
     */
    public static Optional<ConditionFunction> of(RowType arguments, ResolvedExpression expression, boolean isNullable) {
        List<ColumnRef> columns = ColumnRef.all(arguments);
        Condition condition = new ConditionConverter(arguments, columns).convert(expression);
        boolean hasFloats =
                arguments.getChildren().stream().anyMatch(type -> type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC));
        return (condition.exact() && !hasFloats)
                ? Optional.of(new ConditionFunction(columns, isNullable, condition))
                : Optional.empty();
    }

    public @Nullable Boolean eval(@Nullable Object... values) {
        @Nullable SortableValue[] keys = new SortableValue[values.length];
        for (int i = 0; i < values.length; i++) {
            Object value = values[i];
            keys[i] = value == null ? null : ValueCollector.toSortableValue(arguments.get(i), value);
        }
        return passes(whenTrue, keys) ? Boolean.TRUE : passes(whenFalse, keys) ? Boolean.FALSE : null;
    }

    private static boolean passes(Filter filter, @Nullable SortableValue[] keys) {
        if (filter instanceof Filter.In in) {
            return in.matches(keys[in.column().path().get(0)]);
        }
        boolean isAnd = filter instanceof Filter.And;
        for (Filter part : filter.parts()) {
            if (passes(part, keys) != isAnd) {
                return !isAnd;
            }
        }
        return isAnd;
    }

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        List<DataType> internal = arguments.stream()
                .map(argument ->
                        DataTypeUtils.toInternalDataType(argument.type().copy(true)))
                .toList();
        return TypeInference.newBuilder()
                .inputTypeStrategy(InputTypeStrategies.explicitSequence(internal.toArray(DataType[]::new)))
                .outputTypeStrategy(TypeStrategies.explicit(
                        isNullable ? DataTypes.BOOLEAN() : DataTypes.BOOLEAN().notNull()))
                .build();
    }
}
