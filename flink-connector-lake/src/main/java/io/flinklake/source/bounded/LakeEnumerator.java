package io.flinklake.source.bounded;

import io.flinklake.index.IndexedScan;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.read.FilterHash;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanPlan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.ScanMetrics;
import io.flinklake.source.SplitBatcher;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.connector.source.DynamicFilteringEvent;
import org.jspecify.annotations.Nullable;

/** Plans a bounded scan off the coordinator's thread, and hands its splits to the readers that ask. */
final class LakeEnumerator implements SplitEnumerator<LakeSplit, PendingSplits> {
    private static final int MAX_SPLITS_AT_ONCE = 64;

    private final SplitEnumeratorContext<LakeSplit> context;
    private final ScanTarget target;
    private final ScanPlan plan;
    private final Deque<LakeSplit> splits;
    private final Set<Integer> waiting = new LinkedHashSet<>();
    private final ScanCounts counts = new ScanCounts();
    private final Set<Integer> toldOfNarrowing = new HashSet<>();
    private @Nullable RuntimeFilterEvent narrowing;
    private boolean tellsNarrowing;
    private boolean planning;
    private boolean planned;

    LakeEnumerator(SplitEnumeratorContext<LakeSplit> context, ScanTarget target, ScanPlan plan, PendingSplits state) {
        this.context = context;
        this.target = target;
        this.plan = plan;
        this.splits = new ArrayDeque<>(state.splits());
        this.planned = state.planned();
    }

    @Override
    public void start() {
        ScanMetrics.register(
                context.metricGroup(),
                counts,
                ScanCounts.Kind.FILES_SKIPPED,
                ScanCounts.Kind.BYTES_SKIPPED,
                ScanCounts.Kind.BYTES_READ,
                ScanCounts.Kind.INDEX_FALLBACKS);
        if (plan.joinKeys().isEmpty()) {
            startPlanning();
        }
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        if (event instanceof DynamicFilteringEvent keys
                && !planning
                && !plan.joinKeys().isEmpty()) {
            narrowing = RuntimeFilterEvent.of(plan.joinKeys(), keys.getData());
            tellsNarrowing = narrowing.fitsOneMessage();
            startPlanning();
        }
    }

    private void startPlanning() {
        if (!planned && !planning) {
            planning = true;
            Filter filter = narrowing == null
                    ? plan.filter()
                    : plan.withFilter(narrowing.filter()).filter();
            int readers = context.currentParallelism();
            context.callAsync(() -> plan(filter, readers), (found, failure) -> {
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
        // Flink normally starts the readers only after the runtime filter has arrived. If a reader asks earlier, plan
        // the scan without that filter.
        startPlanning();
        serve();
    }

    @Override
    public void addSplitsBack(List<LakeSplit> returned, int subtask) {
        waiting.remove(subtask);
        splits.addAll(returned);
    }

    @Override
    public void addReader(int subtask) {
        toldOfNarrowing.remove(subtask);
    }

    @Override
    public PendingSplits snapshotState(long checkpointId) {
        return new PendingSplits(planned, List.copyOf(splits), FilterHash.of(target.table(), plan.filter()));
    }

    @Override
    public void close() {
        // Planning holds nothing open.
    }

    private List<LakeSplit> plan(Filter filter, int readers) {
        List<FileTask> files = target.plan(filter, counts);
        List<IndexedScan.Unit> units =
                files.stream().<IndexedScan.Unit>map(IndexedScan.Plain::new).toList();
        if (target instanceof SnapshotScan table) {
            IndexedScan scan =
                    new IndexedScan(table, plan.indexes(), plan.columns(), filter, plan.mayUseCoveringIndex(), readers);
            units = (plan.joinKeys().isEmpty() ? scan : scan.chosenAgain(files)).plan(files, false, counts);
        }
        List<LakeSplit> found = new ArrayList<>();
        for (IndexedScan.Unit unit : units) {
            if (unit instanceof IndexedScan.Plain plain) {
                FileTask carried = plain.file().withRowGroupStarts(List.of());
                plain.file().splits().forEach(range -> found.add(new LakeSplit(found.size(), carried, range, 0)));
            } else {
                ((IndexedScan.Covered) unit)
                        .splits()
                        .forEach(covering -> found.add(LakeSplit.of(found.size(), covering)));
            }
        }
        return found;
    }

    /**
     * Assigns splits to the waiting readers. Batches start large, to save round trips when most splits are quickly
     * pruned, and shrink towards the end so that the readers finish together.
     */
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
            List<LakeSplit> given =
                    SplitBatcher.take(splits::poll, Math.min(share, MAX_SPLITS_AT_ONCE), LakeSplit::weight);
            if (given.isEmpty()) {
                context.signalNoMoreSplits(subtask);
            } else {
                if (tellsNarrowing && narrowing != null && toldOfNarrowing.add(subtask)) {
                    context.sendEventToSourceReader(subtask, narrowing);
                }
                context.assignSplits(new SplitsAssignment<>(Map.of(subtask, given)));
            }
        }
        waiting.clear();
    }
}
