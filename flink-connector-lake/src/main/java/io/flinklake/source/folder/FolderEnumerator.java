package io.flinklake.source.folder;

import io.flinklake.read.LakeSplit;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.SplitBatcher;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.table.api.TableException;
import org.jspecify.annotations.Nullable;

/**
 * Hands the splits of new files to the readers that ask. Files are in no order of time, so the watermark moves only when all
 * that have landed are read.
 */
final class FolderEnumerator implements SplitEnumerator<LakeSplit, FolderState> {
    /** A reader's greatest watermark so far, or the one that all readers are to emit. */
    record WatermarkEvent(long timestamp) implements SourceEvent {}

    private static final int MAX_SPLITS_AT_ONCE = 16;

    private final SplitEnumeratorContext<LakeSplit> context;
    private final FileDiscovery discovery;
    private final Duration interval;
    private final Map<String, Long> known;
    private final Deque<LakeSplit> splits;
    private final UUID filter;
    private final Set<Integer> waiting = new LinkedHashSet<>();
    private int nextNumber;
    private boolean waitsForFiles = true;
    private long reported = Long.MIN_VALUE;
    private long announced = Long.MIN_VALUE;

    FolderEnumerator(
            SplitEnumeratorContext<LakeSplit> context, FileDiscovery discovery, Duration interval, FolderState state) {
        this.context = context;
        this.discovery = discovery;
        this.interval = interval;
        this.known = new HashMap<>(state.known());
        this.splits = new ArrayDeque<>(state.splits());
        this.filter = state.filter();
        this.nextNumber = state.nextNumber();
    }

    @Override
    public void start() {
        context.callAsync(discovery, this::add, 0, interval.toMillis());
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {
        waiting.add(subtask);
        serve();
    }

    @Override
    public void handleSourceEvent(int subtask, SourceEvent event) {
        reported = Math.max(reported, ((WatermarkEvent) event).timestamp());
        serve();
    }

    @Override
    public void addSplitsBack(List<LakeSplit> returned, int subtask) {
        waiting.remove(subtask);
        splits.addAll(returned);
        announced = Long.MIN_VALUE;
        serve();
    }

    @Override
    public void addReader(int subtask) {}

    @Override
    public FolderState snapshotState(long checkpointId) {
        return new FolderState(Map.copyOf(known), List.copyOf(splits), nextNumber, filter);
    }

    @Override
    public void close() {
        // Discovery holds nothing open.
    }

    private void add(FileDiscovery.Found found, @Nullable Throwable failure) {
        if (failure != null) {
            throw new TableException("Cannot look for new files", failure);
        }
        known.keySet().removeAll(found.gone());
        for (FileTask file : found.added()) {
            known.put(file.path(), file.length());
            FileTask carried = file.withRowGroupStarts(List.of());
            file.splits().forEach(range -> splits.add(new LakeSplit(nextNumber++, carried, range, 0)));
        }
        waitsForFiles = found.waitsForFiles();
        serve();
    }

    private void serve() {
        waiting.retainAll(context.registeredReaders().keySet());
        for (Iterator<Integer> idle = waiting.iterator(); idle.hasNext() && !splits.isEmpty(); ) {
            int share = Math.min(MAX_SPLITS_AT_ONCE, Math.max(1, splits.size() / (2 * context.currentParallelism())));
            context.assignSplits(new SplitsAssignment<>(
                    Map.of(idle.next(), SplitBatcher.take(splits::poll, share, LakeSplit::weight))));
            idle.remove();
        }
        if (reported > announced && !waitsForFiles && waiting.size() == context.currentParallelism()) {
            announced = reported;
            waiting.forEach(subtask -> context.sendEventToSourceReader(subtask, new WatermarkEvent(announced)));
        }
    }
}
