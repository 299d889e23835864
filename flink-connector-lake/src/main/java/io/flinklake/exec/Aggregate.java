package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Groups rows, and emits each group once: its keys, and then the result of each call. Without keys there is always one
 * group, even of no rows.
 */
public record Aggregate(List<Expr> keys, List<Call> calls) implements Stage {
    public enum Function {
        COUNT,
        SUM,
        /** A sum that is 0 where there is no value. */
        SUM0,

        /** Merges the results of COUNT or SUM0, of which NULL is one that has overflowed. */
        SUM_OF_SUMS,
        MIN,
        MAX
    }

    /** A function of the argument's values that are not NULL, in the rows for which the filter is TRUE. */
    public record Call(
            Function function, Expr argument, @Nullable Expr filter, LogicalType type) implements Serializable {
        public static Call countRows(@Nullable Expr filter) {
            return new Call(Function.COUNT, Expr.Literal.of(1, new IntType(false)), filter, new BigIntType(false));
        }

        @Override
        public String toString() {
            return function + "(" + argument + ")" + (filter == null ? "" : " FILTER " + filter);
        }
    }

    /** The types of the emitted columns. */
    public List<LogicalType> types() {
        return Stream.concat(keys.stream().map(Expr::type), calls.stream().map(Call::type))
                .toList();
    }

    @Override
    public Demand open(Demand output, Execution execution) {
        List<KeyFilter> filters = output.keys().stream()
                .filter(filter ->
                        filter.mayChangeRows() && filter.key().inputs().length() <= keys.size())
                .toList();
        List<Expr> values =
                Stream.concat(keys.stream(), calls.stream().map(Call::argument)).toList();
        return new Demand(
                BatchSplitter.before(new Aggregator(this, output, execution, 0), values, execution),
                Expr.inputs(expressions()),
                KeyFilter.over(filters, keys));
    }

    @Override
    public List<Expr> expressions() {
        return Stream.concat(
                        keys.stream(),
                        calls.stream()
                                .flatMap(call ->
                                        Stream.concat(Stream.of(call.argument()), Stream.ofNullable(call.filter()))))
                .toList();
    }

    /** The single row of an aggregate without keys, whose calls take plain columns and have no filter. */
    public static List<Vector> ofAll(List<Call> calls, Iterator<RowBatch> batches) {
        List<Accumulator> accumulators = calls.stream().map(Accumulator::of).toList();
        batches.forEachRemaining(rows -> {
            for (int i = 0; i < calls.size(); i++) {
                Expr argument = calls.get(i).argument();
                accumulators
                        .get(i)
                        .add(
                                argument instanceof Expr.Input input
                                        ? (LeafVector) rows.column(input.index())
                                        : new LongVector(new long[rows.size()], rows.size(), null),
                                new int[rows.size()],
                                1);
            }
        });
        return accumulators.stream()
                .<Vector>map(accumulator -> accumulator.results(new int[1], 1))
                .toList();
    }

    /** The aggregate that merges rows which this one has emitted for the same group. */
    Aggregate merging() {
        List<LogicalType> types = types();
        List<Expr> columns = IntStream.range(0, types.size())
                .<Expr>mapToObj(i -> new Expr.Input(i, "$" + i, types.get(i)))
                .toList();
        List<Call> merges = new ArrayList<>();
        for (Call call : calls) {
            merges.add(new Call(
                    call.function() == Function.COUNT || call.function() == Function.SUM0
                            ? Function.SUM_OF_SUMS
                            : call.function(),
                    columns.get(keys.size() + merges.size()),
                    null,
                    call.type()));
        }
        return new Aggregate(columns.subList(0, keys.size()), merges);
    }

    @Override
    public String toString() {
        return "aggregate(groupBy=" + keys + ", calls=" + calls + ")";
    }
}
