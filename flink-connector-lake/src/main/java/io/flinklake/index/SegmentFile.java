package io.flinklake.index;

import static java.util.Objects.requireNonNull;

import io.flinklake.io.InputFileSource;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.ScanCounts;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.CRC32;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.iceberg.io.FileIO;

/**
 * The Parquet file of a segment, with checksums for its tail (the page indexes and the footer). Parquet has checksums
 * only for pages, and a corrupt bound in the tail would lose rows.
 *
 * @param tailStart the offset at which the pages end and the tail starts
 * @param tailChecks the CRC-32 of each block of the tail
 */
public record SegmentFile(String path, long length, long tailStart, List<Integer> tailChecks) {
    private static final int BLOCK_BYTES = 4096;

    /** Takes the checksums of a file that has just been written. */
    static SegmentFile of(FileIO io, String path, long length) throws IOException {
        ByteSource source = new InputFileSource(io, path, length);
        try (ParquetFile file = ParquetFile.open(source, new ScanCounts())) {
            long start = file.endOfPages();
            List<Integer> checks = new ArrayList<>();
            // Read many blocks at once, since each read may be a request to an object store.
            byte[] blocks = new byte[(int) Math.min(256L * BLOCK_BYTES, length - start)];
            for (long at = start; at < length; at += blocks.length) {
                int size = (int) Math.min(blocks.length, length - at);
                source.readFully(at, blocks, 0, size);
                for (int from = 0; from < size; from += BLOCK_BYTES) {
                    checks.add(checksum(blocks, from, Math.min(BLOCK_BYTES, size - from)));
                }
            }
            return new SegmentFile(path, length, start, checks);
        }
    }

    ParquetFile open(FileIO io, ScanCounts counts) {
        return ParquetFile.open(new Checked(this, new InputFileSource(io, path, length)), counts);
    }

    void write(DataOutputView out) throws IOException {
        out.writeLong(length);
        out.writeLong(tailStart);
        out.writeInt(tailChecks.size());
        for (int check : tailChecks) {
            out.writeInt(check);
        }
    }

    static SegmentFile read(String path, DataInputView in) throws IOException {
        long length = in.readLong();
        long tailStart = in.readLong();
        List<Integer> checks = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            checks.add(in.readInt());
        }
        return new SegmentFile(path, length, tailStart, checks);
    }

    static int checksum(byte[] bytes, int from, int size) {
        CRC32 sum = new CRC32();
        sum.update(bytes, from, size);
        return (int) sum.getValue();
    }

    @Override
    public String toString() {
        return path;
    }

    /**
     * Reads the tail in whole blocks and verifies their checksums. It caches some blocks, because every lookup reads
     * the same page indexes.
     */
    private static final class Checked implements ByteSource {
        private static final int KEPT_BLOCKS = 128;

        private final SegmentFile file;
        private final ByteSource source;
        private final Map<Integer, byte[]> kept = new HashMap<>();

        Checked(SegmentFile file, ByteSource source) {
            this.file = file;
            this.source = source;
        }

        @Override
        public String name() {
            return file.path;
        }

        @Override
        public long length() {
            return file.length;
        }

        @Override
        public boolean isRemote() {
            return source.isRemote();
        }

        @Override
        public void readFully(long offset, byte[] into, int at, int count) throws IOException {
            int plain = (int) Math.max(0, Math.min(count, file.tailStart - offset));
            if (plain > 0) {
                source.readFully(offset, into, at, plain);
            }
            if (plain < count) {
                readTail(offset, into, at, count, plain);
            }
        }

        /** Synchronized because several threads may read a remote file at once. */
        private synchronized void readTail(long offset, byte[] into, int at, int count, int plain) throws IOException {
            if (kept.size() > KEPT_BLOCKS) {
                kept.clear();
            }
            int last = (int) ((offset + count - 1 - file.tailStart) / BLOCK_BYTES);
            for (int done = plain; done < count; ) {
                long inTail = offset + done - file.tailStart;
                int number = (int) (inTail / BLOCK_BYTES);
                if (!kept.containsKey(number)) {
                    load(number, last);
                }
                byte[] block = requireNonNull(kept.get(number));
                int from = (int) (inTail % BLOCK_BYTES);
                int size = Math.min(count - done, BLOCK_BYTES - from);
                System.arraycopy(block, from, into, at + done, size);
                done += size;
            }
        }

        private void load(int first, int last) throws IOException {
            long start = file.tailStart + (long) first * BLOCK_BYTES;
            byte[] blocks = new byte[(int) Math.min((last - first + 1L) * BLOCK_BYTES, file.length - start)];
            source.readFully(start, blocks, 0, blocks.length);
            for (int from = 0; from < blocks.length; from += BLOCK_BYTES) {
                byte[] block = Arrays.copyOfRange(blocks, from, Math.min(blocks.length, from + BLOCK_BYTES));
                if (checksum(block, 0, block.length) != file.tailChecks.get(first + from / BLOCK_BYTES)) {
                    throw new IOException("its metadata fails its checksum");
                }
                kept.put(first + from / BLOCK_BYTES, block);
            }
        }

        @Override
        public void close() throws IOException {
            source.close();
        }
    }
}
