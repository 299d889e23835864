package io.flinklake.source.stream;

import io.flinklake.index.IndexedScan;
import io.flinklake.parquet.ScanCounts;
import io.flinklake.source.ScanMetrics;
import io.flinklake.store.ConsumerTag;
import io.flinklake.store.scan.ChangeFeed;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.History;
import io.flinklake.store.scan.Span;
import io.flinklake.store.scan.StreamBrokenException;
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
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.table.api.TableException;
import org.jspecify.annotations.Nullable;

/**
 * Takes the readers through a table's history one step at a time. A step's splits are handed out only when every
 * reader has emitted the step before, and one step at most is planned ahead. So slow readers hold planning back.
 *
 * <p>The feed is touched only on the context's one worker thread, and all else only on the coordinator's.
 */
final class StreamEnumerator implements SplitEnumerator<StreamSplit, StreamState> {
    private static final int MAX_SPLITS_AT_ONCE = 16;

    /** Time for every reader's word that it is active again to pass the network buffers, ahead of the next watermark. */
    private static final long WAKING_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final SplitEnumeratorContext<StreamSplit> context;
    private final StreamSpec spec;
    private final boolean checkpointed;

    private final PositionKeeper keeper;
    private final ScanCounts counts = new ScanCounts();
    private final StreamMetrics metrics = new StreamMetrics();

    private final Set<Integer> waiting = new LinkedHashSet<>();
    private final Map<Integer, Progress> progress = new HashMap<>();
    private final Map<Integer, Status> told = new HashMap<>();
    /** They go back to the same subtask, since the watermark of another may have passed their rows. */
    private final Map<Integer, Queue<StreamSplit.Part>> returned = new HashMap<>();

    private final StreamState initial;
    private boolean initialSplitsDealt;

    private @Nullable ChangeFeed feed;
    private long step;
    private Span span;
    /** Null until a restored or first step has been planned. */
    private @Nullable StepSplits splits;

    private @Nullable StepSplits next;
    private @Nullable History history;
    /** When a commit ended the table's idleness, by {@link System#nanoTime}. */
    private long wokeAt = System.nanoTime() - WAKING_NANOS;

    private EventTime time;
    private long seenWatermark;
    private boolean planning;
    private boolean backfilling;

    StreamEnumerator(
            SplitEnumeratorContext<StreamSplit> context, StreamSpec spec, boolean checkpointed, StreamState state) {
        this.context = context;
        this.spec = spec;
        this.checkpointed = checkpointed;

        this.keeper = new PositionKeeper(context, spec);
        this.initial = state;
        this.step = state.step();
        this.span = state.span();
        this.time = new EventTime(state.watermarkStep(), state.watermark(), false);
        this.seenWatermark = state.seenWatermark();
        this.backfilling = step == 0 && span.kind() == Span.Kind.SNAPSHOT;
    }

    @Override
    public void start() {
        metrics.register(context.metricGroup());
        ScanMetrics.register(context.metricGroup(), counts, ScanCounts.Kind.BYTES_READ);
        if (backfilling) {
            context.setIsProcessingBacklog(true);
        }
        keeper.keep(initial.needs());
        context.callAsync(
                () -> feed().refresh(),
                this::discovered,
                0,
                spec.discoveryInterval().toMillis());
    }

