package io.flinklake.keycache;

import io.flinklake.spill.SpillFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes entries that arrive in the order of their hashes to a {@link HashRun}. */
final class HashRunWriter implements AutoCloseable {
    /** The most that a block can take: it ends with the first entry that reaches the block size. */
    static final int MAX_BLOCK_BYTES = HashRun.SEQUENTIAL_READ_BYTES
            + EntryFormat.HEADER_BYTES
            + EntryFormat.MAX_PAYLOAD_BYTES
            + HashRun.CHECKSUM_BYTES;

    private static final int MIN_BLOCK_BYTES = 512;
    private static final int WRITE_BYTES = 128 << 10;

    /** Blocks grow with the run, which keeps their index at 12 MB of heap. */
    private static final int MAX_BLOCKS = 1 << 20;

    /** A filter for more entries would take over 4 MB of heap. Few runs are that large. */
    private static final int MAX_FILTERED_ENTRIES = 2 << 20;

    private final SpillFile file = new SpillFile();
    private final int blockBytes;
    private final @Nullable HashFilter filter;
    private final byte[] buffer = new byte[WRITE_BYTES + MAX_BLOCK_BYTES];
    private final int[] firstHashes;
    private final long[] offsets;
    private int blocks;
    private int blockStart;
    private int used;
    private long entries;
    private boolean finished;

    private HashRunWriter(long maxBytes, int blockBytes, @Nullable HashFilter filter) throws IOException {
        this.blockBytes = blockBytes;
        this.filter = filter;
        this.firstHashes = new int[Math.toIntExact(maxBytes / blockBytes + 1)];
        this.offsets = new long[firstHashes.length + 1];
    }

    /** A writer of a run in which hashes will be looked up. */
    static HashRunWriter forLookups(long maxEntries, long maxBytes) throws IOException {
        return new HashRunWriter(
                maxBytes,
                (int) Math.min(HashRun.SEQUENTIAL_READ_BYTES, Math.max(MIN_BLOCK_BYTES, maxBytes / MAX_BLOCKS)),
                maxEntries <= MAX_FILTERED_ENTRIES ? new HashFilter((int) maxEntries) : null);
    }

    /** A writer of a run that will only be merged. */
    static HashRunWriter forMerging(long maxBytes) throws IOException {
        return new HashRunWriter(maxBytes, HashRun.SEQUENTIAL_READ_BYTES, null);
    }

    void add(byte[] source, int start) throws IOException {
        int hash = EntryFormat.hash(source, start);
        if (used == blockStart) {
            firstHashes[blocks] = hash;
        }
        if (filter != null) {
            filter.add(hash);
        }
        int length = EntryFormat.length(source, start);
        System.arraycopy(source, start, buffer, used, length);
        used += length;
        entries++;
        if (used - blockStart >= blockBytes) {
            endBlock();
        }
    }

    /** Returns the run, which the caller then owns. */
    HashRun finish(List<CachedFile> files) throws IOException {
        if (used > blockStart) {
            endBlock();
        }
        flush();
        finished = true;
        return new HashRun(
                file, files, entries, Arrays.copyOf(firstHashes, blocks), Arrays.copyOf(offsets, blocks + 1), filter);
    }

    @Override
    public void close() throws IOException {
        if (!finished) {
            file.close();
        }
    }

    private void endBlock() throws IOException {
        EntryFormat.putInt(buffer, used, HashRun.checksum(buffer, blockStart, used, blocks));
        used += HashRun.CHECKSUM_BYTES;
        offsets[++blocks] = file.length() + used;
        if (used >= WRITE_BYTES) {
            flush();
        }
        blockStart = used;
    }

    private void flush() throws IOException {
        file.append(ByteBuffer.wrap(buffer, 0, used));
        used = 0;
    }
}
