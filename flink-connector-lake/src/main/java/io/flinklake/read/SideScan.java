package io.flinklake.read;

import io.flinklake.exec.Demand;
import io.flinklake.exec.Execution;
import io.flinklake.exec.Relation;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.vector.RowBatch;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/**
 * The right side of a join in a scan: another scan with its stages. Every reader runs all of it, on the snapshot that
 * the statement was planned on. A second thread decodes while the caller's runs the stages.
 *
 * @param files the files of a folder, as listed once for all readers; null for a table
 */
public record SideScan(
        ScanTarget target, ScanPlan plan, @Nullable List<FileTask> files, String text) implements Relation {
    private static final int QUEUED_BATCHES = 4;

    public static SideScan of(ScanTarget target, ScanPlan plan, String text) {
        return new SideScan(
                target,
                plan,
                target instanceof SnapshotScan ? null : List.copyOf(target.plan(plan.filter(), new ScanCounts())),
                text);
    }

    @Override
    public List<LogicalType> types() {
        return plan.reduction() instanceof Reduction.Stages stages ? stages.types() : plan.producedTypes();
    }

    @Override
    public void run(Demand output, Execution execution) {
        Demand demand = output.through(plan.stages(), execution);
        RowTests tests = execution.own(new RowTests(plan, demand, execution.newEvaluator()));
        BlockingQueue<Optional<ScanBatch>> queue = new ArrayBlockingQueue<>(QUEUED_BATCHES);
        AtomicBoolean abandoned = new AtomicBoolean();
        FutureTask<Void> reading = new FutureTask<>(() -> {
            try {
                read(tests, execution.counts(), queue, abandoned);
            } finally {
                queue.put(Optional.empty());
            }
            return null;
        });
        Thread reader = new Thread(reading, "lake-join-scan");
        reader.setDaemon(true);
        reader.start();
        try {
            for (Optional<ScanBatch> batch = queue.take(); batch.isPresent(); batch = queue.take()) {
                demand.operator()
                        .push(RowBatch.of(batch.get().columns(), batch.get().size()));
            }
            reading.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("The scan was cancelled");
        } catch (ExecutionException e) {
            ExceptionUtils.rethrow(e.getCause());
        } finally {
            // The thread is not interrupted, as that would close file channels which it shares.
            abandoned.set(true);
            tests.cancel();
            queue.clear();
            awaitEnd(reader);
        }
        demand.operator().finish();
    }

    @Override
    public String toString() {
        return text;
    }

    private void read(
            RowTests tests, ScanCounts counts, BlockingQueue<Optional<ScanBatch>> queue, AtomicBoolean abandoned)
            throws InterruptedException {
        Filter keys = tests.runtimeFilter();
        List<FileTask> found = files == null ? target.plan(plan.withFilter(keys).filter(), counts) : files;
        try (SplitScanner scanner = new SplitScanner(target, plan, counts).testing(tests)) {
            for (LakeSplit split : SplitPlanner.splits(target, plan, found, keys, 1, counts)) {
                scanner.start(split, plan.filter());
                for (ScanBatch batch = scanner.next(); batch != null; batch = scanner.next()) {
                    if (abandoned.get()) {
                        return;
                    }
                    queue.put(Optional.of(batch));
                }
            }
        }
    }

    private static void awaitEnd(Thread thread) {
        try {
            thread.join();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
