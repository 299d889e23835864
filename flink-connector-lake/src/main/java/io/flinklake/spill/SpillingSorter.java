package io.flinklake.spill;

import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Sorts byte strings by a number that comes with each. It holds a fixed amount on the heap, and writes the rest to a
 * temporary file as sorted runs, which it merges in the end. Unlike Flink's sorters, it needs no task.
 */
public final class SpillingSorter implements Closeable {
    /** An estimate of the heap that an entry takes beside its bytes. */
    private static final int ENTRY_OVERHEAD = 48;

    private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;
    private static final int BUFFER_BYTES = 64 << 10;

    /** More runs than this are merged in several passes, which bounds the memory of their buffers. */
    private static final int MOST_RUNS = 256;

    @SuppressWarnings("ArrayRecordComponent") // Entries are never compared as records.
    public record Entry(long key, byte[] value) {}

    /** Entries in the order of their keys. */
    public interface Cursor {
        /** The next entry, or null at the end. */
        @Nullable
        Entry next() throws IOException;
    }

    private record Run(long start, long end) {}

    private final long heapBytes;
    private final List<Entry> held = new ArrayList<>();
    private final Deque<Run> runs = new ArrayDeque<>();
    private long heldBytes;
    private @Nullable SpillFile file;

    public SpillingSorter(long heapBytes) {
        this.heapBytes = heapBytes;
    }

    public void add(long key, byte[] value) throws IOException {
        held.add(new Entry(key, value));
        heldBytes += ENTRY_OVERHEAD + value.length;
        if (heldBytes >= heapBytes) {
            spill();
        }
    }

    /** Ends the input. The cursor is valid until the sorter is closed. */
    public Cursor sorted() throws IOException {
        if (runs.isEmpty()) {
            return sortHeld();
        }
        spill();
        while (runs.size() > MOST_RUNS) {
            write(merge(MOST_RUNS));
        }
        return merge(runs.size());
    }

    @Override
    public void close() throws IOException {
        held.clear();
        if (file != null) {
            file.close();
        }
    }

    private Cursor sortHeld() {
        held.sort(Comparator.comparingLong(Entry::key));
        Iterator<Entry> each = held.iterator();
        return () -> each.hasNext() ? each.next() : null;
    }

    private void spill() throws IOException {
        write(sortHeld());
        held.clear();
        heldBytes = 0;
    }

    private void write(Cursor entries) throws IOException {
        if (file == null) {
            file = new SpillFile();
        }
        long start = file.length();
        ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES);
        for (Entry entry = entries.next(); entry != null; entry = entries.next()) {
            if (buffer.remaining() < HEADER_BYTES + entry.value().length) {
                file.append(buffer.flip());
                buffer.clear();
            }
            buffer.putLong(entry.key()).putInt(entry.value().length);
            if (buffer.remaining() >= entry.value().length) {
                buffer.put(entry.value());
            } else {
                file.append(buffer.flip());
                buffer.clear();
                file.append(ByteBuffer.wrap(entry.value()));
            }
        }
        file.append(buffer.flip());
        runs.add(new Run(start, file.length()));
    }

    /** Takes the oldest runs off the list, and merges them. */
    private Cursor merge(int count) throws IOException {
        PriorityQueue<RunReader> readers = new PriorityQueue<>(Comparator.comparingLong(reader -> reader.key));
        for (int i = 0; i < count; i++) {
            RunReader reader = new RunReader(requireNonNull(file), runs.remove());
            if (reader.advance()) {
                readers.add(reader);
            }
        }
        return () -> {
            RunReader first = readers.poll();
            if (first == null) {
                return null;
            }
            Entry entry = new Entry(first.key, first.value());
            if (first.advance()) {
                readers.add(first);
            }
            return entry;
        };
    }

    /** Reads one run. It holds only the key of its next entry, as the values of all runs together could be large. */
    private static final class RunReader {
        private final SpillFile file;
        private final long end;
        private final ByteBuffer buffer = ByteBuffer.allocate(BUFFER_BYTES).limit(0);
        private long unread;
        private long key;

        RunReader(SpillFile file, Run run) {
            this.file = file;
            this.unread = run.start();
            this.end = run.end();
        }

        boolean advance() throws IOException {
            if (buffer.remaining() < HEADER_BYTES) {
                buffer.compact();
                int count = (int) Math.min(buffer.remaining(), end - unread);
                file.read(unread, buffer.limit(buffer.position() + count));
                unread += count;
                if (!buffer.flip().hasRemaining()) {
                    return false;
                }
            }
            key = buffer.getLong();
            return true;
        }

        byte[] value() throws IOException {
            byte[] value = new byte[buffer.getInt()];
            int buffered = Math.min(value.length, buffer.remaining());
            buffer.get(value, 0, buffered);
            if (buffered < value.length) {
                file.read(unread, ByteBuffer.wrap(value, buffered, value.length - buffered));
                unread += value.length - buffered;
            }
            return value;
        }
    }
}
