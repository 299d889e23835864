package io.flinklake.io;

import io.flinklake.io.store.StoreKind;
import io.flinklake.io.threads.FileFutures;
import io.flinklake.io.threads.IcebergThreadPools;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.io.RecentReads;
import io.flinklake.parquet.io.ScanCounts;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.apache.iceberg.io.FileIO;

/**
 * Fetches the ends of the remote files that a scan will open next, so that their requests overlap. The end of a Parquet
 * file is its footer, and a small file is fetched whole. One thread uses an instance.
 */
public final class ReadAhead {
    /** How many files are worth announcing at a time. */
    public static final int FILES = 8;

    private static final int WHOLE_BYTES = 1 << 20;
    private static final ExecutorService POOL = IcebergThreadPools.newFixedThreadPool("lake-read-ahead", 16);

    private final FileIO io;
    private final Map<String, Future<byte[]>> ends = new HashMap<>();

    public ReadAhead(FileIO io) {
        this.io = io;
    }

    /** Starts to fetch those of the files that are remote, and forgets any others. The map has each file's length. */
    public void announce(Map<String, Long> files) {
        ends.keySet().retainAll(files.keySet());
        files.forEach((path, length) -> {
            if (StoreKind.isRemote(path)) {
                ends.computeIfAbsent(path, any -> POOL.submit(() -> fetchEnd(path, length)));
            }
        });
    }

    public ParquetFile open(String path, long length, ScanCounts counts) {
        Future<byte[]> end = ends.get(path);
        return ParquetFile.open(new InputFileSource(io, path, length, end == null ? new byte[0] : await(end)), counts);
    }

    private byte[] fetchEnd(String path, long length) throws IOException {
        byte[] end = new byte[length <= WHOLE_BYTES ? (int) length : RecentReads.TAIL_BYTES];
        try (InputFileSource file = new InputFileSource(io, path, length)) {
            file.readFully(length - end.length, end, 0, end.length);
        }
        return end;
    }

    private static byte[] await(Future<byte[]> end) {
        try {
            return FileFutures.await(end);
        } catch (IOException e) {
            throw new UncheckedIOException(e.getMessage(), e);
        }
    }
}
