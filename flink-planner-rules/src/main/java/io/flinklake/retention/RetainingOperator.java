package io.flinklake.retention;

import io.flinklake.retention.state.BatchedTimers;
import io.flinklake.retention.state.CachedState;
import io.flinklake.retention.state.ChangeStamps;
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
import org.apache.flink.runtime.state.KeyedStateBackend;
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
    private static final String GROUPS = "groups";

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
    private transient BatchedTimers sweepTimers;
    private transient ChangeStamps changes;
    private transient Frontier frontier;
    private transient LateRows late;
    private transient Counter dropped;
    private transient StreamRecord<RowData> record;
    private transient JoinedRowData emitted;
    private transient JoinedRowData replaced;
    private transient Consumer<RowData> collector;
    private transient @Nullable MiniBatch batch;

    private transient Group group;
    private transient boolean isStored;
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
    void onClose() throws Exception {}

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
        long eighth = setup.cacheBytes() / 8;
        KeyedStateBackend<RowData> backend = getKeyedStateBackend();
        groups = new CachedState<>(
                backend,
                this::currentKeyGroup,
                new ValueStateDescriptor<>(GROUPS, serializer),
                Group::heapBytes,
                3 * eighth);
        groups.filterLookups(GROUPS, eighth);
        pages = new CachedState<>(
                backend,
                this::currentKeyGroup,
                new ValueStateDescriptor<>("pages", PageSerializer.INSTANCE),
                Page::heapBytes,
                4 * eighth);
        lists = IntStream.range(0, listTypes.size())
                .mapToObj(i -> new Rows(i, retention.lists().get(i), listTypes.get(i), pages))
                .toList();

        sweeps = IntStream.range(0, listTypes.size())
                .mapToObj(i -> new Sweep(retention.lists().get(i), listTypes.get(i)))
                .toList();
        timers = getInternalTimerService("sweeps", VoidNamespaceSerializer.INSTANCE, this);
        changes = new ChangeStamps();
        sweepTimers = new BatchedTimers(backend, this::currentKeyGroup, timers, this::sweep);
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
        sweepTimers.fireOpen(mark.getTimestamp());
        super.processWatermark(mark);
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws IOException {
        flush();
        sweepTimers.flush();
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
        sweepTimers.fireStored(fired.getTimestamp(), timers.currentWatermark());
    }

    @Override
    public void onProcessingTime(InternalTimer<RowData, VoidNamespace> fired) throws Exception {
        load();
        group.ttlTimer = Group.NEVER;
        if (setup.ttlMillis() > 0 && group.changedAt + setup.ttlMillis() <= fired.getTimestamp()) {
            clear();
            group.timer = Group.NEVER;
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

    /** Emits an insert, an update or a delete, possibly as part of a mini-batch. The old and the new row each consist of two parts, and are absent if their first part is null. */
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

    private void sweep(long time, BatchedTimers.Hint hint) throws Exception {
        if (hint.rows() > 0 && changes.isUnchangedSince(getCurrentKey(), hint.stamp())) {
            onClose();
            groups.remove(0);
            frontier.count(currentKeyGroup(), -hint.rows());
            dropped.inc(hint.rows());
            return;
        }
        load();
        if (group.timer != time) {
            return;
        }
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
        onClose();
        group.accumulator = null;
        group.top = null;
        lists.forEach(Rows::clear);
    }

    private void store() throws IOException {
        long count = group.rowCount();
        if (count == 0) {
            if (group.ttlTimer != Group.NEVER) {
                timers.deleteProcessingTimeTimer(VoidNamespace.INSTANCE, group.ttlTimer);
            }
            group.ttlTimer = Group.NEVER;
            group.closesAt = Long.MIN_VALUE;
        }
        frontier.count(keyGroup, count - rowsBefore);
        boolean isSooner = count > 0 && timer < group.timer;
        group.timer = isSooner ? timer : group.timer;
        // An empty group stays until its timer fires. Otherwise a key that comes and goes would pile up timers.
        if (count == 0 && group.timer == Group.NEVER) {
            if (isStored) {
                groups.remove(0);
            }
        } else if (isStored) {
            groups.changed(0, group);
        } else {
            groups.put(0, group);
        }
        if (isStored) {
            changes.recordChange(getCurrentKey());
        }
        if (isSooner) {
            sweepTimers.register(
                    timer,
                    !isStored && endsAtTimer()
                            ? new BatchedTimers.Hint(changes.now(), (int) count)
                            : BatchedTimers.Hint.NONE);
        }
        groups.trim();
        pages.trim();
    }

    /**
     * Whether the timer of a key that has had a single change will drop all its state. If the key does not change again, that
     * state can then be deleted without being read.
     */
    private boolean endsAtTimer() {
        boolean releasesRows = group.accumulator == null;
        for (int i = 0; i < lists.size(); i++) {
            releasesRows &= lists.get(i).size() == 0 || sweeps.get(i).releasesEveryRow();
        }
        return setup.ttlMillis() == 0 && (timer == group.closesAt || releasesRows);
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
        isStored = stored != null;
        group = stored == null ? new Group(lists.size()) : stored;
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
