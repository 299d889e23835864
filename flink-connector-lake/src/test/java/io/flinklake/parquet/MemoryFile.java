package io.flinklake.parquet;

import io.flinklake.parquet.format.ByteRange;
import java.util.ArrayList;
import java.util.List;

/** A file in memory that notes each read. */
final class MemoryFile implements ByteSource {
    final List<ByteRange> reads = new ArrayList<>();
    private final byte[] bytes;

    MemoryFile(byte[] bytes) {
        this.bytes = bytes;
    }

    /** The bytes that were read, each counted as often as it was. */
    long bytesRead() {
        return reads.stream().mapToLong(ByteRange::length).sum();
    }

    @Override
    public String name() {
        return "memory.parquet";
    }

    @Override
    public long length() {
        return bytes.length;
    }

    @Override
    public void readFully(long offset, byte[] into, int at, int length) {
        reads.add(new ByteRange(offset, offset + length));
        System.arraycopy(bytes, (int) offset, into, at, length);
    }

    @Override
    public void close() {}
}
