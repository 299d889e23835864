package io.flinklake.io;

import io.flinklake.io.s3.RangedFile;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.io.ByteSource;
import io.flinklake.parquet.io.ScanCounts;
import java.io.EOFException;
import java.io.IOException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;
import org.jspecify.annotations.Nullable;

/** Lets the Parquet reader read a file through Iceberg's file access. */
public final class InputFileSource implements ByteSource {
    private final String name;
    private final long length;
    private final SeekableInputStream stream;
    private final @Nullable RangedFile remote;
    private final @Nullable String version;
    private long position;

    public InputFileSource(FileIO io, String path, long length) {
        this.name = path;
        this.length = length;
        InputFile file = io.newInputFile(path, length);
        String before = FileVersions.of(file, length);
        this.stream = file.newStream();
        this.version = before != null && before.equals(FileVersions.of(file, length)) ? before : null;
        this.remote = file instanceof RangedFile ranged ? ranged : null;
    }

    public static ParquetFile open(FileIO io, String path, long length, ScanCounts counts) {
        return ParquetFile.open(new InputFileSource(io, path, length), counts);
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long length() {
        return length;
    }

    @Override
    public boolean isRemote() {
        return remote != null;
    }

    @Override
    public @Nullable String version() {
        return version;
    }

    @Override
    public void readFully(long offset, byte[] into, int at, int count) throws IOException {
        try {
            if (remote != null) {
                remote.readFully(offset, into, at, count);
            } else {
                readStream(offset, into, at, count);
            }
        } catch (EOFException e) {
            throw new EOFException("it is shorter than the " + length + " bytes on record. Restore it from a copy");
        }
    }

    private void readStream(long offset, byte[] into, int at, int count) throws IOException {
        if (position != offset) {
            stream.seek(offset);
        }
        position = -1;
        IOUtil.readFully(stream, into, at, count);
        position = offset + count;
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }
}
