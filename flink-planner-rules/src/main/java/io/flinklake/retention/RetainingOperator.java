package io.flinklake.retention;

import java.io.IOException;
import java.io.Serializable;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.state.AbstractKeyedStateBackend;
import org.apache.flink.runtime.state.CheckpointableKeyedStateBackend;
import org.apache.flink.runtime.state.KeyGroupRangeAssignment;
import org.apache.flink.runtime.state.StateInitializationContext;
import org.apache.flink.runtime.state.StateSnapshotContext;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.VoidNamespaceSerializer;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.InternalTimer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.streaming.api.operators.Triggerable;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The base class of operators whose state a {@link Retention} bounds. A subclass changes the current key's lists
 * between {@link #begin} and {@link #end}. This class stores the lists, prunes them with one timer for each key, and
 * rejects late rows.
 */
@SuppressWarnings("NullAway.Init") // Flink calls initializeState() and open() first.
public abstract class RetainingOperator extends AbstractStreamOperator<RowData>
        implements Triggerable<RowData, VoidNamespace> {
    private static final long serialVersionUID = 1L;

    /**
     * The settings common to all these operators.
     *
     * @param cacheBytes the size of the heap cache in front of a state back end that serializes, such as RocksDB
     * @param ttlMillis how long a key that does not change keeps its state; 0 for ever
     */
    public record Setup(Retention retention, long cacheBytes, long ttlMillis, MiniBatch.@Nullable Spec miniBatch)
            implements Serializable {}

    private final Setup setup;
    private final List<RowType> listTypes;
    private transient CachedState<Group> groups;
    private transient CachedState<Page> pages;
    private transient List<Rows> lists;
    private transient List<Sweep> sweeps;
    private transient InternalTimerService<VoidNamespace> timers;
    private transient Frontier frontier;
    private transient LateRows late;
    private transient Counter dropped;
    private transient StreamRecord<RowData> record;
    private transient JoinedRowData emitted;
    private transient JoinedRowData replaced;
    private transient Consumer<RowData> collector;
    private transient @Nullable MiniBatch batch;

    private transient Group group;
    private transient int keyGroup;
    private transient long rowsBefore;
    private transient long timer;

    RetainingOperator(Setup setup, List<RowType> listTypes) {
        this.setup = setup;
        this.listTypes = listTypes;
    }

    /**
     * Describes what determines the meaning of the stored rows, beyond the retention and the row types. State is
     * restored only if this text is unchanged.
     */
    abstract String layout();

    RowType accumulatorType() {
        return RowType.of();
    }

    /** Called when the current key has closed or expired, so that a subclass can clear any state of its own. */
    void onClose(Group closed) throws Exception {}

    /** Called before rows of the current key that are frozen at the watermark are dropped. */
    void beforeSweep(long watermark) throws Exception {}

    @Override
    public void initializeState(StateInitializationContext context) throws Exception {
        super.initializeState(context);
        frontier = new Frontier(
                context.getOperatorStateStore(),
                ((CheckpointableKeyedStateBackend<?>) getKeyedStateBackend()).getKeyGroupRange());
    }

    @Override
    public void open() throws Exception {
        super.open();
        Retention retention = setup.retention();
        String layout = layout() + " " + retention.layout() + " "
                + listTypes.stream().map(RetainingOperator::layout).toList();
        GroupSerializer serializer = new GroupSerializer(layout, new RowDataSerializer(accumulatorType()));
        long half = setup.cacheBytes() / 2;
        groups = new CachedState<>(
                getKeyedStateBackend(), new ValueStateDescriptor<>("groups", serializer), Group::heapBytes, half);
        pages = new CachedState<>(
                getKeyedStateBackend(),
                new ValueStateDescriptor<>("pages", PageSerializer.INSTANCE),
                Page::heapBytes,
                half);
        lists = IntStream.range(0, listTypes.size())
                .mapToObj(i -> new Rows(i, retention.lists().get(i).comparator(listTypes.get(i)), pages))
                .toList();
        sweeps = IntStream.range(0, listTypes.size())
                .mapToObj(i -> new Sweep(retention.lists().get(i), listTypes.get(i)))
                .toList();
        timers = getInternalTimerService("sweeps", VoidNamespaceSerializer.INSTANCE, this);
        record = new StreamRecord<>(new GenericRowData(0));
        emitted = new JoinedRowData();
        replaced = new JoinedRowData();
        collector = row -> output.collect(record.replace(row));

        MetricGroup metrics = getMetricGroup().addGroup("lake");
        metrics.gauge("rowsRetained", frontier::rows);
        metrics.gauge("waterline", frontier::waterline);
        dropped = metrics.counter("rowsDropped");
        late = new LateRows(retention.tables(), retention.dropsLate(), metrics);
    }

    @Override
    public boolean useInterruptibleTimers() {
        return true;
    }

    @Override
    public void processWatermark(Watermark mark) throws Exception {
        flush();
        frontier.advance(mark.getTimestamp());
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        flush();
    }

    @Override
    public void finish() {
        flush();
    }

    @Override
    public void snapshotState(StateSnapshotContext context) throws Exception {
        super.snapshotState(context);
        groups.flush();
        pages.flush();
        frontier.snapshot();
    }

    @Override
    public void onEventTime(InternalTimer<RowData, VoidNamespace> fired) throws Exception {
        load();
        group.timer = Group.NEVER;
        timer = Group.NEVER;
        long watermark = frontier.frozenUpTo(keyGroup);
        boolean closes = group.closesAt != Long.MIN_VALUE;
        if (closes && group.closesAt <= watermark) {
            clear();
        } else {
            timer = closes ? group.closesAt : Group.NEVER;
            beforeSweep(watermark);
            for (int i = 0; i < lists.size(); i++) {
                timer = Math.min(timer, sweeps.get(i).run(lists.get(i), watermark));
            }
        }
        dropped.inc(rowsBefore - group.rowCount());
        store();
    }

    @Override
    public void onProcessingTime(InternalTimer<RowData, VoidNamespace> fired) throws Exception {
        load();
        group.ttlTimer = Group.NEVER;
        if (setup.ttlMillis() > 0 && group.changedAt + setup.ttlMillis() <= fired.getTimestamp()) {
            clear();
        } else if (setup.ttlMillis() > 0) {
            scheduleExpiry();
        }
        store();
    }

    final Retention retention() {
        return setup.retention();
    }

    /**
     * Loads the current key's state for a change to a row with this time. A late row fails the job, or is dropped with
     * the result false.
     */
    final boolean begin(RowData row, long time) throws IOException {
        long watermark = frontier.frozenUpTo(currentKeyGroup());
        if (time <= watermark) {
            late.reject(row.getRowKind(), time, watermark);
            return false;
        }
        load();
        return true;
    }

    final Group group() {
        return group;
    }

    final Rows rows(int list) {
        return lists.get(list);
    }

    /** Adds an entry to a list, schedules an earlier sweep if needed, and returns the index of the entry. */
    final int add(int list, Entry entry) throws IOException {
        int index = lists.get(list).add(entry);
        timer = sweeps.get(list).after(entry, lists.get(list), timer);
        return index;
    }

    /**
     * Removes a row, and returns false if the list does not have it. That can happen if the stream started after the
     * row was inserted.
     */
    final boolean remove(int list, Entry entry) throws IOException {
        int index = lists.get(list).indexOf(entry);
        if (index >= 0) {
            lists.get(list).remove(index);
        }
        return index >= 0;
    }

    /**
     * Reports an added row's time in the column that closes keys, or {@link Group#NEVER} if there is no such column.
     */
    final void closeAfter(long time) {
        // A row's new image can overtake its old one, so the key may close only at the greatest time seen.
        if (time != Group.NEVER && time > group.closesAt) {
            group.closesAt = time;
            timer = Math.min(timer, time);
        }
    }

    final void end() throws IOException {
        if (setup.ttlMillis() > 0) {
            group.changedAt = timers.currentProcessingTime();
            if (group.ttlTimer == Group.NEVER) {
                scheduleExpiry();
            }
        }
        store();
    }

    /** Whether to emit a result that has not changed. Under a TTL that keeps the state of later operators alive, as in Flink. */
    final boolean repeatsResults() {
        return setup.ttlMillis() > 0;
    }

    /** Emits an insert, an update or a delete, possibly as part of a mini-batch. Each row is given in two parts. */
    final void replace(
            @Nullable RowData old, RowData oldRest, @Nullable RowData now, RowData nowRest, boolean updateBefore) {
        RowData before = old == null ? null : replaced.replace(old, oldRest);
        RowData after = now == null ? null : emitted.replace(now, nowRest);
        if (setup.miniBatch() == null) {
            MiniBatch.emit(before, after, updateBefore, collector);
            return;
        }
        if (batch == null) {
            batch = new MiniBatch(setup.miniBatch(), updateBefore, getProcessingTimeService(), collector);
        }
        batch.add(getCurrentKey(), before, after);
    }

    private void flush() {
        if (batch != null) {
            batch.flush();
        }
    }

    private void scheduleExpiry() {
        if (group.rowCount() > 0) {
            group.ttlTimer = group.changedAt + setup.ttlMillis();
            timers.registerProcessingTimeTimer(VoidNamespace.INSTANCE, group.ttlTimer);
        }
    }

    private void clear() throws Exception {
        onClose(group);
        group.accumulator = null;
        lists.forEach(Rows::clear);
    }

    private void store() throws IOException {
        long count = group.rowCount();
        if (count == 0 && group.ttlTimer != Group.NEVER) {
            timers.deleteProcessingTimeTimer(VoidNamespace.INSTANCE, group.ttlTimer);
        }
        frontier.count(keyGroup, count - rowsBefore);
        timer = count == 0 ? Group.NEVER : timer;
        if (timer != group.timer) {
            if (group.timer != Group.NEVER) {
                timers.deleteEventTimeTimer(VoidNamespace.INSTANCE, group.timer);
            }
            if (timer != Group.NEVER) {
                timers.registerEventTimeTimer(VoidNamespace.INSTANCE, timer);
            }
            group.timer = timer;
        }
        if (count > 0 && rowsBefore > 0) {
            groups.changed(0, group);
        } else if (count > 0) {
            groups.put(0, group);
        } else if (rowsBefore > 0) {
            groups.remove(0);
        }
        groups.trim();
        pages.trim();
    }

    final void emit(RowKind kind, RowData first, RowData second) {
        emitted.replace(first, second).setRowKind(kind);
        output.collect(record.replace(emitted));
    }

    /** Returns a reader of rows' times, which always gives {@link Group#NEVER} if the column is null. */
    static ToLongFunction<RowData> reader(@Nullable TimeColumn column, RowType type) {
        return column == null ? row -> Group.NEVER : column.reader(type);
    }

    static String layout(@Nullable TimeColumn column) {
        return column == null ? "timeless" : column.layout();
    }

    static String layout(RowType type) {
        return type.getChildren().stream()
                .map(field -> field.copy(true).asSerializableString())
                .toList()
                .toString();
    }

    private void load() throws IOException {
        Group stored = groups.get(0);
        group = stored == null ? Group.withLists(lists.size()) : stored;
        keyGroup = currentKeyGroup();
        rowsBefore = group.rowCount();
        timer = group.timer;
        for (Rows rows : lists) {
            rows.open(group);
        }
    }

    private int currentKeyGroup() {
        return getKeyedStateBackend() instanceof AbstractKeyedStateBackend<?> backend
                ? backend.getCurrentKeyGroupIndex()
                : KeyGroupRangeAssignment.assignToKeyGroup(
                        getCurrentKey(), getRuntimeContext().getTaskInfo().getMaxNumberOfParallelSubtasks());
    }
}
