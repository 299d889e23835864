package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.expr.RowFilter;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Join} in one of two ways. Usually it hashes the right side before the first left row arrives. If the
 * left side is the smaller one, or the right side turns out not to fit in memory, it hashes as many left rows as fit,
 * and scans the right side once for each such block. Either way, the hashed keys filter the other side's scan.
 */
final class Joiner implements Operator {
    private final Join join;
    private final Join.Kind kind;
    private final Demand output;
    private final Execution execution;
    private final HeapShare heap;
    private final Function<RowBatch, List<LeafVector>> leftKeys;
    private final Function<RowBatch, List<LeafVector>> rightKeys;
    private final @Nullable RowFilter condition;
    private final BitSet leftColumns;
    private final BitSet rightColumns;
    private final List<KeyFilter> rightFilters = new ArrayList<>();
    private boolean holdsLeft;
    private JoinTable table;

    /** Ends the scan of a right side that does not fit. */
    private static final class TooLarge extends RuntimeException {
        private static final long serialVersionUID = 1L;

        TooLarge() {
            super(null, null, true, false);
        }
    }

    Joiner(Join join, Demand output, Execution execution) {
        this.join = join;
        this.kind = join.kind();
        this.output = output;
        this.execution = execution;
        this.heap = execution.newHeapShare();
        this.leftKeys = execution.evaluator().keys(join.leftKeys());
        this.rightKeys = execution.evaluator().keys(join.rightKeys());
        this.condition = join.condition() == null ? null : execution.evaluator().filter(join.condition());
        BitSet read = output.columnsAnd(Stream.ofNullable(join.condition()).toList());
        int width = join.leftTypes().size();
        this.leftColumns = read.get(0, width);
        this.rightColumns = read.get(width, width + join.right().types().size());
        this.holdsLeft = join.holdsLeft();
        this.table = emptyTable();
    }

    /** Hashes the right side, unless the left one is to be held, and returns the demand on the left side. */
    Demand open() {
        List<KeyFilter> leftFilters = new ArrayList<>();
        output.keys().forEach(filter -> assign(filter, leftFilters));
        try {
            if (!holdsLeft) {
                scanRight(rightFilters, rows -> {
                    table.add(rows, rightKeys.apply(rows));
                    if (!heap.allows(table.heapSize())) {
                        throw new TooLarge();
                    }
                });
                leftFilters.addAll(kind.needsMatch() ? table.filters(join.leftKeys()) : List.of());
            }
        } catch (TooLarge e) {
            holdsLeft = true;
            dropTable();
        }
        BitSet needed = Expr.inputs(join.leftKeys());
        needed.or(leftColumns);
        return new Demand(
                BatchSplitter.before(
                        this, join.leftKeys(), holdsLeft ? leftColumns : new BitSet(), join.leftTypes(), execution),
                needed,
                leftFilters);
    }

    @Override
    public void push(RowBatch left) {
        if (holdsLeft) {
            table.add(left, leftKeys.apply(left));
            if (!heap.allows(table.heapSize())) {
                joinBlock();
            }
        } else {
            boolean[] matched = new boolean[left.size()];
            match(left, leftKeys.apply(left), matched);
            emitSingles(matched, 0, left.size(), left::keep);
        }
    }

    @Override
    public void finish() {
        if (holdsLeft && table.rows().size() > 0) {
            joinBlock();
        }
        dropTable();
        output.operator().finish();
    }

    /** Hands a later join's filter to the side whose columns it tests, and also across an equal key. */
    private void assign(KeyFilter filter, List<KeyFilter> leftFilters) {
        int width = join.leftTypes().size();
        BitSet inputs = filter.key().inputs();
        if (inputs.length() <= width) {
            leftFilters.add(filter);
            join.keys().stream()
                    .filter(key -> key.left().equals(filter.key()) && (kind.needsMatch() || filter.mayChangeRows()))
                    .forEach(key -> rightFilters.add(filter.on(key.right())));
        } else if (inputs.nextSetBit(0) >= width && kind == Join.Kind.INNER) {
            rightFilters.add(filter.on(filter.key().shift(-width)));
        }
    }

