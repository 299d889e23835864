package io.flinklake.retention.state;

import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.api.common.typeutils.base.array.BytePrimitiveArraySerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.VoidNamespace;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.table.data.RowData;

/**
 * Event-time timers that cost far less than Flink's own, which matters if nearly every row is a key of its own. The timers
 * of a key group are collected in batches. A batch is stored as one state value, under the key and time of its earliest
 * timer, and only that timer is registered with Flink.
 *
 * <p>A timer cannot be deleted, and may fire twice. The owner must recognize those that it no longer wants.
 */
public final class BatchedTimers {
    private static final int BATCH_SIZE = 64;
    private static final int MAX_OPEN_BATCHES = 1024;

    /** What the owner knew of a key when it set a timer. A timer may lose its hint. */
    public record Hint(long stamp, int rows) {
        public static final Hint NONE = new Hint(0, 0);
    }

    /** Receives a timer, with its key as the current one. */
    public interface Target {
        void onTimer(long time, Hint hint) throws Exception;
    }

    /** Each timer is written as its time, the two parts of its hint, the length of its key, and that key. */
    private static final class Batch {
        final DataOutputSerializer out = new DataOutputSerializer(256);
        int size;
        long earliest = Long.MAX_VALUE;
        int earliestKeyAt;

        /** Writes all of a timer except for its key. */
        void begin(long time, Hint hint, int keyLength) throws IOException {
            out.writeLong(time);
            out.writeLong(hint.stamp());
            out.writeInt(hint.rows());
            out.writeInt(keyLength);
            if (size++ == 0 || time < earliest) {
                earliest = time;
                earliestKeyAt = out.length();
            }
        }
    }

    private final KeyedStateBackend<RowData> backend;
    private final TypeSerializer<RowData> keys;
    private final IntSupplier keyGroup;
    private final InternalTimerService<VoidNamespace> flinks;
    private final Target target;
    private final InternalValueState<RowData, Long, byte[]> stored;
    private final DataOutputSerializer key = new DataOutputSerializer(64);

    /** The batches that are still being filled, by key group. */
    private final Map<Integer, Batch> open = new HashMap<>();

    /** No timer of an open batch is earlier than this. */
    private long earliestOpen = Long.MAX_VALUE;

    /**
     * Creates the timers of an operator.
     *
     * @param keyGroup returns the group of the current key
     * @param flinks a timer service whose event-time timers the owner passes to {@link #fireStored}
     */
    @SuppressWarnings("unchecked") // Every keyed state of Flink implements the internal interface.
    public BatchedTimers(
            KeyedStateBackend<RowData> backend,
            IntSupplier keyGroup,
            InternalTimerService<VoidNamespace> flinks,
            Target target)
            throws Exception {
        this.backend = backend;
        this.keys = backend.getKeySerializer().duplicate();
        this.keyGroup = keyGroup;
        this.flinks = flinks;
        this.target = target;
        this.stored = (InternalValueState<RowData, Long, byte[]>) backend.getOrCreateKeyedState(
                LongSerializer.INSTANCE,
                new ValueStateDescriptor<>("timer-batches-v1", BytePrimitiveArraySerializer.INSTANCE));
    }

    /** Sets a timer for the current key. May change the back end's current key. */
    public void register(long time, Hint hint) throws IOException {
        int group = keyGroup.getAsInt();
        Batch batch = open.computeIfAbsent(group, any -> new Batch());
        key.clear();
        keys.serialize(backend.getCurrentKey(), key);
        batch.begin(time, hint, key.length());
        batch.out.write(key.getSharedBuffer(), 0, key.length());
        earliestOpen = Math.min(earliestOpen, time);
        if (batch.size >= BATCH_SIZE) {
            open.remove(group);
            store(group, batch);
        } else if (open.size() > MAX_OPEN_BATCHES) {
            flush();
        }
    }

    /** Fires the due timers that have not been stored. Call it for each watermark. */
    public void fireOpen(long watermark) throws Exception {
        if (earliestOpen > watermark) {
            return;
        }
        for (int group : List.copyOf(open.keySet())) {
            Batch batch = open.get(group);
            if (batch != null && batch.earliest <= watermark) {
                open.remove(group);
                Batch rest = fire(group, batch.out.getCopyOfBuffer(), watermark);
                // The target may have set new timers meanwhile, and begun another batch.
                if (rest.size > 0 && open.putIfAbsent(group, rest) != null) {
                    store(group, rest);
                }
            }
        }
        earliestOpen =
                open.values().stream().mapToLong(batch -> batch.earliest).min().orElse(Long.MAX_VALUE);
    }

    /** Takes one of Flink's timers, whose key is the current one, and fires the due timers of its batch. */
    public void fireStored(long time, long watermark) throws Exception {
        int group = keyGroup.getAsInt();
        stored.setCurrentNamespace(time);
        byte[] batch = stored.value();
        if (batch == null) {
            target.onTimer(time, Hint.NONE);
        } else {
            stored.clear();
            store(group, fire(group, batch, watermark));
        }
    }

    /** Stores all open batches. Call it before Flink takes the snapshot of its timers. May change the current key. */
    public void flush() throws IOException {
        for (Map.Entry<Integer, Batch> batch : open.entrySet()) {
            store(batch.getKey(), batch.getValue());
        }
        open.clear();
    }

    /** Returns the timers that are not due. */
    private Batch fire(int group, byte[] batch, long watermark) throws Exception {
        Batch rest = new Batch();
        for (DataInputDeserializer in = new DataInputDeserializer(batch); in.available() > 0; ) {
            long time = in.readLong();
            Hint hint = new Hint(in.readLong(), in.readInt());
            int keyLength = in.readInt();
            if (time <= watermark) {
                backend.setCurrentKeyAndKeyGroup(keys.deserialize(in), group);
                target.onTimer(time, hint);
            } else {
                rest.begin(time, hint, keyLength);
                rest.out.write(batch, in.getPosition(), keyLength);
                in.skipBytesToRead(keyLength);
            }
        }
        return rest;
    }

    private void store(int group, Batch batch) throws IOException {
        if (batch.size == 0) {
            return;
        }
        DataInputView earliestKey = new DataInputDeserializer(
                batch.out.getSharedBuffer(), batch.earliestKeyAt, batch.out.length() - batch.earliestKeyAt);
        backend.setCurrentKeyAndKeyGroup(keys.deserialize(earliestKey), group);
        // A lone timer needs no batch.
        if (batch.size > 1) {
            stored.setCurrentNamespace(batch.earliest);
            byte[] other = stored.value();
            if (other != null) {
                batch.out.write(other);
            }
            stored.update(batch.out.getCopyOfBuffer());
        }
        flinks.registerEventTimeTimer(VoidNamespace.INSTANCE, batch.earliest);
    }
}
