package io.flinklake.expr;

import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.jspecify.annotations.Nullable;

/** CASE. Each condition and each result is evaluated only for the rows that reach it. */
final class CaseKernel implements Kernel {
    private final Expr.Call call;
    private final List<Kernel> operands;

    /** One entry for each branch, if all results are literals. It is then the dictionary of every result. */
    private final @Nullable LeafVector literals;

    CaseKernel(Expr.Call call, List<Kernel> operands) {
        this.call = call;
        this.operands = operands;
        List<LeafVector> constants = new ArrayList<>();
        for (int branch = 0; branch < branches(); branch++) {
            if (call.operands().get(resultOf(branch)) instanceof Expr.Literal) {
                constants.add(operands.get(resultOf(branch)).leaf(RowBatch.of(List.of(), 1)));
            }
        }
        this.literals = constants.size() == branches() ? concatenate(constants) : null;
    }

    @Override
    public Vector apply(RowBatch rows) {
        List<LeafVector> results = new ArrayList<>();
        // For each row, the position of its value among all branches' results.
        int[] positions = new int[rows.size()];
        int taken = 0;
        int[] open = RowBatch.sequence(0, rows.size());
        for (int branch = 0; branch < branches() && open.length > 0; branch++) {
            int[] chosen = open;
            if (branch < branches() - 1) {
                LongVector truths = Logic.isTrue(operands.get(2 * branch).longs(rows.keep(open, open.length)));
                chosen = where(open, truths, 1);
                open = where(open, truths, 0);
            }
            boolean isLiteral = call.operands().get(resultOf(branch)) instanceof Expr.Literal;
            int step = isLiteral ? 0 : 1;
            for (int i = 0; i < chosen.length; i++) {
                positions[chosen[i]] = taken + step * i;
            }
            if (literals == null && (isLiteral || chosen.length > 0)) {
                results.add(operands.get(resultOf(branch))
                        .leaf(isLiteral ? RowBatch.of(List.of(), 1) : rows.keep(chosen, chosen.length)));
            }
            taken += isLiteral ? 1 : chosen.length;
        }
        if (literals instanceof BytesVector strings) {
            return strings.lookUp(positions, positions.length);
        }
        return (literals == null ? concatenate(results) : literals).take(positions, positions.length);
    }

    private static int[] where(int[] rows, LongVector truths, int wanted) {
        long[] values = truths.values();
        int[] found = new int[rows.length];
        int count = 0;
        for (int i = 0; i < rows.length; i++) {
            found[count] = rows[i];
            count += (int) values[i] ^ wanted ^ 1;
        }
        return Arrays.copyOf(found, count);
    }

    private int branches() {
        return (operands.size() + 1) / 2;
    }

    private int resultOf(int branch) {
        return Math.min(2 * branch + 1, operands.size() - 1);
    }

    private LeafVector concatenate(List<LeafVector> parts) {
        List<LeafVector> narrowed = call.type().is(LogicalTypeRoot.DECIMAL)
                ? parts.stream().map(Decimals::narrow).toList()
                : parts;
        boolean areLongs = !narrowed.isEmpty() && narrowed.stream().allMatch(LongVector.class::isInstance);
        int size = parts.stream().mapToInt(LeafVector::size).sum();
        LeafVector all = areLongs ? new LongVector(size) : LeafVector.empty(call.type(), size);
        narrowed.forEach(part -> all.appendCopy(areLongs ? part : Decimals.sortable(part, call.type())));
        return all;
    }
}