    private void joinBlock() {
        boolean[] matched = new boolean[table.rows().size()];
        if (!kind.emitsPairs()) {
            table.retire(matched);
        }
        List<KeyFilter> filters = new ArrayList<>(rightFilters);
        filters.addAll(table.filters(join.rightKeys()));
        scanRight(filters, right -> match(right, rightKeys.apply(right), matched));
        for (int from = 0; from < matched.length; from += RowBatch.USUAL_SIZE) {
            emitSingles(matched, from, Math.min(matched.length, from + RowBatch.USUAL_SIZE), table.rows()::take);
        }
        dropTable();
    }

    private void scanRight(List<KeyFilter> filters, Operator operator) {
        BitSet needed = Expr.inputs(join.rightKeys());
        needed.or(rightColumns);
        try (Execution run = execution.child()) {
            Operator guarded = BatchSplitter.before(
                    operator,
                    join.rightKeys(),
                    holdsLeft ? new BitSet() : rightColumns,
                    join.right().types(),
                    execution);
            join.right().run(new Demand(guarded, needed, filters), run);
        }
    }

    /**
     * Pairs some rows with those in the table, emits the pairs if the join does, and flags the left rows that match.
     * Each round takes a few matches of every row, so a semi join can drop a row soon after its first.
     */
    private void match(RowBatch probing, List<LeafVector> keys, boolean[] matched) {
        int[] cursors = table.firstMatches(keys, probing.size());
        int[] open = new int[cursors.length];
        int count = 0;
        for (int i = 0; i < cursors.length; i++) {
            open[count] = i;
            count += cursors[i] == JoinTable.END ? 0 : 1;
        }
        boolean stopsAtFirst = !holdsLeft && !kind.emitsPairs();
        for (int share = 1;
                count > 0;
                share = Math.min(4 * share, Math.max(1, RowBatch.USUAL_SIZE / Math.max(1, count)))) {
            execution.checkNotCancelled();
            int[] probes = new int[count * share];
            int[] builds = new int[count * share];
            int pairs = 0;
            for (int i = 0; i < count; i++) {
                int row = open[i];
                for (int taken = 0; taken < share && cursors[row] != JoinTable.END; taken++) {
                    probes[pairs] = row;
                    builds[pairs++] = cursors[row];
                    cursors[row] = table.nextMatch(cursors[row]);
                }
            }
            RowBatch own = share == 1 ? probing.keep(probes, pairs) : probing.take(probes, pairs);
            RowBatch held = table.rows().take(builds, pairs);
            accept(holdsLeft ? held.beside(own) : own.beside(held), holdsLeft ? builds : probes, matched);
            int left = 0;
            for (int i = 0; i < count; i++) {
                open[left] = open[i];
                left += cursors[open[i]] == JoinTable.END || (stopsAtFirst && matched[open[i]]) ? 0 : 1;
            }
            count = left;
        }
    }

    private void accept(RowBatch pairs, int[] leftRows, boolean[] matched) {
        int[] passing = condition == null ? null : condition.passing(pairs);
        int count = passing == null ? pairs.size() : passing.length;
        for (int i = 0; kind != Join.Kind.INNER && i < count; i++) {
            matched[leftRows[passing == null ? i : passing[i]]] = true;
        }
        if (kind.emitsPairs()) {
            output.push(passing == null ? pairs : pairs.keep(passing, count));
        }
    }

    /** Emits the left rows in a range that go on without a partner's columns. */
    private void emitSingles(boolean[] matched, int from, int to, BiFunction<int[], Integer, RowBatch> leftRows) {
        if (kind == Join.Kind.INNER) {
            return;
        }
        int[] chosen = new int[to - from];
        int count = 0;
        for (int row = from; row < to; row++) {
            chosen[count] = row;
            count += matched[row] == (kind == Join.Kind.SEMI) ? 1 : 0;
        }
        RowBatch rows = leftRows.apply(chosen, count);
        List<LogicalType> types = join.right().types();
        output.push(
                kind == Join.Kind.LEFT
                        ? rows.beside(new RowBatch(
                                count, types.size(), i -> LeafVector.constant(types.get(i), null, rows.size())))
                        : rows);
    }

    private void dropTable() {
        table = emptyTable();
        heap.close();
    }

    private JoinTable emptyTable() {
        return holdsLeft
                ? new JoinTable(join, join.leftTypes(), leftColumns, true)
                : new JoinTable(join, join.right().types(), rightColumns, kind.emitsPairs() || condition != null);
    }
}
