package io.flinklake.parquet;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.io.ByteSource;
import java.util.ArrayList;
import java.util.List;

/** A file in memory that notes each read. */
final class MemoryFile implements ByteSource {
    final List<ByteRange> reads = new ArrayList<>();
    private final byte[] bytes;
    private boolean remote;

    MemoryFile(byte[] bytes) {
        this.bytes = bytes;
    }

    /** Makes the reader treat it as an object of a store. */
    MemoryFile remote() {
        remote = true;
        return this;
    }

    @Override
    public boolean isRemote() {
        return remote;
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
    public synchronized void readFully(long offset, byte[] into, int at, int length) {
        reads.add(new ByteRange(offset, offset + length));
        System.arraycopy(bytes, (int) offset, into, at, length);
    }

    @Override
    public void close() {}
}
