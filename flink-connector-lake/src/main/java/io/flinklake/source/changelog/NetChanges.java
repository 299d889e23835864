package io.flinklake.source.changelog;

import io.flinklake.spill.SpillingSorter;
import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Works out the net changes of a step that is too large for keyed state. It sorts the added and removed rows by their
 * hash on the local disk, which brings equal rows and equal keys together.
 */
public final class NetChanges implements Closeable {
    private static final long HEAP_BYTES = 32 << 20;

    /** How many rows one call of {@link #next} looks at, so that it returns soon even if they all cancel out. */
    private static final int ROWS_PER_CALL = 1 << 16;

    private static final int BYTES_PER_CALL = 256 << 10;

    private final SpillingSorter sorter = new SpillingSorter(HEAP_BYTES);
    private SpillingSorter.@Nullable Cursor sorted;
    private SpillingSorter.@Nullable Entry ahead;

    /**
     * Some messages of net changes.
     *
     * @param nextHash the least hash that later messages can have
     */
    public record Messages(List<byte[]> messages, long nextHash) {}

    /** The position of a row's message in the order of the output. */
    public static long hashOf(byte[] message) {
        return Integer.toUnsignedLong(ChangeMessage.hash(message));
    }

    public void add(byte[] message) throws IOException {
        sorter.add(hashOf(message), message);
    }

    /** Ends the input, and returns the next messages, which may be none. Returns null at the end. */
    public @Nullable Messages next() throws IOException {
        if (sorted == null) {
            sorted = sorter.sorted();
            ahead = sorted.next();
        }
        if (ahead == null) {
            return null;
        }
        List<byte[]> messages = new ArrayList<>();
        long hash = 0;
        for (long rows = 0, bytes = 0; ahead != null && rows < ROWS_PER_CALL && bytes < BYTES_PER_CALL; ) {
            hash = ahead.key();
            long step = ChangeMessage.step(ahead.value());
            HeldChanges changes = HeldChanges.read(null, HeldChanges.ANY_LAYOUT);
            for (; ahead != null && ahead.key() == hash; ahead = sorted.next()) {
                changes.add(ahead.value());
                rows++;
            }
            byte[] net = changes.toBytes();
            if (net != null) {
                messages.add(ChangeMessage.ofNet(step, (int) hash, net));
                bytes += net.length;
            }
        }
        return new Messages(messages, hash + 1);
    }

    @Override
    public void close() throws IOException {
        sorter.close();
    }
}
