package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.PageInput;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import io.flinklake.parquet.format.PageHeader;
import io.flinklake.parquet.io.FileBytes;
import java.nio.ByteBuffer;

/** A sliding window over a file. As long as it moves forward, it fetches no byte twice. */
public final class ReadBuffer {
    /** Enough for a page header without long statistics. */
    public static final int HEADER_GUESS = 96;

    /** How far a page may exceed its chunk's declared size, from which old writers omitted the dictionary header. */
    private static final int CHUNK_SLACK = 1 << 20;

    private final FileBytes file;
    private final long largest;
    private byte[] bytes = {};
    private long start;
    private int length;

    public ReadBuffer(FileBytes file) {
        this.file = file;
        this.largest = file.length();
    }

    /** Creates a buffer for a chunk's pages, which rejects a page that is larger than the chunk. */
    public ReadBuffer(Chunk chunk) {
        this.file = chunk.context.file;
        this.largest = chunk.metadata.pages().bytes().length() + CHUNK_SLACK;
    }

    /** The array into which {@link #fill} points. */
    public byte[] bytes() {
        return bytes;
    }

    /** The stored bytes after the header of the page that {@link #fill} has put at an index. */
    ByteBuffer body(PageHeader header, int at) {
        return ByteBuffer.wrap(bytes).slice(at + header.length(), header.compressedSize());
    }

    boolean holds(long offset, int needed) {
        return offset >= start && offset + needed <= start + length;
    }

    /**
     * Makes {@code needed} bytes from {@code offset} available, and returns their index in {@link #bytes}. If it has to
     * read the file, it reads ahead to {@code wantedEnd}.
     */
    public int fill(long offset, int needed, long wantedEnd) {
        if (holds(offset, needed)) {
            return (int) (offset - start);
        }
        file.checkInside(offset, needed);
        FormatException.check(needed <= largest, "a page is larger than its column");
        Limit.PAGE.check(needed);
        int size = (int) Math.max(needed, Math.min(wantedEnd, file.length()) - offset);
        int kept = holds(offset, 1) ? (int) (start + length - offset) : 0;
        byte[] target = bytes.length >= size + PageInput.PADDING ? bytes : new byte[size + PageInput.PADDING];
        System.arraycopy(bytes, length - kept, target, 0, kept);
        bytes = target;
        length = 0;
        file.read(offset + kept, bytes, kept, size - kept);
        start = offset;
        length = size;
        return 0;
    }

    /** Parses the page header at {@code offset}. Its length is unknown, so this retries with more bytes as needed. */
    public PageHeader header(long offset, long wantedEnd) {
        int needed = 1;
        while (true) {
            int at = fill(offset, needed, wantedEnd);
            try {
                return new PageHeader(bytes, at, length);
            } catch (FormatException.Truncated e) {
                long left = file.length() - offset;
                if (length - at >= left) {
                    throw e;
                }
                needed = (int) Math.min(Math.min(left, Integer.MAX_VALUE - 64), 2L * (length - at) + HEADER_GUESS);
            }
        }
    }
}
