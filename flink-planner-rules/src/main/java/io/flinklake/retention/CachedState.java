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
 * Keyed values, numbered within their key. Over a back end that serializes, the values in use stay on the heap, and are
 * written when they make room or before a checkpoint.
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

    @SuppressWarnings("unchecked") // Flink's states are all internal ones.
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
        // The heap back end hands out its own objects, and copies them if a checkpoint is reading them.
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

    /** Takes the value that {@link #get} gave since the last {@link #trim}, after a change to it. */
    void changed(long number, V value) throws IOException {
        // That back end holds the very object. One that logs changes has to be told.
        if (!(backend instanceof HeapKeyedStateBackend)) {
            put(number, value);
        }
    }

    /** Takes a new value, or the one that {@link #get} gave since the last {@link #trim}. */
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

    /** Makes room, but keeps the value that was used last. It changes the current key. */
    void trim() throws IOException {
        while (bytes > capacity && slots.size() > 1) {
            Iterator<Map.Entry<Address, Slot<V>>> oldest = slots.entrySet().iterator();
            Map.Entry<Address, Slot<V>> slot = oldest.next();
            write(slot.getKey(), slot.getValue());
            bytes -= slot.getValue().bytes;
            oldest.remove();
        }
    }

    /** It changes the current key. */
    void flush() throws IOException {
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
        state.setCurrentNamespace(number);
        return state;
    }
}
