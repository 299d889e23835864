package io.flinklake.parquet.format;

/** The bytes of a file from {@code start} (inclusive) to {@code end} (exclusive). */
public record ByteRange(long start, long end) {
    public static final ByteRange WHOLE_FILE = new ByteRange(0, Long.MAX_VALUE);

    public long length() {
        return end - start;
    }

    public boolean contains(long offset) {
        return offset >= start && offset < end;
    }
}
