package io.flinklake.source.stream;

import io.flinklake.maintenance.expire.ConsumerTag;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.scan.StreamBrokenException;
import io.flinklake.scan.changelog.SnapshotHistory;
import io.flinklake.source.ScanMetrics;
import io.flinklake.source.SplitBatcher;
import io.flinklake.source.changelog.EventTime;
import io.flinklake.source.step.SplitCursor;
import io.flinklake.source.step.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.table.api.TableException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the readers through a table's history one step at a time. A step's splits are assigned only when every reader
 * has emitted the previous step, and at most one step is planned ahead. So slow readers backpressure the planning.
 *
 * <p>The planner is used only on the context's single worker thread, and everything else only on the coordinator
 * thread.
 */
final class StreamEnumerator implements SplitEnumerator<StreamSplit, StreamState> {
    private static final int MAX_SPLITS_AT_ONCE = 16;

    private final SplitEnumeratorContext<StreamSplit> context;
    private final StreamSpec spec;
    private final ScanFingerprint fingerprint;
    private final boolean checkpointed;

    private final ConsumerPosition keeper;
    private final StepPlanner planner;
    private final WakeUp wakeUp;
    private final ScanCounts counts = new ScanCounts();
    private final StreamMetrics metrics = new StreamMetrics();

    private final Set<Integer> waiting = new LinkedHashSet<>();
    private final Map<Integer, ProgressEvent> progress = new HashMap<>();
    private final Map<Integer, StatusEvent> told = new HashMap<>();
    /**
     * The splits of failed readers, by subtask. They go back to the same subtask, because another subtask's watermark
     * may already have passed their rows.
     */
    private final Map<Integer, Queue<StreamSplit.Work>> returned = new HashMap<>();

    private final StreamState initial;
    private boolean initialSplitsDealt;

    private Step step;
    /** Null until a restored or first step has been planned. */
    private @Nullable StepSplits splits;

    private @Nullable StepSplits next;
    private @Nullable SnapshotHistory history;
    private EventTime time;
    private long seenWatermark;
    private boolean discovering;
    private boolean planning;
    private boolean backfilling;

    StreamEnumerator(
            SplitEnumeratorContext<StreamSplit> context, StreamSpec spec, boolean checkpointed, StreamState stored) {
        StreamState state = stored.adaptedTo(spec);
        this.context = context;
        this.spec = spec;
        this.fingerprint = ScanFingerprint.of(spec);
        this.checkpointed = checkpointed;

        this.keeper = new ConsumerPosition(context, spec);
        this.planner = new StepPlanner(spec, counts);
        this.wakeUp = new WakeUp(checkpointed);
        this.initial = state;
        this.step = new Step(state.step(), state.range(), state.slice());
        this.time = new EventTime(
                state.watermarks().watermarkStep(), state.watermarks().watermark(), false);
        this.seenWatermark = state.watermarks().seenWatermark();
        this.backfilling = step.isBackfill();
    }

    @Override
    public void start() {
        metrics.register(context.metricGroup());
        ScanMetrics.register(
                context.metricGroup(), counts, ScanCounts.Kind.BYTES_READ, ScanCounts.Kind.INDEX_FALLBACKS);
        if (backfilling) {
            context.setIsProcessingBacklog(true);
        }
        keeper.keep(initial.needs());
        context.callAsync(
                () -> true,
                (tick, never) -> discover(),
                0,
                spec.following().discoveryInterval().toMillis());
    }

    @Override
    public void addReader(int subtask) {
        if (!initialSplitsDealt) {
            initialSplitsDealt = true;
            returnedTo(subtask).addAll(initial.assignment().returned());
        }
        advance();
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
        waiting.add(subtask);
        advance();
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        if (event instanceof ProgressEvent reported) {
            progress.put(subtask, reported);
            if (allReaders(reader -> reader.wakeUp() == wakeUp.number())) {
                wakeUp.allReadersConfirmed();
            }
            if (spec.eventTime().waterline() == null) {
                seenWatermark = Math.max(seenWatermark, reported.watermark());
            }
            advance();
        }
    }

    @Override
    public void addSplitsBack(List<StreamSplit> back, int subtask) {
        waiting.remove(subtask);
        progress.remove(subtask);
        told.remove(subtask);
        back.forEach(split -> returnedTo(subtask).add((StreamSplit.Work) split));
    }

    @Override
    public StreamState snapshotState(long checkpointId) {
        List<StreamSplit.Work> unassigned = new ArrayList<>(
                initialSplitsDealt ? List.of() : initial.assignment().returned());
        returned.values().forEach(unassigned::addAll);
        unassigned.addAll(splits == null ? List.of() : splits.passed());
        StreamState state = new StreamState(
                step.number(),
                step.range(),
                new StreamState.Assignment(cursor(), unassigned, isEmitted()),
                new StreamState.Watermarks(time.step(), time.watermark(), seenWatermark),
                step.slice(),
                fingerprint);
        // A reader that has restarted may hold splits of earlier steps again.
        if (allHaveEmitted(step.number() - 1)) {
            keeper.checkpointTaken(checkpointId, state.needs());
        }
        wakeUp.checkpointTaken(checkpointId);
        return state;
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
        keeper.checkpointCompleted(checkpointId);
        wakeUp.checkpointCompleted(checkpointId);
        advance();
    }

    @Override
    public void close() {
        // The planner holds nothing open.
    }

    /**
     * Looks for new commits, unless a discovery is already running. Flink catches up on every timer tick that it
     * misses, so running slow discoveries directly on the timer would starve planning.
     */
    private void discover() {
        if (!discovering) {
            discovering = true;
            context.callAsync(planner::refresh, this::discovered);
        }
    }

