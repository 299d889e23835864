package io.flinklake.expr;

import io.flinklake.hash.KeyTable;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Calls a function once for each distinct row of arguments. It sees only values that occur in its rows, so it fails no
 * sooner than a call for each row would. It gives up where arguments rarely repeat.
 */
final class ResultCache implements Kernel {
    private static final int MOST_ARGUMENTS = 3;
    private static final long MOST_CACHED_BYTES = 4 << 20;

    /** After this many rows, the cache must have saved a quarter of the calls. */
    private static final int TRIAL_ROWS = 1 << 15;

    private final Kernel function;
    private final List<LogicalType> argumentTypes;
    private final LogicalType type;
    private KeyTable arguments;
    private LeafVector results;
    private long rowsSeen;
    private long calls;

    ResultCache(Kernel function, List<LogicalType> argumentTypes, LogicalType type) {
        this.function = function;
        this.argumentTypes = argumentTypes;
        this.type = type;
        this.arguments = new KeyTable(argumentTypes);
        this.results = LeafVector.empty(type, 16);
    }

    static boolean suits(List<Expr> arguments) {
        return arguments.size() <= MOST_ARGUMENTS
                && Expr.types(arguments).stream().allMatch(SortableValues::isSupported);
    }

    @Override
    public Vector apply(RowBatch rows) {
        if (rowsSeen >= TRIAL_ROWS && 4 * calls > 3 * rowsSeen) {
            return function.apply(rows);
        }
        // There are more arguments than results if the last call did not return.
        if (arguments.heapSize() + results.heapSize() > MOST_CACHED_BYTES || arguments.size() > results.size()) {
            arguments = new KeyTable(argumentTypes);
            results = LeafVector.empty(type, 16);
        }
        List<LeafVector> columns = new ArrayList<>();
        for (int i = 0; i < rows.width(); i++) {
            columns.add(Decimals.sortable((LeafVector) rows.column(i), argumentTypes.get(i)));
        }
        int[] codes = arguments.add(columns, rows.size());
        int[] firsts = new int[arguments.size() - results.size()];
        for (int i = 0, found = 0; found < firsts.length; i++) {
            if (codes[i] == results.size() + found) {
                firsts[found++] = i;
            }
        }
        if (firsts.length > 0) {
            results.appendCopy(function.leaf(rows.keep(firsts, firsts.length)));
        }
        rowsSeen += codes.length;
        calls += firsts.length;
        return results instanceof BytesVector strings
                ? strings.lookUp(codes, codes.length)
                : results.take(codes, codes.length);
    }
}
