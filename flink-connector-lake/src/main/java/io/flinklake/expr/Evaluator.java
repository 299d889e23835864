package io.flinklake.expr;

import static java.util.Objects.requireNonNull;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.jspecify.annotations.Nullable;

/**
 * Compiles expressions into kernels for one thread. Equal subexpressions share a kernel, which computes its value once
 * for the same rows. Closing the evaluator closes the user-defined functions that it has opened.
 */
public final class Evaluator implements AutoCloseable {
    private final ClassLoader loader;
    private final @Nullable RuntimeContext task;
    private final Map<Expr, Kernel> kernels = new HashMap<>();
    private final List<GeneratedKernel> opened = new ArrayList<>();

    /** @param task what user-defined functions are told of their task; null during planning */
    public Evaluator(ClassLoader loader, @Nullable RuntimeContext task) {
        this.loader = loader;
        this.task = task;
    }

    public Kernel kernel(Expr expression) {
        Kernel kernel = kernels.get(expression);
        if (kernel == null) {
            kernel = expression instanceof Expr.Input input
                    ? rows -> rows.column(input.index())
                    : new Remembering(compile(expression));
            kernels.put(expression, kernel);
        }
        return kernel;
    }

    public RowFilter filter(Expr condition) {
        return new RowFilter(condition.conjuncts().stream().map(this::kernel).toList());
    }

    /** A kernel that always gives its type's sortable form, so that its results can be stored and compared. */
    public Kernel sortable(Expr expression) {
        Kernel kernel = kernel(expression);
        return rows -> Decimals.sortable(kernel.leaf(rows), expression.type());
    }

    /** Computes expressions in their {@link #sortable} form. */
    public Function<RowBatch, List<LeafVector>> keys(List<Expr> expressions) {
        List<Kernel> keys = expressions.stream().map(this::sortable).toList();
        return rows -> keys.stream().map(key -> key.leaf(rows)).toList();
    }

    @Override
    public void close() {
        opened.forEach(GeneratedKernel::close);
        opened.clear();
    }

    private Kernel compile(Expr expression) {
        if (expression instanceof Expr.Literal literal) {
            return constant(literal);
        } else if (expression instanceof Expr.InSet set) {
            return Comparisons.inSet(kernel(set.operand()), set);
        } else if (expression instanceof Expr.Generated generated) {
            GeneratedKernel function = new GeneratedKernel(generated, loader, task);
            opened.add(function);
            List<Expr> operands = generated.operands();
            List<Kernel> arguments = operands.stream().map(this::kernel).toList();
            Kernel call = ResultCache.suits(operands)
                    ? new ResultCache(function, Expr.types(operands), generated.type())
                    : function;
            return rows -> call.apply(new RowBatch(
                    rows.size(), arguments.size(), i -> arguments.get(i).apply(rows)));
        }
        return call((Expr.Call) expression);
    }

    private Kernel call(Expr.Call call) {
        List<Kernel> operands = call.operands().stream().map(this::kernel).toList();
        Kernel first = operands.get(0);
        Kernel last = operands.get(operands.size() - 1);
        return switch (call.op()) {
            case PLUS, MINUS, TIMES, DIVIDE, MOD, AVERAGE ->
                rows -> Arithmetic.compute(call, first.leaf(rows), last.leaf(rows));
            case CAST ->
                rows -> NumericCasts.cast(
                        first.leaf(rows), call.operands().get(0).type(), call.type());
            case EQUAL, NOT_EQUAL, LESS, AT_MOST ->
                rows -> Comparisons.compare(call, first.leaf(rows), last.leaf(rows));
            case DOUBLE_ORDER -> first;
            case AND, OR -> rows -> Logic.junction(call.op() == Op.OR, operands, rows);
            case NOT -> rows -> Logic.not(first.longs(rows));
            case IS_NULL -> rows -> Logic.isNull(first.apply(rows));
            case IS_TRUE -> rows -> Logic.isTrue(first.longs(rows));
            case CASE -> new CaseKernel(call, operands);
            case LIKE -> Strings.like(first, literal(call).asBytes());
            case CHAR_LENGTH -> rows -> Strings.charLengths((BytesVector) first.apply(rows));
            case COARSEN ->
                SortableValues.areBytes(call.type())
                        ? first
                        : rows -> Arithmetic.coarsen(
                                first.longs(rows), call.type(), literal(call).asLong());
        };
    }

    private static SortableValue literal(Expr.Call call) {
        return requireNonNull(((Expr.Literal) call.operands().get(1)).value());
    }

    private static Kernel constant(Expr.Literal literal) {
        if (!(literal.value() instanceof SortableValue.OfLong number)) {
            LeafVector single = LeafVector.constant(literal.type(), literal.value(), 1);
            return rows -> single instanceof BytesVector bytes
                    ? bytes.lookUp(new int[rows.size()], rows.size())
                    : single.take(new int[rows.size()], rows.size());
        }
        return new Kernel() {
            private long[] values = {};

            @Override
            public Vector apply(RowBatch rows) {
                if (values.length < rows.size()) {
                    values = new long[rows.size()];
                    Arrays.fill(values, number.value());
                }
                return new LongVector(values, rows.size(), null);
            }
        };
    }

    private static final class Remembering implements Kernel {
        private final Kernel kernel;
        private @Nullable RowBatch lastRows;
        private @Nullable Vector lastResult;

        Remembering(Kernel kernel) {
            this.kernel = kernel;
        }

        @Override
        public Vector apply(RowBatch rows) {
            if (lastResult == null || !rows.equals(lastRows)) {
                lastResult = kernel.apply(rows);
                lastRows = rows;
            }
            return lastResult;
        }
    }
}
