package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.vector.RowBatch;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What the later stages need of an earlier one. It travels against the rows, down to the scan.
 *
 * @param operator where the rows go
 * @param columns the columns that will be read; the others need not exist
 * @param keys rows that fail one of these may be left out
 * @param top rows that are not among these may be left out
 */
public record Demand(
        Operator operator,
        BitSet columns,
        List<KeyFilter> keys,
        @Nullable TopRows top) {
    public Demand(Operator operator, BitSet columns, List<KeyFilter> keys) {
        this(operator, columns, keys, null);
    }

    /** The demand for every row and column. */
    public static Demand all(Operator operator, int width) {
        BitSet columns = new BitSet();
        columns.set(0, width);
        return new Demand(operator, columns, List.of());
    }

    /** The demand on the input of some stages, which are opened from the last to the first. */
    public Demand through(List<Stage> stages, Execution execution) {
        Demand demand = this;
        for (int i = stages.size() - 1; i >= 0; i--) {
            Stage stage = stages.get(i);
            demand = stage.open(stage.canFail() ? demand.withKeysPastFailure() : demand, execution);
        }
        return demand;
    }

    /** This demand's columns, and those that the expressions read. */
    BitSet columnsAnd(List<Expr> expressions) {
        BitSet all = Expr.inputs(expressions);
        all.or(columns);
        return all;
    }

    /** An operator that does something with each batch, and holds nothing back from this demand's operator. */
    Operator after(Consumer<RowBatch> step) {
        return new Operator() {
            @Override
            public void push(RowBatch rows) {
                step.accept(rows);
            }

            @Override
            public void finish() {
                operator.finish();
            }
        };
    }

    /** Pushes rows, unless there are none. */
    void push(RowBatch rows) {
        if (rows.size() > 0) {
            operator.push(rows);
        }
    }

    private Demand withKeysPastFailure() {
        return new Demand(
                operator, columns, keys.stream().map(KeyFilter::pastFailure).toList(), top);
    }
}
