package io.flinklake.exec;

import io.flinklake.expr.Expr;
import io.flinklake.expr.Kernel;
import io.flinklake.expr.RowFilter;
import io.flinklake.hash.Hashes;
import io.flinklake.hash.KeyTable;
import io.flinklake.spill.BlockStore;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.VectorCodec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs an {@link Aggregate}. When its hash table is full, it moves the groups off the heap, divided into partitions by
 * their keys' hash. At the end it merges one partition at a time, so each group is still emitted once.
 */
final class Aggregator implements Operator {
    /** A larger table gains little, as it is far beyond the processor's caches. */
    private static final long MOST_BYTES = 96 << 20;

    private static final int PARTITION_BITS = 5;
    private static final int SPILLED_AT_ONCE = RowBatch.USUAL_SIZE << PARTITION_BITS;

    private final Aggregate aggregate;
    private final Demand output;
    private final Execution execution;
    private final int depth;
    private final Function<RowBatch, List<LeafVector>> keys;
    private final List<Kernel> arguments = new ArrayList<>();
    private final List<@Nullable RowFilter> filters = new ArrayList<>();
    private final HeapShare heap;
    private final BlockStore store;
    private final List<List<BlockStore.Block>> partitions = new ArrayList<>();
    private KeyTable groups;
    private List<Accumulator> accumulators;

    /** @param depth how often these rows have been partitioned before */
    Aggregator(Aggregate aggregate, Demand output, Execution execution, int depth) {
        this.aggregate = aggregate;
        this.output = output;
        this.execution = execution;
        this.depth = depth;
        this.keys = execution.evaluator().keys(aggregate.keys());
        for (Aggregate.Call call : aggregate.calls()) {
            arguments.add(execution.evaluator().kernel(call.argument()));
            filters.add(call.filter() == null ? null : execution.evaluator().filter(call.filter()));
        }
        this.heap = execution.newHeapShare();
        this.store = execution.own(new BlockStore(execution.pages()));
        clear();
    }

    @Override
    public void push(RowBatch rows) {
        int[] numbers = groups.add(keys.apply(rows), rows.size());
        long bytes = groups.heapSize();
        for (int i = 0; i < accumulators.size(); i++) {
            RowFilter filter = filters.get(i);
            Accumulator accumulator = accumulators.get(i);
            if (filter == null) {
                accumulator.add(arguments.get(i).leaf(rows), numbers, groups.size());
            } else {
                int[] passing = filter.passing(rows);
                LeafVector values = arguments.get(i).leaf(rows).take(passing, passing.length);
                Arrays.setAll(passing, row -> numbers[passing[row]]);
                accumulator.add(values, passing, groups.size());
            }
            bytes += accumulator.heapSize();
        }
        // Partitioning cannot make a single group smaller.
        if ((!heap.allows(bytes) || bytes > MOST_BYTES) && groups.size() > 1) {
            spill();
        }
    }

    @Override
    public void finish() {
        emit();
        output.operator().finish();
    }

    private void emit() {
        if (partitions.isEmpty()) {
            int count = aggregate.keys().isEmpty() ? 1 : groups.size();
            for (int from = 0; from < count; from += RowBatch.USUAL_SIZE) {
                execution.checkNotCancelled();
                int[] numbers = RowBatch.sequence(from, Math.min(RowBatch.USUAL_SIZE, count - from));
                output.push(RowBatch.of(withResults(groups.keys(numbers), numbers, count), numbers.length));
            }
            clear();
            return;
        }
        spill();
        try (store) {
            for (List<BlockStore.Block> partition : partitions) {
                Aggregator merger = new Aggregator(aggregate.merging(), output, execution, depth + 1);
                for (BlockStore.Block block : partition) {
                    execution.checkNotCancelled();
                    merger.push(VectorCodec.read(store.read(block)));
                }
                merger.emit();
            }
        } catch (IOException e) {
            throw cannotSpill(e);
        }
    }

    private void spill() {
        while (partitions.size() < 1 << PARTITION_BITS) {
            partitions.add(new ArrayList<>());
        }
        for (int from = 0; from < groups.size(); from += SPILLED_AT_ONCE) {
            int[] numbers = RowBatch.sequence(from, Math.min(SPILLED_AT_ONCE, groups.size() - from));
            List<LeafVector> keyColumns = groups.keys(numbers);
            List<LeafVector> columns = withResults(keyColumns, numbers, groups.size());
            long[] hashes = Hashes.ofRows(keyColumns, numbers.length, depth);
            int[] sizes = new int[partitions.size()];
            for (long hash : hashes) {
                sizes[partitionOf(hash)]++;
            }
            int[][] members = Arrays.stream(sizes).mapToObj(int[]::new).toArray(int[][]::new);
            Arrays.fill(sizes, 0);
            for (int i = 0; i < hashes.length; i++) {
                members[partitionOf(hashes[i])][sizes[partitionOf(hashes[i])]++] = i;
            }
            for (int partition = 0; partition < members.length; partition++) {
                write(columns, members[partition], partitions.get(partition));
            }
        }
        clear();
    }

    private void write(List<LeafVector> columns, int[] rows, List<BlockStore.Block> partition) {
        try {
            if (rows.length > 0) {
                partition.add(store.add(VectorCodec.write(
                        columns.stream()
                                .map(column -> column.take(rows, rows.length))
                                .toList(),
                        rows.length)));
            }
        } catch (IOException e) {
            throw cannotSpill(e);
        }
    }

    private List<LeafVector> withResults(List<LeafVector> keyColumns, int[] numbers, int groupCount) {
        return Stream.concat(
                        keyColumns.stream(),
                        accumulators.stream().map(accumulator -> accumulator.results(numbers, groupCount)))
                .toList();
    }

    private void clear() {
        groups = new KeyTable(Expr.types(aggregate.keys()));
        accumulators = aggregate.calls().stream().map(Accumulator::of).toList();
        heap.close();
    }

    private static int partitionOf(long hash) {
        return (int) (hash >>> (Long.SIZE - PARTITION_BITS));
    }

    private static UncheckedIOException cannotSpill(IOException cause) {
        return new UncheckedIOException(
                "Cannot keep the groups of an aggregate on the disk. Check the free space in 'io.tmp.dirs'", cause);
    }
}
