package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.Decompressor;
import io.flinklake.parquet.decode.Scratch;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.FileBytes;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.MatchResult;
import java.util.function.Supplier;

/** The file, buffers and counters that the column readers of one scan share. */
public final class ScanContext implements AutoCloseable {
    /** The most bytes of decompressed pages that one row group caches for a later pass. */
    private static final long PAGE_CACHE_BYTES = 24 << 20;

    public final FileBytes file;
    final ScanCounts counts;
    final Decompressor decompressor = new Decompressor();
    final Scratch scratch = new Scratch();
    private final boolean trustsMatches;
    private long cacheRoom;

    public ScanContext(ByteSource source, ScanCounts counts, boolean trustsMatches) {
        this.trustsMatches = trustsMatches;
        this.file = new FileBytes(source, counts);
        this.counts = counts;
    }

    /**
     * Weakens MUST_MATCH to MIGHT_MATCH unless the file's metadata is trusted to prove a match. See
     * {@code ReadOptions.checksMatches}.
     */
    public MatchResult trusted(MatchResult verdict) {
        return verdict == MatchResult.MUST_MATCH && !trustsMatches ? MatchResult.MIGHT_MATCH : verdict;
    }

    public void startRowGroup() {
        file.release();
        cacheRoom = PAGE_CACHE_BYTES;
    }

    boolean reserveCache(int bytes) {
        if (bytes > cacheRoom) {
            return false;
        }
        cacheRoom -= bytes;
        return true;
    }

    /** Runs a step, and adds the file and column names to any failure. */
    public <T> T naming(String column, Supplier<T> step) {
        return ParquetException.naming(file.name(), column, step);
    }

    @Override
    public void close() {
        file.release();
        decompressor.close();
    }
}