    @Override
    public void addReader(int subtask) {
        if (!initialSplitsDealt) {
            initialSplitsDealt = true;
            returnedTo(subtask).addAll(initial.returned());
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
        if (event instanceof Progress reported) {
            progress.put(subtask, reported);
            seenWatermark = Math.max(seenWatermark, reported.watermark());
            advance();
        }
    }

    @Override
    public void addSplitsBack(List<StreamSplit> back, int subtask) {
        waiting.remove(subtask);
        progress.remove(subtask);
        told.remove(subtask);
        back.forEach(split -> returnedTo(subtask).add((StreamSplit.Part) split));
    }

    @Override
    public StreamState snapshotState(long checkpointId) {
        List<StreamSplit.Part> unassigned = new ArrayList<>(initialSplitsDealt ? List.of() : initial.returned());
        returned.values().forEach(unassigned::addAll);
        unassigned.addAll(splits == null ? List.of() : splits.passed());
        StreamState state = new StreamState(
                step, span, cursor(), unassigned, isEmitted(), time.step(), time.watermark(), seenWatermark);
        // A reader that has restarted may hold splits of earlier steps again.
        if (allHaveEmitted(step - 1)) {
            keeper.checkpointTaken(checkpointId, state.needs());
        }
        return state;
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) {
        keeper.checkpointCompleted(checkpointId);
    }

    @Override
    public void close() {
        // The feed holds nothing open.
    }

    private ChangeFeed feed() {
        if (feed == null) {
            feed = new ChangeFeed(spec.subscription());
        }
        return feed;
    }

    private void discovered(History found, @Nullable Throwable failure) {
        check(failure);
        history = found;
        if (spec.watermarks() != null) {
            // Being told again makes the readers look whether they have become idle.
            told.clear();
        }
        advance();
    }

    private void advance() {
        if (isEmitted()) {
            finishStep();
        }
        serve();
        plan();
        tell();
        if (history != null) {
            double backfilled = !backfilling ? 1 : splits == null ? 0 : Math.min(0.99, splits.shareHandedOut());
            metrics.update(backfilled, history.after(step == 0 || isEmitted() ? span.to() : span.from()));
        }
    }

    private void finishStep() {
        if (!checkpointed) {
            keeper.keep(new ConsumerTag.Needs(span.to(), null));
        }
        if (backfilling) {
            backfilling = false;
            context.setIsProcessingBacklog(false);
        }
        boolean idle = next == null && progress.values().stream().allMatch(Progress::idle);
        if (time.idle() && !idle) {
            wokeAt = System.nanoTime();
        }
        time = new EventTime(
                step,
                System.nanoTime() - wokeAt < WAKING_NANOS ? time.watermark() : seenWatermark,
                idle && time.watermark() == seenWatermark);
        if (next != null) {
            step++;
            span = next.span;
            splits = next;
            next = null;
        }
    }

    /** Shares shrink as the step nears its end, for an even finish. */
    private void serve() {
        waiting.removeIf(subtask -> {
            if (!context.registeredReaders().containsKey(subtask)) {
                return true;
            }
            List<StreamSplit> given = new ArrayList<>();
            for (Queue<StreamSplit.Part> again = returnedTo(subtask);
                    given.size() < MAX_SPLITS_AT_ONCE && !again.isEmpty(); ) {
                given.add(again.remove());
            }
            if (given.isEmpty() && splits != null) {
                given = splits.take(
                        Math.max(1, Math.min(MAX_SPLITS_AT_ONCE, splits.size() / (2 * context.currentParallelism()))));
            }
            if (!given.isEmpty()) {
                context.assignSplits(new SplitsAssignment<>(Map.of(subtask, given)));
            }
            return !given.isEmpty();
        });
    }

    private Queue<StreamSplit.Part> returnedTo(int subtask) {
        return returned.computeIfAbsent(
                subtask, any -> new PriorityQueue<>(Comparator.comparingLong(StreamSplit.Part::step)));
    }

    private void plan() {
        if (planning || history == null) {
            return;
        }
        long number = step;
        Span current = span;
        int readers = context.currentParallelism();
        Function<List<FileTask>, List<IndexedScan.Unit>> indexes = files -> new IndexedScan(
                        feed().target(),
                        spec.scan().indexes(),
                        spec.columnsRead(),
                        spec.scan().filter(),
                        spec.scan().mayUseCoveringIndex(),
                        readers)
                .plan(files, true, counts);
        if (splits == null && !isHandedOut()) {
            planAsync(
                    () -> new StepSplits(number, feed().plan(current), initial.cursor(), indexes),
                    planned -> splits = planned);
        } else if (isHandedOut() && next == null && !history.endsAt(current.to())) {
            planAsync(
                    () -> {
                        ChangeFeed.Planned planned = feed().next(current.to());
                        return planned == null ? null : new StepSplits(number + 1, planned, Cursor.START, indexes);
                    },
                    planned -> next = planned);
        }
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
            StreamSplit.Part oldest = returnedTo(subtask).peek();
            long handedOut = oldest != null ? oldest.step() - 1 : isHandedOut() ? step : step - 1;
            Status status = new Status(handedOut, handedOut == step && splits != null ? splits.latestTime : null, time);
            if (!status.equals(told.put(subtask, status))) {
                context.sendEventToSourceReader(subtask, status);
            }
        }
    }

    private Cursor cursor() {
        return splits == null ? initial.cursor() : splits.cursor();
    }

    private boolean isHandedOut() {
        return cursor().equals(Cursor.END);
    }

    private boolean isEmitted() {
        return isHandedOut() && allHaveEmitted(step);
    }

    private boolean allHaveEmitted(long number) {
        return progress.size() == context.currentParallelism()
                && progress.values().stream().allMatch(reader -> reader.emitted() >= number);
    }

    private void check(@Nullable Throwable failure) {
        if (failure instanceof StreamBrokenException broken) {
            throw broken;
        } else if (failure != null) {
            throw new TableException(
                    "Cannot find the changes of " + spec.target().location(), failure);
        }
    }
}
