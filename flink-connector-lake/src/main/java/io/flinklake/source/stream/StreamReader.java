package io.flinklake.source.stream;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.ScanBatch;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.source.ScanMetrics;
import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.EventTime;
import io.flinklake.vector.VectorRow;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.metrics.groups.AbstractMetricGroup;

/**
 * Emits the rows of its splits, and reports when it has emitted all its rows of a step. It derives that from the splits
 * that it holds and from the enumerator's {@link StatusEvent}. So it needs no state for it, however a restore
 * redistributes the splits.
 */
final class StreamReader<T> extends SingleThreadMultiplexSourceReaderBase<StepRows, T, StreamSplit, StreamReader.Held> {
    static final class Held {
        private final StreamSplit.Part split;
        private LakeSplit rest;

        private Held(StreamSplit.Part split) {
            this.split = split;
            this.rest = split.rows();
        }
    }

    private final ChangeEmitter<T> outlet;
    private final WatermarkProbe probe;
    private final NavigableMap<Long, Integer> splitsByStep = new TreeMap<>();
    private StatusEvent status = StatusEvent.NONE;
    private ProgressEvent reported = ProgressEvent.NONE;
    private EventTime passedOn = EventTime.NONE;
    private boolean hasNews = true;

    private StreamReader(
            SourceReaderContext context,
            Supplier<SplitReader<StepRows, StreamSplit>> files,
            ChangeEmitter<T> outlet,
            WatermarkProbe probe) {
        super(
                files,
                emitter(outlet, probe, context.metricGroup().getIOMetricGroup().getNumRecordsInCounter()),
                context.getConfiguration(),
                context);
        this.outlet = outlet;
        this.probe = probe;
    }

    static <T> StreamReader<T> create(SourceReaderContext context, StreamSpec spec, ChangeEmitter<T> outlet) {
        ScanCounts counts = new ScanCounts();
        ScanMetrics.register(context.metricGroup(), counts, ScanCounts.Kind.values());
        // Flink shuts a fetcher down whenever it is idle, so this cache lives outside the split reader.
        Map<Integer, SnapshotScan> targets = new ConcurrentHashMap<>();
        return new StreamReader<>(
                context,
                () -> new StreamSplitReader(
                        spec, counts, schemaId -> targets.computeIfAbsent(schemaId, spec.target()::withSchema)),
                outlet,
                new WatermarkProbe(spec, context.metricGroup()));
    }

    private static <T> RecordEmitter<StepRows, T, Held> emitter(
            ChangeEmitter<T> outlet, WatermarkProbe probe, Counter recordsIn) {
        return (rows, output, held) -> {
            VectorRow row = new VectorRow(rows.batch().columns());
            ScanBatch batch = rows.batch();
            long step = held.split.step();
            FileChange.Kind kind = held.split.kind();
            for (int i = 0, size = batch.size(); i < size; i++) {
                ChangeKind effect =
                        switch (kind) {
                            case APPENDED -> ChangeKind.APPENDED;
                            case ADDED -> ChangeKind.ADDED;
                            case REMOVED -> ChangeKind.REMOVED;
                            case DELETES_CHANGED ->
                                rows.revived().contains((int) batch.position(i))
                                        ? ChangeKind.ADDED
                                        : ChangeKind.REMOVED;
                        };
                probe.observe(row.at(i));
                outlet.row(row, step, effect, output);
            }
            held.rest = batch.rest();
            // Flink has counted the batch as one record.
            recordsIn.inc(batch.size() - 1L);
        };
    }

    @Override
    public void start() {
        askIfIdle();
    }

    @Override
    public InputStatus pollNext(ReaderOutput<T> output) throws Exception {
        // Announce before emitting any row, since Flink must first learn that an idle source is active again.
        announce(output);
        InputStatus more = super.pollNext(output);
        announce(output);
        return more;
    }

    @Override
    public void addSplits(List<StreamSplit> splits) {
        List<StreamSplit.Part> parts = new ArrayList<>();
        for (StreamSplit split : splits) {
            if (split instanceof StreamSplit.Part part) {
                parts.add(part);
                splitsByStep.merge(part.step(), 1, Integer::sum);
            } else {
                probe.raiseTo(((StreamSplit.SeenWatermark) split).watermark());
            }
        }
        if (!parts.isEmpty()) {
            parts.sort(Comparator.comparingLong(StreamSplit.Part::step));
            super.addSplits(List.copyOf(parts));
        }
        hasNews = true;
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof StatusEvent told) {
            if (told.latestTime() != null && !told.latestTime().equals(status.latestTime())) {
                probe.observeTime(told.latestTime());
            }
            status = told;
            hasNews = true;
            splitFetcherManager.getQueue().notifyAvailable();
        }
    }

    @Override
    public List<StreamSplit> snapshotState(long checkpointId) {
        List<StreamSplit> state = new ArrayList<>(super.snapshotState(checkpointId));
        if (probe.greatest() > Long.MIN_VALUE) {
            state.add(new StreamSplit.SeenWatermark(probe.greatest()));
        }
        return state;
    }

    @Override
    protected void onSplitFinished(Map<String, Held> finished) {
        finished.values()
                .forEach(held -> splitsByStep.computeIfPresent(
                        held.split.step(), (step, count) -> count == 1 ? null : count - 1));
        hasNews = true;
        askIfIdle();
    }

    @Override
    protected Held initializedState(StreamSplit split) {
        return new Held((StreamSplit.Part) split);
    }

    @Override
    protected StreamSplit toSplitType(String splitId, Held held) {
        return held.split.with(held.rest);
    }

    private void announce(ReaderOutput<T> output) {
        if (!hasNews) {
            return;
        }
        hasNews = false;
        boolean busy = !splitsByStep.isEmpty();
        long emitted = busy ? Math.min(status.handedOut(), splitsByStep.firstKey() - 1) : status.handedOut();
        if (emitted > reported.emitted()) {
            outlet.endOfStep(emitted, output);
        }
        EventTime time = status.time().step() <= emitted ? status.time() : passedOn;
        time = new EventTime(time.step(), time.watermark(), time.idle() && !busy);
        if (!time.idle()) {
            output.markActive();
        }
        if (time.watermark() > passedOn.watermark() || time.idle() != passedOn.idle()) {
            outlet.time(time, output);
            passedOn = time;
        }
        ProgressEvent progress = new ProgressEvent(emitted, probe.greatest(), !busy && probe.isIdle());
        if (!progress.equals(reported)) {
            context.sendSourceEventToCoordinator(progress);
            reported = progress;
        }
    }

    private void askIfIdle() {
        if (splitsByStep.isEmpty()) {
            // Flink creates a metric group for each split id and never removes it, which would leak memory in an
            // unbounded stream.
            if (context.metricGroup().addGroup("split") instanceof AbstractMetricGroup<?> group) {
                group.close();
            }
            context.sendSplitRequest();
        }
    }
}
