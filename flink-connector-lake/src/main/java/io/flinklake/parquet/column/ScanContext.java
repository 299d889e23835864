package io.flinklake.parquet.column;

import io.flinklake.parquet.decode.Decompressor;
import io.flinklake.parquet.decode.Scratch;
import io.flinklake.parquet.format.Codec;
import io.flinklake.parquet.format.PageHeader;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.FileBytes;
import io.flinklake.parquet.io.ParquetException;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.MatchResult;
import io.flinklake.spill.SpillFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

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

    /** Holds the current row group's large pages. */
    private @Nullable SpillFile largePages;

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
        release();
        cacheRoom = PAGE_CACHE_BYTES;
    }

    boolean reserveCache(int bytes) {
        if (bytes > cacheRoom) {
            return false;
        }
        cacheRoom -= bytes;
        return true;
    }

    /** Decompresses the page at an offset into a temporary file. The result is valid until the row group ends. */
    ByteBuffer spill(Codec codec, PageHeader header, long offset) {
        file.checkInside(offset, header.storedSize());

        try (SpillFile compressed = new SpillFile()) {
            ByteBuffer body = compressed.map(header.compressedSize());
            byte[] piece = new byte[1 << 20];
            for (int at = 0; at < body.limit(); ) {
                int length = Math.min(piece.length, body.limit() - at);
                file.read(offset + header.length() + at, piece, 0, length);
                body.put(at, piece, 0, length);
                at += length;
            }
            Decompressor.checkSize(codec, header, body);
            if (largePages == null) {
                largePages = new SpillFile();
            }
            ByteBuffer page = largePages.map(header.uncompressedSize());
            decompressor.decompress(codec, header, body, page);
            return page;
        } catch (IOException e) {
            throw new UncheckedIOException(
                    new IOException("a large page cannot be spilled. Check the free space in 'io.tmp.dirs': " + e, e));
        }
    }

    private void release() {
        file.release();
        SpillFile spilled = largePages;
        largePages = null;
        try {
            if (spilled != null) {
                spilled.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a step, and adds the file and column names to any failure. */
    public <T> T naming(String column, Supplier<T> step) {
        return ParquetException.naming(file.name(), column, step);
    }

    @Override
    public void close() {
        release();
        decompressor.close();
    }
}
