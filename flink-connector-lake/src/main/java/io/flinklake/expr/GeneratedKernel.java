package io.flinklake.expr;

import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import io.flinklake.vector.VectorRow;
import org.apache.flink.api.common.functions.DefaultOpenContext;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.api.common.functions.util.FunctionUtils;
import org.apache.flink.table.api.TableRuntimeException;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.InstantiationUtil;
import org.jspecify.annotations.Nullable;

/** Runs Flink's generated code for each row of its arguments. */
final class GeneratedKernel implements Kernel {
    private final MapFunction<RowData, Object> function;
    private final LogicalType type;

    GeneratedKernel(Expr.Generated expression, ClassLoader loader, @Nullable RuntimeContext task) {
        this.type = expression.type();
        try {
            // The copy gives this kernel its own instances of user-defined functions.
            this.function = InstantiationUtil.clone(expression.code(), loader).newInstance(loader);
            FunctionUtils.setFunctionRuntimeContext(function, task);
            FunctionUtils.openFunction(function, DefaultOpenContext.INSTANCE);
        } catch (Exception e) {
            throw new TableRuntimeException("Cannot open the function " + expression, e);
        }
    }

    @Override
    public Vector apply(RowBatch arguments) {
        LeafVector results = LeafVector.empty(type, arguments.size());
        if (results instanceof BytesVector strings && arguments.size() > 1) {
            strings.limitTo(Kernel.MOST_BYTES);
        }
        VectorRow row = new VectorRow(arguments.columns());
        try {
            for (int i = 0; i < arguments.size(); i++) {
                results.append(InternalValues.toSortableValue(function.map(row.at(i)), type));
            }
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
        return results;
    }

    void close() {
        try {
            FunctionUtils.closeFunction(function);
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        }
    }
}
