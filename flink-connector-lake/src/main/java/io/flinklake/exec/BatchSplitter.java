package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.expr.Kernel;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.RowBatch;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/**
 * Halves a batch until its strings are small enough for an operator to compute or copy at once. A batch that takes
 * little memory can stand for gigabytes, through a dictionary, a join or a function.
 */
final class BatchSplitter implements Operator {
    private final List<Kernel> strings;
    private final Operator next;

    private BatchSplitter(List<Kernel> strings, Operator next) {
        this.strings = strings;
        this.next = next;
    }

    /** Guards an operator that needs these values of each row. Their kernels keep the results for it. */
    static Operator before(Operator next, List<Expr> values, Execution execution) {
        List<Kernel> strings = values.stream()
                .filter(value -> value.makesStrings()
                        || value.type().isAnyOf(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING))
                .distinct()
                .map(execution.evaluator()::kernel)
                .toList();
        return strings.isEmpty() ? next : new BatchSplitter(strings, next);
    }

    /** Like the other method, for an operator that also copies some columns of the rows. */
    static Operator before(
            Operator next, List<Expr> values, BitSet copied, List<LogicalType> types, Execution execution) {
        return before(
                next,
                Stream.concat(values.stream(), copied.stream().mapToObj(i -> new Expr.Input(i, "", types.get(i))))
                        .toList(),
                execution);
    }

    @Override
    public void push(RowBatch rows) {
        if (rows.size() == 1 || fits(rows)) {
            next.push(rows);
        } else {
            push(rows.slice(0, rows.size() / 2));
            push(rows.slice(rows.size() / 2, rows.size()));
        }
    }

    @Override
    public void finish() {
        next.finish();
    }

    private boolean fits(RowBatch rows) {
        try {
            long bytes = 0;
            for (Kernel kernel : strings) {
                bytes += kernel.apply(rows) instanceof BytesVector values ? values.totalLength() : 0;
            }
            return bytes <= Kernel.MOST_BYTES;
        } catch (BytesVector.Full e) {
            return false;
        }
    }
}
