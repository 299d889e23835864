package io.flinklake.table;

import java.util.Optional;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.TableRuntimeException;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.utils.DataTypeUtils;
import org.jspecify.annotations.Nullable;

/**
 * A scalar function that checks a value which an UPDATE or MERGE computes for a column. It returns the value unchanged,
 * or fails the statement if the value does not fit the wanted type.
 */
public final class RangeCheck extends ScalarFunction {
    private static final long serialVersionUID = 1;

    private final String column;
    private final LogicalType given;
    private final LogicalType wanted;

    public RangeCheck(String column, LogicalType given, LogicalType wanted) {
        this.column = column;
        this.given = given;
        this.wanted = wanted;
    }

    public static String message(String column, String problem) {
        return "Cannot set column '%s': %s. Change the value, or use a wider type. Nothing was changed."
                .formatted(column, problem);
    }

    /**
     * Checks one value. {@code hasOperands} says that the value was computed from non-NULL operands. A NULL then means
     * an overflow, because Flink's decimal arithmetic overflows to NULL.
     */
    public @Nullable Object eval(@Nullable Object value, Boolean hasOperands) {
        Optional<String> problem = value == null && hasOperands
                ? Optional.of(
                        "a computed value does not fit " + wanted.copy(true).asSummaryString())
                : ValueRange.excess(value, given, wanted);
        if (problem.isPresent()) {
            throw new TableRuntimeException(message(column, problem.get()));
        }
        return value;
    }

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        DataType value = DataTypeUtils.toInternalDataType(given);
        return TypeInference.newBuilder()
                .inputTypeStrategy(InputTypeStrategies.explicitSequence(value.nullable(), DataTypes.BOOLEAN()))
                .outputTypeStrategy(TypeStrategies.explicit(value))
                .build();
    }

    /** Disables constant folding: an out-of-range constant is an error only if it is really assigned to a row. */
    @Override
    public boolean supportsConstantFolding() {
        return false;
    }
}
