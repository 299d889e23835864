package io.flinklake.retention;

import java.io.IOException;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.api.common.state.ValueStateDescriptor;
import org.apache.flink.api.common.typeutils.base.LongSerializer;
import org.apache.flink.runtime.state.KeyedStateBackend;
import org.apache.flink.runtime.state.heap.HeapKeyedStateBackend;
import org.apache.flink.runtime.state.internal.InternalValueState;
import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * Keyed state with several numbered values for each key, and a write-back LRU cache. With a state back end that
 * serializes, such as RocksDB, the values in use stay on the heap. They are written when evicted or before a
 * checkpoint.
 */
final class CachedState<V> {
    private record Address(RowData key, long number) {}

    private static final class Slot<V> {
        final V value;
        boolean stored;
        boolean dirty;
        long bytes;

        Slot(V value) {
            this.value = value;
        }
    }

    private final KeyedStateBackend<RowData> backend;
    private final InternalValueState<RowData, Long, V> state;
    private final ToLongFunction<V> heapBytes;
    private final long capacity;
    private final boolean caches;
    private final Map<Address, Slot<V>> slots = new LinkedHashMap<>(16, 0.75f, true);
    private long bytes;
    private int generation;
    private long namespace = -1;

    @SuppressWarnings("unchecked") // Every keyed state of Flink implements the internal interface.
    CachedState(
            KeyedStateBackend<RowData> backend,
            ValueStateDescriptor<V> descriptor,
            ToLongFunction<V> heapBytes,
            long capacity)
            throws Exception {
        this.backend = backend;
        this.state = (InternalValueState<RowData, Long, V>)
                backend.getOrCreateKeyedState(LongSerializer.INSTANCE, descriptor);
        this.heapBytes = heapBytes;
        this.capacity = capacity;
        // The heap back end needs no cache: it returns its own objects, and copies them if a checkpoint is reading
        // them.
        this.caches = backend.isSafeToReuseKVState();
    }

    @Nullable
    V get(long number) throws IOException {
        if (!caches) {
            return at(number).value();
        }
        Address address = new Address(backend.getCurrentKey(), number);
        Slot<V> slot = slots.get(address);
        if (slot == null) {
            V value = at(number).value();
            if (value == null) {
                return null;
            }
            slot = new Slot<>(value);
            slot.stored = true;
            slots.put(address, slot);
            weigh(slot);
        }
        return slot.value;
    }

    /** The number of checkpoints so far. */
    int generation() {
        return generation;
    }

    /**
     * Whether a value that was fetched in a generation is still the stored object. The heap back end replaces an object
     * only to keep it unchanged for a checkpoint.
     */
    boolean isCurrent(int fetchedIn) {
        return fetchedIn == generation && backend instanceof HeapKeyedStateBackend;
    }

    /** Reports an in-place change to a value that {@link #get} has returned since the last {@link #trim}. */
    void changed(long number, V value) throws IOException {
        // The heap back end already holds this very object. Any other, such as the changelog back end, needs a write.
        if (!(backend instanceof HeapKeyedStateBackend)) {
            put(number, value);
        }
    }

    /** Stores a value. It must be new, or the object that {@link #get} has returned since the last {@link #trim}. */
    void put(long number, V value) throws IOException {
        if (!caches) {
            at(number).update(value);
            return;
        }
        Slot<V> slot = slots.computeIfAbsent(new Address(backend.getCurrentKey(), number), any -> new Slot<>(value));
        slot.dirty = true;
        weigh(slot);
    }

    void remove(long number) {
        Slot<V> slot = caches ? slots.remove(new Address(backend.getCurrentKey(), number)) : null;
        bytes -= slot == null ? 0 : slot.bytes;
        if (slot == null || slot.stored) {
            at(number).clear();
        }
    }

    /**
     * Evicts values until the cache fits its capacity, but never the one used last. May change the back end's current
     * key.
     */
    void trim() throws IOException {
        while (bytes > capacity && slots.size() > 1) {
            Iterator<Map.Entry<Address, Slot<V>>> oldest = slots.entrySet().iterator();
            Map.Entry<Address, Slot<V>> slot = oldest.next();
            write(slot.getKey(), slot.getValue());
            bytes -= slot.getValue().bytes;
            oldest.remove();
        }
    }

    /** Writes all dirty values to the back end, for a checkpoint. May change the back end's current key. */
    void flush() throws IOException {
        generation++;
        for (Map.Entry<Address, Slot<V>> slot : slots.entrySet()) {
            write(slot.getKey(), slot.getValue());
        }
    }

    private void write(Address address, Slot<V> slot) throws IOException {
        if (slot.dirty) {
            backend.setCurrentKey(address.key());
            at(address.number()).update(slot.value);
            slot.dirty = false;
            slot.stored = true;
        }
    }

    private void weigh(Slot<V> slot) {
        bytes -= slot.bytes;
        slot.bytes = heapBytes.applyAsLong(slot.value);
        bytes += slot.bytes;
    }

    private ValueState<V> at(long number) {
        if (number != namespace) {
            namespace = number;
            state.setCurrentNamespace(number);
        }
        return state;
    }
}
