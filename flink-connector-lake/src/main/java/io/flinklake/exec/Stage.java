package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.expr.Kernel;
import io.flinklake.expr.RowFilter;
import io.flinklake.vector.RowBatch;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;

/** The description of one step between a scan and Flink. EXPLAIN shows its text. */
public interface Stage extends Serializable {
    /** Opens the operator of this stage, and returns what it needs of its input. */
    Demand open(Demand output, Execution execution);

    /** The expressions that the stage evaluates. */
    List<Expr> expressions();

    default boolean canFail() {
        return expressions().stream().anyMatch(Expr::canFail);
    }

    /** Keeps the rows for which a condition is TRUE. */
    record Where(Expr condition) implements Stage {
        @Override
        public Demand open(Demand output, Execution execution) {
            RowFilter filter = execution.evaluator().filter(condition);
            Operator operator = output.after(rows -> {
                int[] passing = filter.passing(rows);
                output.push(rows.keep(passing, passing.length));
            });
            return new Demand(operator, output.columnsAnd(expressions()), output.keys());
        }

        @Override
        public List<Expr> expressions() {
            return List.of(condition);
        }

        @Override
        public String toString() {
            return "where(" + condition + ")";
        }
    }

    /** Computes new columns in place of the old. With several projections, it emits each row once for each of them. */
    record Project(List<List<Expr>> projections) implements Stage {
        public static Project of(List<Expr> columns) {
            return new Project(List.of(columns));
        }

        @Override
        public Demand open(Demand output, Execution execution) {
            BitSet needed = new BitSet();
            List<List<Kernel>> kernels = new ArrayList<>();
            List<List<Integer>> eager = new ArrayList<>();
            List<Expr> strings = new ArrayList<>();
            for (List<Expr> columns : projections) {
                output.columns().stream()
                        .forEach(column -> needed.or(columns.get(column).inputs()));
                kernels.add(columns.stream().map(execution.evaluator()::kernel).toList());
                List<Integer> made = output.columns().stream()
                        .filter(column -> columns.get(column).makesStrings())
                        .boxed()
                        .toList();
                eager.add(made);
                made.forEach(column -> strings.add(columns.get(column)));
            }
            Operator operator = output.after(rows -> {
                List<RowBatch> batches = kernels.stream()
                        .map(columns -> new RowBatch(
                                rows.size(), columns.size(), i -> columns.get(i).apply(rows)))
                        .toList();
                // Strings are fetched now, while their kernels still hold what the splitter has computed.
                for (int i = 0; i < batches.size(); i++) {
                    eager.get(i).forEach(batches.get(i)::column);
                }
                batches.forEach(output::push);
            });
            return new Demand(
                    BatchSplitter.before(operator, strings, execution),
                    needed,
                    projections.size() > 1 ? List.of() : KeyFilter.over(output.keys(), projections.get(0)));
        }

        @Override
        public List<Expr> expressions() {
            return projections.stream().flatMap(List::stream).toList();
        }

        @Override
        public String toString() {
            return projections.size() == 1
                    ? "select" + Expr.text(projections.get(0))
                    : "expand" + Expr.text(projections);
        }
    }
}