    private void discovered(SnapshotHistory found, @Nullable Throwable failure) {
        check(failure);
        discovering = false;
        history = found;
        if (spec.eventTime().watermarks() != null) {
            // Resend the status, which makes each reader check whether it has become idle.
            told.clear();
        }
        advance();
    }

    private void advance() {
        if (isEmitted()) {
            finishStep();
            if (spec.eventTime().waterline() != null) {
                // Send the watermark before the next step's splits, so that downstream state is freed before more rows
                // arrive.
                tell();
            }
        }
        serve();
        plan();
        tell();
        if (history != null) {
            double backfilled = !backfilling ? 1 : splits == null ? 0 : Math.min(0.99, splits.shareHandedOut());
            boolean past = step.isInFirstRange() || (isEmitted() && step.endsRange());
            metrics.update(
                    backfilled,
                    history.after(past ? step.range().to() : step.range().from()));
        }
    }

    private void finishStep() {
        if (!checkpointed && step.endsRange()) {
            keeper.keep(new ConsumerTag.Needs(step.range().to(), null));
        }
        if (backfilling && step.endsRange()) {
            backfilling = false;
            context.setIsProcessingBacklog(false);
        }
        if (spec.eventTime().waterline() != null && step.slice() != null) {
            seenWatermark = Math.max(
                    seenWatermark,
                    spec.eventTime().waterline().watermarkAt(step.slice().level()));
        }
        boolean idle = next == null && progress.values().stream().allMatch(ProgressEvent::idle);
        if (time.idle() && !idle) {
            wakeUp.begin();
        }
        time = new EventTime(
                step.number(),
                wakeUp.holdsWatermark() ? time.watermark() : seenWatermark,
                idle && time.watermark() == seenWatermark);
        if (next != null) {
            begin(next);
            next = null;
        }
    }

    /**
     * Assigns splits to the waiting readers. Batches shrink towards the end of the step, so that the readers finish
     * together.
     */
    private void serve() {
        waiting.removeIf(subtask -> {
            if (!context.registeredReaders().containsKey(subtask)) {
                return true;
            }
            Queue<StreamSplit.Work> again = returnedTo(subtask);
            List<StreamSplit.Work> given = SplitBatcher.take(again::poll, MAX_SPLITS_AT_ONCE, StreamSplit.Work::weight);
            if (given.isEmpty() && splits != null) {
                int share =
                        Math.max(1, Math.min(MAX_SPLITS_AT_ONCE, splits.size() / (2 * context.currentParallelism())));
                given = SplitBatcher.take(splits::poll, share, StreamSplit.Work::weight);
            }
            if (!given.isEmpty()) {
                context.assignSplits(new SplitsAssignment<>(Map.of(subtask, List.<StreamSplit>copyOf(given))));
            }
            return !given.isEmpty();
        });
    }

    private Queue<StreamSplit.Work> returnedTo(int subtask) {
        return returned.computeIfAbsent(
                subtask, any -> new PriorityQueue<>(Comparator.comparingLong(StreamSplit.Work::step)));
    }

    private void plan() {
        if (planning || history == null) {
            return;
        }
        Step current = step;
        int readers = context.currentParallelism();
        if (splits == null && !isHandedOut()) {
            planAsync(() -> planner.resume(current, initial.assignment().cursor(), readers), this::begin);
        } else if (isHandedOut()
                && next == null
                && !(step.endsRange() && history.endsAt(step.range().to()))) {
            planAsync(() -> planner.after(current, readers), planned -> next = planned);
        }
    }

    private void begin(StepSplits planned) {
        step = planned.step;
        splits = planned;
    }

    private void planAsync(Callable<@Nullable StepSplits> work, Consumer<StepSplits> use) {
        planning = true;
        context.callAsync(work, (planned, failure) -> {
            check(failure);
            planning = false;
            if (planned != null) {
                use.accept(planned);
                advance();
            }
        });
    }

    private void tell() {
        for (int subtask : context.registeredReaders().keySet()) {
            StreamSplit.Work oldest = returnedTo(subtask).peek();
            long handedOut = oldest != null ? oldest.step() - 1 : isHandedOut() ? step.number() : step.number() - 1;
            StatusEvent status = new StatusEvent(
                    handedOut,
                    handedOut == step.number() && splits != null ? splits.latestTime : null,
                    time,
                    wakeUp.number());
            if (!status.equals(told.put(subtask, status))) {
                context.sendEventToSourceReader(subtask, status);
            }
        }
    }

    private SplitCursor cursor() {
        return splits == null ? initial.assignment().cursor() : splits.cursor();
    }

    private boolean isHandedOut() {
        return cursor().equals(SplitCursor.END);
    }

    private boolean isEmitted() {
        return isHandedOut() && allHaveEmitted(step.number());
    }

    private boolean allHaveEmitted(long number) {
        return allReaders(reader -> reader.emitted() >= number);
    }

    private boolean allReaders(Predicate<ProgressEvent> test) {
        return progress.size() == context.currentParallelism()
                && progress.values().stream().allMatch(test);
    }

    private void check(@Nullable Throwable failure) {
        if (failure instanceof StreamBrokenException broken) {
            boolean mayBeAheadOfTag =
                    checkpointed && spec.following().consumerId() != null && step.number() > initial.step();
            // The new exception omits the cause, because a StreamBrokenException would suppress the restart.
            throw broken.isExpiry() && mayBeAheadOfTag
                    ? new TableException(
                            "Cannot go on streaming %s from where it is, as snapshots have expired. A restart goes back to the last checkpoint, whose snapshot 'scan.consumer-id' has kept."
                                    .formatted(spec.target().location()))
                    : broken;
        } else if (failure != null) {
            throw new TableException(
                    "Cannot find the changes of " + spec.target().location(), failure);
        }
    }
}
