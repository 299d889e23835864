package io.flinklake.io;

import io.flinklake.io.store.RangedFile;
import io.flinklake.io.store.StoreKind;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.ScanCounts;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Lets the Parquet reader read a file through Iceberg's file access. */
public final class InputFileSource implements ByteSource {
    private final InputFile file;
    private final long length;
    private final byte[] end;
    private final boolean isRemote;
    private final @Nullable String version;

    /** The open streams that no read is using. A remote file has one for each concurrent read. */
    private final Deque<SeekableInputStream> idle = new ArrayDeque<>();

    private boolean isClosed;

    public InputFileSource(FileIO io, String path, long length) {
        this(io, path, length, new byte[0]);
    }

    /** Creates a source for a file whose last bytes have been fetched already. */
    InputFileSource(FileIO io, String path, long length, byte[] end) {
        this.end = end;
        this.file = io.newInputFile(path, length);
        this.length = length;
        this.isRemote = StoreKind.isRemote(path);
        String before = FileVersions.of(file, length);
        if (!(file instanceof RangedFile)) {
            idle.push(file.newStream());
        }
        this.version = before != null && before.equals(FileVersions.of(file, length)) ? before : null;
    }

    public static ParquetFile open(FileIO io, String path, long length, ScanCounts counts) {
        return ParquetFile.open(new InputFileSource(io, path, length), counts);
    }

    @Override
    public String name() {
        return file.location();
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public boolean isRemote() {
        return isRemote;
    }

    @Override
    public @Nullable String version() {
        return version;
    }

    @Override
    public void readFully(long offset, byte[] into, int at, int count) throws IOException {
        try {
            long endStart = length - end.length;
            if (offset >= endStart && offset + count <= length) {
                System.arraycopy(end, (int) (offset - endStart), into, at, count);
            } else if (file instanceof RangedFile ranged) {
                ranged.readFully(offset, into, at, count);
            } else {
                readStream(offset, into, at, count);
            }
        } catch (EOFException e) {
            throw new EOFException("it is shorter than the " + length + " bytes on record. Restore it from a copy");
        }
    }

    @Override
    public synchronized void close() throws IOException {
        isClosed = true;
        while (!idle.isEmpty()) {
            idle.pop().close();
        }
    }

    private void readStream(long offset, byte[] into, int at, int count) throws IOException {
        SeekableInputStream stream = take().orElseGet(file::newStream);
        try {
            if (stream.getPos() != offset) {
                stream.seek(offset);
            }
            IOUtil.readFully(stream, into, at, count);
        } finally {
            giveBack(stream);
        }
    }

    private synchronized Optional<SeekableInputStream> take() {
        return Optional.ofNullable(idle.poll());
    }

    private synchronized void giveBack(SeekableInputStream stream) throws IOException {
        idle.push(stream);
        if (isClosed) {
            close();
        }
    }
}
