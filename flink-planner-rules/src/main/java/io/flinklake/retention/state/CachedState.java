package io.flinklake.retention.state;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntSupplier;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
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
public final class CachedState<V> {
    /** When the cache is full, this fraction of it is evicted at once. */
    private static final int EVICTED_SHARE = 4;

    private record Address(RowData key, long number) {}

    private static final class Slot<V> {
        final Address address;
        final int keyGroup;
        final V value;
        boolean stored;
        boolean dirty;
        long bytes;

        Slot(Address address, int keyGroup, V value) {
            this.address = address;
            this.keyGroup = keyGroup;
            this.value = value;
        }
    }

    private final KeyedStateBackend<RowData> backend;
    private final InternalValueState<RowData, Long, V> state;
    private final ToLongFunction<V> heapBytes;
    private final long capacity;
    private final boolean caches;
    private final IntSupplier keyGroup;
    private final Map<Address, Slot<V>> slots = new LinkedHashMap<>(16, 0.75f, true);
    private @Nullable CountingBloomFilter storedKeys;
    private long bytes;
    private int generation;
    private long namespace = -1;

    @SuppressWarnings("unchecked") // Every keyed state of Flink implements the internal interface.
    public CachedState(
            KeyedStateBackend<RowData> backend,
            IntSupplier keyGroup,
            ValueStateDescriptor<V> descriptor,
            ToLongFunction<V> heapBytes,
            long capacity)
            throws Exception {
        this.backend = backend;
        this.keyGroup = keyGroup;
        this.state = (InternalValueState<RowData, Long, V>)
                backend.getOrCreateKeyedState(LongSerializer.INSTANCE, descriptor);
        this.heapBytes = heapBytes;
        this.capacity = capacity;
        // The heap back end needs no cache: it returns its own objects, and copies them if a checkpoint is reading
        // them.
        this.caches = backend.isSafeToReuseKVState();
    }

    /**
     * Spends some memory on knowing which keys have no value, which spares the back end most lookups of new keys. Call it
     * before any other method, and only if the sole number in use is 0.
     */
    public void filterLookups(String stateName, long filterBytes) {
        if (caches) {
            try (Stream<RowData> restored = backend.getKeys(stateName, 0L)) {
                storedKeys = CountingBloomFilter.of(
                        restored.mapToInt(Object::hashCode).iterator(), filterBytes);
            }
        }
    }

    public @Nullable V get(long number) throws IOException {
        if (!caches) {
            return at(number).value();
        }
        Address address = new Address(backend.getCurrentKey(), number);
        Slot<V> slot = slots.get(address);
        if (slot == null) {
            V value =
                    storedKeys == null || storedKeys.mightContain(address.key().hashCode())
                            ? at(number).value()
                            : null;
            if (value == null) {
                return null;
            }
            slot = newSlot(address, value);
            slot.stored = true;
            slots.put(address, slot);
            weigh(slot);
        }
        return slot.value;
    }

    /** The number of checkpoints so far. */
    public int generation() {
        return generation;
    }

    /**
     * Whether a value that was fetched in a generation is still the stored object. The heap back end replaces an object
     * only to keep it unchanged for a checkpoint.
     */
    public boolean isCurrent(int fetchedIn) {
        return fetchedIn == generation && backend instanceof HeapKeyedStateBackend;
    }

    /** Reports an in-place change to a value that {@link #get} has returned since the last {@link #trim}. */
    public void changed(long number, V value) throws IOException {
        // The heap back end already holds this very object. Any other, such as the changelog back end, needs a write.
        if (!(backend instanceof HeapKeyedStateBackend)) {
            put(number, value);
        }
    }

    /** Stores a value. It must be new, or the object that {@link #get} has returned since the last {@link #trim}. */
    public void put(long number, V value) throws IOException {
        if (!caches) {
            at(number).update(value);
            return;
        }
        Slot<V> slot =
                slots.computeIfAbsent(new Address(backend.getCurrentKey(), number), address -> newSlot(address, value));
        slot.dirty = true;
        weigh(slot);
    }

    /** Removes a value, which must exist. */
    public void remove(long number) {
        Slot<V> slot = caches ? slots.remove(new Address(backend.getCurrentKey(), number)) : null;
        bytes -= slot == null ? 0 : slot.bytes;
        if (slot == null || slot.stored) {
            at(number).clear();
            if (storedKeys != null) {
                storedKeys.remove(backend.getCurrentKey().hashCode());
            }
        }
    }

    /**
     * Evicts values until the cache fits its capacity, but never the one used last. May change the back end's current
     * key.
     */
    public void trim() throws IOException {
        if (bytes <= capacity) {
            return;
        }
        List<Slot<V>> evicted = new ArrayList<>();
        Iterator<Slot<V>> oldest = slots.values().iterator();
        while (bytes > capacity - capacity / EVICTED_SHARE && slots.size() > 1) {
            Slot<V> slot = oldest.next();
            evicted.add(slot);
            bytes -= slot.bytes;
            oldest.remove();
        }
        write(evicted);
    }

    /** Writes all dirty values to the back end, for a checkpoint. May change the back end's current key. */
    public void flush() throws IOException {
        generation++;
        write(slots.values());
    }

    /** Writes the dirty values by key group. RocksDB keeps those together, and so finds their places in the CPU's cache. */
    private void write(Collection<Slot<V>> some) throws IOException {
        for (Slot<V> slot : some.stream()
                .filter(each -> each.dirty)
                .sorted(Comparator.comparingInt(each -> each.keyGroup))
                .toList()) {
            backend.setCurrentKeyAndKeyGroup(slot.address.key(), slot.keyGroup);
            at(slot.address.number()).update(slot.value);
            if (storedKeys != null && !slot.stored) {
                storedKeys.add(slot.address.key().hashCode());
            }
            slot.dirty = false;
            slot.stored = true;
        }
    }

    private Slot<V> newSlot(Address address, V value) {
        return new Slot<>(address, keyGroup.getAsInt(), value);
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
