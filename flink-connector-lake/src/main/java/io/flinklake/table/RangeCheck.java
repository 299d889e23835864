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

/** Passes on a value that an UPDATE or MERGE computes for a column, or fails the statement if it does not fit a type. */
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

    /** Takes the value, and whether it should be there, since Flink's decimal arithmetic overflows to NULL. */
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

    /** A constant that does not fit is an error only if some row gets it. */
    @Override
    public boolean supportsConstantFolding() {
        return false;
    }
}
