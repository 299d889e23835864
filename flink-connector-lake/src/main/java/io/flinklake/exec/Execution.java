package io.flinklake.exec;

import io.flinklake.expr.Evaluator;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.spill.ManagedPages;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CancellationException;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;

/** What the operators of one reader share. Closing it frees all that they hold. */
public final class Execution implements AutoCloseable {
    private final RuntimeContext task;
    private final ManagedPages pages;
    private final ScanCounts counts;
    private final Evaluator evaluator;
    private final Deque<AutoCloseable> resources = new ArrayDeque<>();
    private volatile boolean closed;

    public Execution(RuntimeContext task, ManagedPages pages, ScanCounts counts) {
        this.task = task;
        this.pages = pages;
        this.counts = counts;
        this.evaluator = own(newEvaluator());
    }

    /** An execution for one run of a join's other side, which is closed before this one. */
    public Execution child() {
        return new Execution(task, pages, counts);
    }

    public ScanCounts counts() {
        return counts;
    }

    /** An evaluator for another thread. The caller closes it. */
    public Evaluator newEvaluator() {
        return new Evaluator(task.getUserCodeClassLoader(), task);
    }

    /** Closes a resource together with this execution, in reverse order. */
    public <T extends AutoCloseable> T own(T resource) {
        resources.push(resource);
        return resource;
    }

    /** Ends a long computation whose task is being cancelled. */
    public void checkNotCancelled() {
        if (closed || Thread.currentThread().isInterrupted()) {
            throw new CancellationException("The scan was cancelled");
        }
    }

    @Override
    public void close() {
        closed = true;
        try {
            IOUtils.closeAll(resources);
        } catch (Exception e) {
            ExceptionUtils.rethrow(e);
        } finally {
            resources.clear();
        }
    }

    Evaluator evaluator() {
        return evaluator;
    }

    ManagedPages pages() {
        return pages;
    }

    HeapShare newHeapShare() {
        return own(new HeapShare());
    }
}
