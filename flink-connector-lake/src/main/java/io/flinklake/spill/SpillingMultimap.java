package io.flinklake.spill;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.jspecify.annotations.Nullable;

/**
 * A hash table from byte strings to numbers, in which a key can have several. Its first pages are on the heap, and the
 * others are mapped from a temporary file. Entries cannot be removed. It is not thread-safe.
 *
 * <p>An entry is the address of the next one in its bucket, its hash, its number, the key's length, and the key. An
 * address is the number of a page, counted from 1, and an offset in it.
 */
public final class SpillingMultimap implements Closeable {
    private static final int HASH = Long.BYTES;
    private static final int VALUE = HASH + Integer.BYTES;
    private static final int LENGTH = VALUE + Integer.BYTES;
    private static final int KEY = LENGTH + Integer.BYTES;

    private static final int SMALLEST_PAGE = 16 << 10;
    private static final int LARGEST_PAGE = 16 << 20;
    private static final int BUCKETS_PER_PAGE = LARGEST_PAGE / Long.BYTES;

    private final List<ByteBuffer> entries = new ArrayList<>();
    private List<ByteBuffer> buckets = List.of();
    private long bucketCount;
    private long size;
    private long heapLeft;
    private @Nullable SpillFile file;

    public SpillingMultimap(long heapBytes) {
        this.heapLeft = heapBytes;
    }

    /** Adds a number under the first {@code length} bytes of an array. */
    public void add(byte[] key, int length, int value) throws IOException {
        if (size++ >= bucketCount) {
            grow();
        }
        ByteBuffer page = entries.isEmpty() ? null : entries.get(entries.size() - 1);
        if (page == null || page.remaining() < KEY + length) {
            int usual = page == null ? SMALLEST_PAGE : (int) Math.min(LARGEST_PAGE, 2L * page.capacity());
            page = allocate(Math.max(usual, KEY + length));
            entries.add(page);
        }
        int offset = page.position();
        page.putLong(0).putInt(hash(key, length)).putInt(value).putInt(length).put(key, 0, length);
        link(entries.size(), offset);
    }

    /** Whether one of the key's numbers passes a test. They are tried from the last added to the first. */
    public boolean anyMatch(byte[] key, int length, IntPredicate test) {
        if (size == 0) {
            return false;
        }
        int hash = hash(key, length);
        for (long address = bucketPage(hash).getLong(bucketOffset(hash)); address != 0; ) {
            ByteBuffer page = entries.get((int) (address >>> Integer.SIZE) - 1);
            int offset = (int) address;
            if (page.getInt(offset + HASH) == hash
                    && test.test(page.getInt(offset + VALUE))
                    && page.slice(offset + KEY, page.getInt(offset + LENGTH)).equals(ByteBuffer.wrap(key, 0, length))) {
                return true;
            }
            address = page.getLong(offset);
        }
        return false;
    }

    @Override
    public void close() throws IOException {
        entries.clear();
        buckets = List.of();
        if (file != null) {
            file.close();
        }
    }

    private void grow() throws IOException {
        bucketCount = Math.max(SMALLEST_PAGE / Long.BYTES, 4 * bucketCount);
        buckets.stream().filter(ByteBuffer::hasArray).forEach(page -> heapLeft += page.capacity());
        buckets = new ArrayList<>();
        for (long left = bucketCount; left > 0; left -= BUCKETS_PER_PAGE) {
            buckets.add(allocate((int) Math.min(left, BUCKETS_PER_PAGE) * Long.BYTES));
        }
        for (int number = 1; number <= entries.size(); number++) {
            ByteBuffer page = entries.get(number - 1);
            for (int offset = 0; offset < page.position(); offset += KEY + page.getInt(offset + LENGTH)) {
                link(number, offset);
            }
        }
    }

    /** Makes an entry the first of its bucket. */
    private void link(int pageNumber, int offset) {
        ByteBuffer page = entries.get(pageNumber - 1);
        int hash = page.getInt(offset + HASH);
        page.putLong(offset, bucketPage(hash).getLong(bucketOffset(hash)));
        bucketPage(hash).putLong(bucketOffset(hash), ((long) pageNumber << Integer.SIZE) | offset);
    }

    private ByteBuffer bucketPage(int hash) {
        return buckets.get((int) (bucket(hash) / BUCKETS_PER_PAGE));
    }

    private int bucketOffset(int hash) {
        return (int) (bucket(hash) % BUCKETS_PER_PAGE) * Long.BYTES;
    }

    private long bucket(int hash) {
        return Integer.toUnsignedLong(hash) & (bucketCount - 1);
    }

    private ByteBuffer allocate(int bytes) throws IOException {
        if (bytes <= heapLeft) {
            heapLeft -= bytes;
            return ByteBuffer.allocate(bytes);
        }
        if (file == null) {
            file = new SpillFile();
        }
        return file.map(bytes);
    }

    private static int hash(byte[] key, int length) {
        return BinarySegmentUtils.hash(new MemorySegment[] {MemorySegmentFactory.wrap(key)}, 0, length);
    }
}
