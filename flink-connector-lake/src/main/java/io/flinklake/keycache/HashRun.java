package io.flinklake.keycache;

import io.flinklake.spill.SpillFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * An immutable temporary file of entries, sorted by hash. It is cut into blocks that each end with a checksum. The first
 * hash of each block is kept on the heap, so finding a hash usually takes one read.
 */
final class HashRun implements AutoCloseable {
    static final int CHECKSUM_BYTES = Integer.BYTES;
    static final int SEQUENTIAL_READ_BYTES = 64 << 10;

    /** The data files, by the numbers that the entries give them. */
    final List<CachedFile> files;

    final long entries;

    /** The size of the entries whose files are still in the table. */
    long liveBytes;

    private final SpillFile file;
    private final int[] firstHashes;

    /** Where each block starts, followed by the length of the file. */
    private final long[] offsets;

    private final @Nullable HashFilter filter;

    HashRun(
            SpillFile file,
            List<CachedFile> files,
            long entries,
            int[] firstHashes,
            long[] offsets,
            @Nullable HashFilter filter) {
        this.file = file;
        this.files = files;
        this.entries = entries;
        this.firstHashes = firstHashes;
        this.offsets = offsets;
        this.filter = filter;
    }

    /** The checksum includes the block's number, so that a block in the wrong place is noticed too. */
    static int checksum(byte[] bytes, int start, int end, int block) {
        CRC32C checksum = new CRC32C();
        checksum.update(bytes, start, end - start);
        return (int) checksum.getValue() + block;
    }

    long bytes() {
        return offsets[firstHashes.length];
    }

    /** Passes on the entries of live files that have a hash. */
    void find(int hash, byte[] bytes, KeyCache.Hits hits) throws IOException {
        if (filter != null && !filter.mightHold(hash)) {
            return;
        }

        for (int block = firstBlock(hash); block < firstHashes.length && firstHashes[block] <= hash; block++) {
            int end = read(block, block + 1, bytes) - CHECKSUM_BYTES;
            for (int at = 0; at < end && EntryFormat.hash(bytes, at) <= hash; at += EntryFormat.length(bytes, at)) {
                if (EntryFormat.hash(bytes, at) == hash) {
                    CachedFile source = files.get(EntryFormat.file(bytes, at));
                    if (source.live) {
                        hits.accept(
                                source.path,
                                EntryFormat.position(bytes, at),
                                bytes,
                                at + EntryFormat.HEADER_BYTES,
                                EntryFormat.length(bytes, at) - EntryFormat.HEADER_BYTES);
                    }
                }
            }
        }
    }

    /** Reads all entries. Another thread may call {@link #find} meanwhile. */
    EntryCursor cursor() {
        return new EntryCursor() {

            private int firstRead;
            private int endOfRead;
            private int block = -1;
            private int blockEnd;
            private int following;

            @Override
            boolean next() throws IOException {
                if (following == blockEnd) {
                    if (block + 1 == firstHashes.length) {
                        return false;
                    }
                    if (++block == endOfRead) {
                        readAhead();
                    }
                    following = (int) (offsets[block] - offsets[firstRead]);
                    blockEnd = (int) (offsets[block + 1] - offsets[firstRead]) - CHECKSUM_BYTES;
                }
                start = following;
                following += EntryFormat.length(bytes, start);
                return true;
            }

            private void readAhead() throws IOException {
                firstRead = block;
                do {
                    endOfRead++;
                } while (endOfRead < firstHashes.length
                        && offsets[endOfRead] - offsets[firstRead] < SEQUENTIAL_READ_BYTES);
                int length = (int) (offsets[endOfRead] - offsets[firstRead]);
                if (length > bytes.length) {
                    bytes = new byte[length + length / 16];
                }
                read(firstRead, endOfRead, bytes);
            }
        };
    }

    @Override
    public void close() {
        IOUtils.closeQuietly(file);
    }

    /** The last block that starts below a hash, because the entries with that hash may begin at its end. */
    private int firstBlock(int hash) {
        int low = 0;
        int high = firstHashes.length - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (firstHashes[middle] < hash) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    /** Reads some blocks to the start of an array, checks them, and returns their length. */
    private int read(int from, int until, byte[] bytes) throws IOException {
        int length = (int) (offsets[until] - offsets[from]);
        file.read(offsets[from], ByteBuffer.wrap(bytes, 0, length));
        for (int block = from; block < until; block++) {
            int start = (int) (offsets[block] - offsets[from]);
            int end = (int) (offsets[block + 1] - offsets[from]) - CHECKSUM_BYTES;
            if (checksum(bytes, start, end, block) != EntryFormat.getInt(bytes, end)) {
                throw new IOException("A temporary file fails its checksum at byte " + offsets[block]);
            }
        }
        return length;
    }
}
