package io.flinklake.io;

import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.flink.core.fs.FSDataInputStream;
import org.apache.flink.core.fs.Path;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SeekableInputStream;

/** A file to read. Its streams do not buffer, so they fetch exactly the bytes asked for. */
final class FlinkInputFile implements InputFile {
    static final long UNKNOWN_LENGTH = -1;

    private final String location;
    private final Path path;
    private long length;

    FlinkInputFile(String location, long length) {
        this.location = location;
        this.path = new Path(location);
        this.length = length;
    }

    @Override
    public long getLength() {
        if (length < 0) {
            try {
                length = path.getFileSystem().getFileStatus(path).getLen();
            } catch (IOException e) {
                throw unreadable(e);
            }
        }
        return length;
    }

    @Override
    public SeekableInputStream newStream() {
        try {
            return new Stream(path.getFileSystem().open(path));
        } catch (IOException e) {
            // Java also throws FileNotFoundException when it lacks permission or a free file descriptor. A restart may
            // cure those, so they must not be reported as a missing file.
            throw e instanceof FileNotFoundException && exists()
                    ? FlinkFileIO.failure("read", location, e)
                    : unreadable(e);
        }
    }

    @Override
    public String location() {
        return location;
    }

    @Override
    public boolean exists() {
        try {
            return path.getFileSystem().exists(path);
        } catch (IOException e) {
            throw unreadable(e);
        }
    }

    @Override
    public String toString() {
        return location;
    }

    private RuntimeException unreadable(IOException cause) {
        return cause instanceof FileNotFoundException
                ? new NotFoundException(cause, "Cannot read %s: it is missing or not readable", location)
                : FlinkFileIO.failure("read", location, cause);
    }

    private final class Stream extends SeekableInputStream {
        private final FSDataInputStream in;

        Stream(FSDataInputStream in) {
            this.in = in;
        }

        @Override
        public long getPos() throws IOException {
            return in.getPos();
        }

        @Override
        public void seek(long position) throws IOException {
            try {
                in.seek(position);
            } catch (IOException e) {
                throw named(e);
            }
        }

        @Override
        public int read() throws IOException {
            try {
                return in.read();
            } catch (IOException e) {
                throw named(e);
            }
        }

        @Override
        public int read(byte[] target, int offset, int count) throws IOException {
            try {
                return in.read(target, offset, count);
            } catch (IOException e) {
                throw named(e);
            }
        }

        @Override
        public void close() throws IOException {
            in.close();
        }

        private IOException named(IOException cause) {
            return new IOException("Cannot read " + location + ": " + cause, cause);
        }
    }
}
