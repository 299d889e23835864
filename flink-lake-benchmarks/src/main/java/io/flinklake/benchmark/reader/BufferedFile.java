package io.flinklake.benchmark.reader;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.SeekableInputStream;

/** A buffered local file for parquet-java, whose own class makes a system call for each byte of a page index. */
record BufferedFile(Path path) implements InputFile {
    @Override
    public long getLength() throws IOException {
        return Files.size(path);
    }

    @Override
    public SeekableInputStream newStream() throws IOException {
        Buffer buffer = new Buffer(FileChannel.open(path));
        return new DelegatingSeekableInputStream(buffer) {
            @Override
            public long getPos() throws IOException {
                return buffer.position();
            }

            @Override
            public void seek(long position) throws IOException {
                buffer.seek(position);
            }
        };
    }

    private static final class Buffer extends BufferedInputStream {
        private static final int BYTES = 4096;

        private final FileChannel file;

        Buffer(FileChannel file) {
            super(Channels.newInputStream(file), BYTES);
            this.file = file;
        }

        long position() throws IOException {
            return file.position() - (count - pos);
        }

        void seek(long position) throws IOException {
            file.position(position);
            pos = count;
        }
    }
}
