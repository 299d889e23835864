package io.flinklake.source.stream;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.source.ScanMetrics;
import io.flinklake.source.changelog.ChangeMessage;
import io.flinklake.source.changelog.EventTime;
import io.flinklake.source.changelog.NetChanges;
import io.flinklake.spill.SpillFile;
import io.flinklake.vector.VectorRow;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.connector.base.source.reader.RecordEmitter;
import org.apache.flink.connector.base.source.reader.SingleThreadMultiplexSourceReaderBase;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.metrics.Counter;
import org.apache.flink.runtime.metrics.groups.AbstractMetricGroup;
import org.apache.flink.util.IOUtils;

/**
 * Emits the rows of its splits, and reports when it has emitted all its rows of a step. It derives that from the splits
 * that it holds and from the enumerator's {@link StatusEvent}. So it needs no state for it, however a restore
 * redistributes the splits.
 */
final class StreamReader<T> extends SingleThreadMultiplexSourceReaderBase<StepRows, T, StreamSplit, StreamReader.Held> {
    /** A split with what is left of it. */
    static final class Held {
        private StreamSplit.Work split;

        private Held(StreamSplit.Work split) {
            this.split = split;
        }
    }

    private final ReaderResources shared;
    private final ChangeEmitter<T> outlet;
    private final WatermarkProbe probe;
    private final NavigableMap<Long, Integer> splitsByStep = new TreeMap<>();
    private StatusEvent status = StatusEvent.NONE;
    private ProgressEvent reported = ProgressEvent.NONE;
    private EventTime passedOn = EventTime.NONE;
    private boolean hasNews = true;

    private StreamReader(
            SourceReaderContext context, ReaderResources shared, ChangeEmitter<T> outlet, WatermarkProbe probe) {
        super(
                () -> new StreamSplitReader(shared),
                emitter(
                        shared.spec,
                        outlet,
                        probe,
                        context.metricGroup().getIOMetricGroup().getNumRecordsInCounter()),
                context.getConfiguration(),
                context);
        this.shared = shared;
        this.outlet = outlet;
        this.probe = probe;
    }

    static <T> StreamReader<T> create(SourceReaderContext context, StreamSpec spec, ChangeEmitter<T> outlet) {
        SpillFile.useFoldersOf(context.getConfiguration());
        ReaderResources shared = new ReaderResources(spec, context);
        ScanMetrics.register(context.metricGroup(), shared.counts, ScanCounts.Kind.values());
        return new StreamReader<>(
                context, shared, outlet, new WatermarkProbe(spec.eventTime().watermarks(), context.metricGroup()));
    }

    private static <T> RecordEmitter<StepRows, T, Held> emitter(
            StreamSpec spec, ChangeEmitter<T> outlet, WatermarkProbe probe, Counter recordsIn) {
        return (fetched, output, held) -> {
            // Flink counts what was fetched as one record.
            recordsIn.dec();
            if (fetched instanceof StepRows.OfFile rows && held.split instanceof StreamSplit.Part part) {
                VectorRow row = new VectorRow(rows.batch().columns());
                for (int i = 0, size = rows.batch().size(); i < size; i++) {
                    probe.observe(row.at(i));
                    outlet.row(row, part.step(), rows.effect(i), output);
                }
                held.split = part.with(rows.batch().rest());
                recordsIn.inc(rows.batch().size());
            } else {
                NetChanges.Messages changes = ((StepRows.OfShare) fetched).changes();
                for (byte[] message : changes.messages()) {
                    ChangeMessage.forEachRow(message, spec.scan().columns().size(), probe::observe);
                    outlet.netChanges(message, output);
                }
                held.split = ((StreamSplit.Share) held.split).from(changes.nextHash());
                recordsIn.inc(changes.messages().size());
            }
        };
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(super::close, shared);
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
        List<StreamSplit.Work> parts = new ArrayList<>();
        for (StreamSplit split : splits) {
            if (split instanceof StreamSplit.Work part) {
                parts.add(part);
                splitsByStep.merge(part.step(), 1, Integer::sum);
            } else {
                probe.raiseTo(((StreamSplit.SeenWatermark) split).watermark());
            }
        }
        if (!parts.isEmpty()) {
            parts.sort(Comparator.comparingLong(StreamSplit.Work::step));
            super.addSplits(List.copyOf(parts));
        }
        hasNews = true;
    }

    @Override
    public void handleSourceEvents(SourceEvent event) {
        if (event instanceof StatusEvent told) {
            if (told.latestTime() != null && !told.latestTime().equals(status.latestTime())) {
                probe.observeTime(told.latestTime(), shared.spec);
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
        return new Held((StreamSplit.Work) split);
    }

    @Override
    protected StreamSplit toSplitType(String splitId, Held held) {
        return held.split;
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
        ProgressEvent progress = new ProgressEvent(
                emitted, probe.greatest(), !busy && probe.isIdle(), time.idle() ? reported.wakeUp() : status.wakeUp());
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
