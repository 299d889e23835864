package io.flinklake.source.bounded;

import io.flinklake.exec.Join;
import io.flinklake.exec.TopN;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.read.FilterHash;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanPlan;
import io.flinklake.read.SplitPlanner;
import io.flinklake.scan.ScanTarget;
import io.flinklake.source.ScanMetrics;
import io.flinklake.source.SplitBatcher;
import java.util.ArrayDeque;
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
import org.apache.flink.api.connector.source.SupportsHandleExecutionAttemptSourceEvent;
import org.apache.flink.table.api.TableException;
import org.apache.flink.table.connector.source.DynamicFilteringEvent;
import org.jspecify.annotations.Nullable;

/** Plans a bounded scan off the coordinator's thread, and hands its splits to the readers that ask. */
final class LakeEnumerator
        implements SplitEnumerator<LakeSplit, PendingSplits>, SupportsHandleExecutionAttemptSourceEvent {
    private static final int MAX_SPLITS_AT_ONCE = 64;

    private final SplitEnumeratorContext<LakeSplit> context;
    private final ScanTarget target;
    private final ScanPlan plan;
    private final Deque<LakeSplit> splits;
    private final Set<Integer> waiting = new LinkedHashSet<>();
    private final ScanCounts counts = new ScanCounts();
    private final Set<Integer> toldOfNarrowing = new HashSet<>();
    private @Nullable RuntimeFilterEvent narrowing;
    private Filter readersKeys = Filter.all();
    private Filter threshold = Filter.all();
    private volatile @Nullable TopSplits top;

    /** A Top-N gets few splits at first, since their rows may rule out all the others. */
    private int mostAtOnce = MAX_SPLITS_AT_ONCE;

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
        if (plan.joinKeys().isEmpty() && plan.stages().stream().noneMatch(Join.class::isInstance)) {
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
            if (plan.stages().stream().noneMatch(Join.class::isInstance)) {
                startPlanning();
            }
        } else if (event instanceof RuntimeFilterEvent found) {
            // What one reader has found holds for all: they join with the same rows, and share one Top-N.
            if (top == null) {
                readersKeys = found.filter();
            } else {
                threshold = Filter.and(List.of(threshold, found.filter()));
            }
        }
    }

    @Override
    public void handleSourceEvent(int subtask, int attempt, SourceEvent event) {
        handleSourceEvent(subtask, event);
    }

    private void startPlanning() {
        if (!planned && !planning) {
            planning = true;
            Filter filter = narrowing == null ? readersKeys : Filter.and(List.of(readersKeys, narrowing.filter()));
            int readers = context.currentParallelism();
            context.callAsync(() -> plan(filter, readers), (found, failure) -> {
                if (failure != null) {
                    throw new TableException("Cannot plan the scan of " + target.location(), failure);
                }
                splits.addAll(found);
                mostAtOnce = top == null ? MAX_SPLITS_AT_ONCE : 1;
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

    private List<LakeSplit> plan(Filter runtimeFilter, int readers) {
        Filter filter = plan.withFilter(runtimeFilter).filter();
        List<LakeSplit> found =
                SplitPlanner.splits(target, plan, target.plan(filter, counts), runtimeFilter, readers, counts);
        TopN.SortKey key = !plan.stages().isEmpty()
                        && plan.stages().get(0) instanceof TopN first
                        && first.groupBy().isEmpty()
                ? first.orderBy().get(0)
                : null;
        ColumnRef column = key == null ? null : plan.columnOf(key.value());
        if (key == null || column == null || found.size() < 2) {
            return found;
        }
        TopSplits ordered = new TopSplits(target, filter, found, column, key.descending());
        top = ordered;
        return ordered.ordered();
    }

    /** The next split that can still matter. */
    private @Nullable LakeSplit poll() {
        TopSplits ordered = top;
        LakeSplit split = splits.poll();
        for (; split != null && ordered != null && !ordered.mightMatch(split, threshold); split = splits.poll()) {
            counts.add(ScanCounts.Kind.BYTES_SKIPPED, split.length());
            counts.add(ScanCounts.Kind.FILES_SKIPPED, split.range().equals(ByteRange.WHOLE_FILE) ? 1 : 0);
        }
        return split;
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
            List<LakeSplit> given = SplitBatcher.take(this::poll, Math.min(share, mostAtOnce), LakeSplit::weight);
            mostAtOnce = Math.min(MAX_SPLITS_AT_ONCE, 2 * mostAtOnce);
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
