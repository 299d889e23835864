package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.hash.KeyTable;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Function;

/**
 * Runs a {@link TopN}. A row is copied into a buffer if it beats the worst of its group's best rows so far, which is at
 * the root of that group's heap. Rows that have been beaten are cleared out now and then.
 */
final class TopNHeaps implements Operator {
    private static final int HEAP_BYTES = 32;

    private final TopN top;
    private final TopN.SortKey[] order;
    private final Demand output;
    private final Function<RowBatch, List<LeafVector>> groupKeys;
    private final Function<RowBatch, List<LeafVector>> sortKeys;
    private final HeapShare memory;
    private KeyTable groups;
    private RowBuffer rows;

    /** The sort keys and the group of each buffered row. Those of the current batch are not yet in {@link #rows}. */
    private List<LeafVector> heldKeys;

    private LongVector heldGroups;
    private int[][] heaps = {};
    private int[] sizes = {};
    private int sizeAfterSweep;

    TopNHeaps(TopN top, Demand output, Execution execution) {
        this.top = top;
        this.order = top.orderBy().toArray(TopN.SortKey[]::new);
        this.output = output;
        this.groupKeys = execution.evaluator().keys(top.groupBy());
        this.sortKeys = execution
                .evaluator()
                .keys(top.orderBy().stream().map(TopN.SortKey::value).toList());
        this.memory = execution.newHeapShare();
        this.groups = new KeyTable(Expr.types(top.groupBy()));
        clearBuffer();
    }

    @Override
    public void push(RowBatch batch) {
        int[] numbers = groups.add(groupKeys.apply(batch), batch.size());
        if (groups.size() > sizes.length) {
            sizes = Arrays.copyOf(sizes, 2 * groups.size());
            heaps = Arrays.copyOf(heaps, sizes.length);
        }
        List<LeafVector> keys = sortKeys.apply(batch);
        int[] held = new int[numbers.length];

        int heldCount = 0;

        // Go backwards if the last row beats the first. Otherwise sorted input would copy every row.
        int last = numbers.length - 1;
        boolean backwards = compare(keys, last, keys, 0) < 0;
        LeafVector leading = keys.get(0);
        for (int step = 0; step <= last; step++) {
            int i = backwards ? last - step : step;
            int group = numbers[i];
            boolean isFull = sizes[group] == top.count();
            if (isFull && order[0].compare(leading, i, heldKeys.get(0), heaps[group][0]) > 0) {
                continue;
            }

            int verdict = isFull ? compare(keys, i, heldKeys, heaps[group][0]) : -1;
            if (verdict < 0 || (verdict == 0 && top.keepsTies())) {
                hold(keys, i, group, verdict < 0);
                held[heldCount++] = i;
            }
        }

        if (heldCount > 0) {
            rows.append(batch.take(held, heldCount));
        }
        if (!memory.allows(heapSize())) {
            emit();
        } else if (rows.size() > 2 * sizeAfterSweep + RowBatch.USUAL_SIZE) {
            sweep();
        }
    }

    @Override
    public void finish() {
        emit();
        output.operator().finish();
    }

    private void hold(List<LeafVector> keys, int i, int group, boolean entersHeap) {
        int row = heldGroups.extend(1);
        heldGroups.values()[row] = group;
        for (int key = 0; key < order.length; key++) {
            heldKeys.get(key).append(keys.get(key).sortableValue(i));
        }
        if (entersHeap && sizes[group] == top.count()) {
            siftDown(heaps[group], sizes[group], row);
        } else if (entersHeap) {
            if (sizes[group] == 0 || sizes[group] == heaps[group].length) {
                int length = (int) Math.min(top.count(), 2L * sizes[group] + 4);
                heaps[group] = sizes[group] == 0 ? new int[length] : Arrays.copyOf(heaps[group], length);
            }
            siftUp(heaps[group], sizes[group]++, row);
        }
    }

    private void siftUp(int[] heap, int end, int row) {
        int at = end;
        for (; at > 0 && compare(heldKeys, heap[(at - 1) / 2], heldKeys, row) < 0; at = (at - 1) / 2) {
            heap[at] = heap[(at - 1) / 2];
        }
        heap[at] = row;
    }

    /** Puts a row in place of the root. */
    private void siftDown(int[] heap, int size, int row) {
        int at = 0;
        for (int child = 1; child < size; child = 2 * at + 1) {
            int worse = child + 1 < size && compare(heldKeys, heap[child + 1], heldKeys, heap[child]) > 0
                    ? child + 1
                    : child;
            if (compare(heldKeys, heap[worse], heldKeys, row) <= 0) {
                break;
            }
            heap[at] = heap[worse];
            at = worse;
        }
        heap[at] = row;
    }

    /** The buffered rows that are in a heap, or tie with its root. */
    private int[] survivors() {
        BitSet kept = new BitSet();
        for (int group = 0; group < groups.size(); group++) {
            for (int at = 0; at < sizes[group]; at++) {
                kept.set(heaps[group][at]);
            }
        }
        for (int row = 0; top.keepsTies() && row < rows.size(); row++) {
            if (compare(heldKeys, row, heldKeys, heaps[heldGroups.getInt(row)][0]) <= 0) {
                kept.set(row);
            }
        }
        return kept.stream().toArray();
    }

    private void sweep() {
        int[] kept = survivors();
        int[] moved = new int[rows.size()];
        for (int i = 0; i < kept.length; i++) {
            moved[kept[i]] = i;
        }
        for (int group = 0; group < groups.size(); group++) {
            for (int at = 0; at < sizes[group]; at++) {
                heaps[group][at] = moved[heaps[group][at]];
            }
        }
        RowBatch keptRows = rows.take(kept, kept.length);
        List<LeafVector> oldKeys = heldKeys;
        LongVector keptGroups = heldGroups.take(kept, kept.length);
        clearBuffer();
        rows.append(keptRows);
        heldGroups = keptGroups;
        for (int key = 0; key < order.length; key++) {
            heldKeys.get(key).appendCopy(oldKeys.get(key).take(kept, kept.length));
        }
        sizeAfterSweep = kept.length;
    }

    /** Passes the best rows on, and starts afresh. */
    private void emit() {
        int[] kept = survivors();
        for (int from = 0; from < kept.length; from += RowBatch.USUAL_SIZE) {
            int[] some = Arrays.copyOfRange(kept, from, Math.min(kept.length, from + RowBatch.USUAL_SIZE));
            output.push(rows.take(some, some.length));
        }
        groups = new KeyTable(Expr.types(top.groupBy()));
        heaps = new int[0][];
        sizes = new int[0];
        clearBuffer();
        memory.close();
    }

    private void clearBuffer() {
        rows = new RowBuffer(top.types(), output.columns());
        heldKeys = top.orderBy().stream()
                .map(key -> LeafVector.empty(key.value().type(), 16))
                .toList();
        heldGroups = new LongVector(16);
        sizeAfterSweep = 0;
    }

    private long heapSize() {
        return groups.heapSize()
                + rows.heapSize()
                + 2 * heldGroups.heapSize()
                + (long) HEAP_BYTES * sizes.length
                + heldKeys.stream().mapToLong(LeafVector::heapSize).sum();
    }

    private int compare(List<LeafVector> left, int i, List<LeafVector> right, int j) {
        int verdict = 0;
        for (int key = 0; verdict == 0 && key < order.length; key++) {
            verdict = order[key].compare(left.get(key), i, right.get(key), j);
        }
        return verdict;
    }
}
