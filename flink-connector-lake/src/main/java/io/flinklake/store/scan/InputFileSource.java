package io.flinklake.store.scan;

import io.flinklake.parquet.ByteSource;
import io.flinklake.parquet.ParquetFile;
import io.flinklake.parquet.ScanCounts;
import java.io.EOFException;
import java.io.IOException;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.SeekableInputStream;

/** Lets the Parquet reader read a file through Iceberg's file access. */
public final class InputFileSource implements ByteSource {
    private final String name;
    private final long length;
    private final SeekableInputStream stream;
    private long position;

    public InputFileSource(FileIO io, String path, long length) {
        this.name = path;
        this.length = length;
        this.stream = io.newInputFile(path, length).newStream();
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
    public void readFully(long offset, byte[] into, int at, int count) throws IOException {
        if (position != offset) {
            stream.seek(offset);
        }
        position = -1;
        try {
            IOUtil.readFully(stream, into, at, count);
        } catch (EOFException e) {
            throw new EOFException("it is shorter than the " + length + " bytes on record. Restore it from a copy");
        }
        position = offset + count;
    }

    @Override
    public void close() throws IOException {
        stream.close();
    }
}
