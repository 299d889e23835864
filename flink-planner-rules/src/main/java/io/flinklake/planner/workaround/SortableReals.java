package io.flinklake.planner.workaround;

import io.flinklake.value.SortableValues;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.data.ArrayData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.ScalarFunction;
import org.apache.flink.table.functions.SpecializedFunction;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.types.inference.ConstantArgumentCount;
import org.apache.flink.table.types.inference.InputTypeStrategies;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.logical.ArrayType;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.DataTypeUtils;
import org.jspecify.annotations.Nullable;

/** Replaces each FLOAT and DOUBLE in a ROW or an ARRAY by a BIGINT of the same order, with NaN last. Compiled plans store this class's name. */
public final class SortableReals extends ScalarFunction implements SpecializedFunction {
    private static final long serialVersionUID = 1L;

    static LogicalType resultType(LogicalType type) {
        if (type instanceof RowType row) {
            return new RowType(
                    row.isNullable(),
                    row.getFields().stream()
                            .map(field -> new RowType.RowField(field.getName(), resultType(field.getType())))
                            .toList());
        } else if (type instanceof ArrayType array) {
            return new ArrayType(array.isNullable(), resultType(array.getElementType()));
        }
        return type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC) ? new BigIntType(type.isNullable()) : type;
    }

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        return inference();
    }

    @Override
    public UserDefinedFunction specialize(SpecializedContext context) {
        return new ForType(
                context.getCallContext().getArgumentDataTypes().get(0).getLogicalType());
    }

    private static TypeInference inference() {
        return TypeInference.newBuilder()
                .inputTypeStrategy(InputTypeStrategies.wildcardWithCount(ConstantArgumentCount.of(1)))
                .outputTypeStrategy(call -> Optional.of(DataTypeUtils.toInternalDataType(
                        resultType(call.getArgumentDataTypes().get(0).getLogicalType()))))
                .build();
    }

    /** The function for one type of argument. */
    public static final class ForType extends ScalarFunction {
        private static final long serialVersionUID = 1L;
        private final LogicalType type;

        ForType(LogicalType type) {
            this.type = type;
        }

        public @Nullable Object eval(@Nullable Object value) {
            return convert(value, type);
        }

        @Override
        public TypeInference getTypeInference(DataTypeFactory types) {
            return TypeInference.newBuilder()
                    .inputTypeStrategy(InputTypeStrategies.explicitSequence(DataTypeUtils.toInternalDataType(type)))
                    .outputTypeStrategy(inference().getOutputTypeStrategy())
                    .build();
        }
    }

    private static @Nullable Object convert(@Nullable Object value, LogicalType type) {
        if (value instanceof RowData row && type instanceof RowType fields) {
            return GenericRowData.of(IntStream.range(0, row.getArity())
                    .mapToObj(i -> convert(
                            RowData.createFieldGetter(fields.getTypeAt(i), i).getFieldOrNull(row), fields.getTypeAt(i)))
                    .toArray());
        } else if (value instanceof ArrayData array && type instanceof ArrayType elements) {
            ArrayData.ElementGetter getter = ArrayData.createElementGetter(elements.getElementType());
            return new GenericArrayData(IntStream.range(0, array.size())
                    .mapToObj(i -> convert(getter.getElementOrNull(array, i), elements.getElementType()))
                    .toArray());
        } else if (value instanceof Number real && type.is(LogicalTypeFamily.APPROXIMATE_NUMERIC)) {
            // Adding zero turns -0.0 into 0.0.
            return SortableValues.ofDouble(real.doubleValue() + 0d);
        }
        return value;
    }
}
