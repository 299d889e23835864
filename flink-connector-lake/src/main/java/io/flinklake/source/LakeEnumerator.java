package io.flinklake.source;

import io.flinklake.parquet.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.ScanTarget;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.table.api.TableException;
import org.jspecify.annotations.Nullable;

/** Plans a bounded scan off the coordinator's thread, and hands its splits to the readers that ask. */
final class LakeEnumerator implements SplitEnumerator<LakeSplit, PendingSplits> {
    private static final int MAX_SPLITS_AT_ONCE = 64;

    private final SplitEnumeratorContext<LakeSplit> context;
    private final ScanTarget target;
    private final Filter filter;
    private final Deque<LakeSplit> splits;
    private final Set<Integer> waiting = new LinkedHashSet<>();
    private final ScanCounts counts = new ScanCounts();
    private boolean planned;

    LakeEnumerator(SplitEnumeratorContext<LakeSplit> context, ScanTarget target, Filter filter, PendingSplits state) {
        this.context = context;
        this.target = target;
        this.filter = filter;
        this.splits = new ArrayDeque<>(state.splits());
        this.planned = state.planned();
    }

    @Override
    public void start() {
        ScanMetrics.register(
                context.metricGroup(), counts, ScanCounts.Kind.FILES_SKIPPED, ScanCounts.Kind.BYTES_SKIPPED);
        if (!planned) {
            context.callAsync(this::plan, (found, failure) -> {
                if (failure != null) {
                    throw new TableException("Cannot plan the scan of " + target.location(), failure);
                }
                splits.addAll(found);
                planned = true;
                serve();
            });
        }
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
        waiting.add(subtask);
        serve();
    }

    @Override
    public void addSplitsBack(List<LakeSplit> returned, int subtask) {
        waiting.remove(subtask);
        splits.addAll(returned);
    }

    @Override
    public void addReader(int subtask) {
        // A reader asks for splits by itself.
    }

    @Override
    public PendingSplits snapshotState(long checkpointId) {
        return new PendingSplits(planned, List.copyOf(splits));
    }

    @Override
    public void close() {
        // Planning holds nothing open.
    }

    private List<LakeSplit> plan() {
        List<LakeSplit> found = new ArrayList<>();
        for (FileTask file : target.plan(filter, counts)) {
            FileTask carried = file.withoutRowGroupStarts();
            file.splits().forEach(range -> found.add(new LakeSplit(found.size(), carried, range, 0)));
        }
        return found;
    }

    /** Shares shrink as the scan nears its end: few round trips while most splits are pruned, and an even finish. */
    private void serve() {
        if (!planned) {
            return;
        }
        int readers = context.currentParallelism();
        for (int subtask : waiting) {
            if (!context.registeredReaders().containsKey(subtask)) {
                continue;
            }
            int share = readers == 1 ? splits.size() : Math.max(1, splits.size() / (2 * readers));
            List<LakeSplit> given = new ArrayList<>();
            while (given.size() < Math.min(share, MAX_SPLITS_AT_ONCE) && !splits.isEmpty()) {
                given.add(splits.remove());
            }
            if (given.isEmpty()) {
                context.signalNoMoreSplits(subtask);
            } else {
                context.assignSplits(new SplitsAssignment<>(Map.of(subtask, given)));
            }
        }
        waiting.clear();
    }
}
