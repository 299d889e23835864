package io.flinklake.parquet;

import io.flinklake.parquet.decode.Decompressor;
import io.flinklake.parquet.decode.Scratch;
import io.flinklake.predicate.Verdict;
import java.util.function.Supplier;

/** What the readers of one scan share. */
final class ScanContext implements AutoCloseable {
    /** The most that one row group keeps of pages that it will need again. */
    private static final long PAGE_CACHE_BYTES = 24 << 20;

    final FileBytes file;
    final ScanCounts counts;
    final Decompressor decompressor = new Decompressor();
    final Scratch scratch = new Scratch();
    private final boolean trustsMatches;
    private long cacheRoom;

    ScanContext(ByteSource source, ScanCounts counts, boolean trustsMatches) {
        this.trustsMatches = trustsMatches;
        this.file = new FileBytes(source, counts);
        this.counts = counts;
    }

    /** As much of a verdict from the file's metadata as counts: see {@link ReadOptions#checksMatches}. */
    Verdict trusted(Verdict verdict) {
        return verdict == Verdict.MUST_MATCH && !trustsMatches ? Verdict.MIGHT_MATCH : verdict;
    }

    void startRowGroup() {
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

    /** Runs a step, and names the file and the column in its failure. */
    <T> T naming(String column, Supplier<T> step) {
        return ParquetException.naming(file.name(), column, step);
    }

    @Override
    public void close() {
        file.release();
        decompressor.close();
    }
}
