package io.flinklake.io;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileAlreadyExistsException;
import org.apache.flink.core.fs.FSDataOutputStream;
import org.apache.flink.core.fs.FileSystem.WriteMode;
import org.apache.flink.core.fs.Path;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** A file to write. On a local disk, closing its stream syncs both the content and the directory entry. */
final class FlinkOutputFile implements OutputFile {
    private static final int BUFFER_BYTES = 64 * 1024;

    private final String location;
    private final Path path;

    FlinkOutputFile(String location) {
        this.location = location;
        this.path = new Path(location);
    }

    @Override
    public PositionOutputStream create() {
        return open(WriteMode.NO_OVERWRITE);
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
        return open(WriteMode.OVERWRITE);
    }

    @Override
    public String location() {
        return location;
    }

    @Override
    public InputFile toInputFile() {
        return new FlinkInputFile(location, FlinkInputFile.UNKNOWN_LENGTH);
    }

    @Override
    public String toString() {
        return location;
    }

    private PositionOutputStream open(WriteMode mode) {
        try {
            if (mode == WriteMode.OVERWRITE && LocalDisk.holds(path)) {
                LocalDisk.dropHadoopChecksum(path);
            }
            return new Stream(path.getFileSystem().create(path, mode));
        } catch (FileAlreadyExistsException e) {
            throw new AlreadyExistsException(e, "Cannot create %s: %s", location, e);
        } catch (IOException e) {
            throw FlinkFileIO.failure("create", location, e);
        }
    }

    private final class Stream extends PositionOutputStream {
        private final FSDataOutputStream file;
        private final OutputStream buffer;
        private long position;
        private boolean closed;

        Stream(FSDataOutputStream file) {
            this.file = file;
            this.buffer = new BufferedOutputStream(file, BUFFER_BYTES);
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            try {
                buffer.write(value);
                position++;
            } catch (IOException e) {
                throw named(e);
            }
        }

        @Override
        public void write(byte[] source, int offset, int count) throws IOException {
            try {
                buffer.write(source, offset, count);
                position += count;
            } catch (IOException e) {
                throw named(e);
            }
        }

        @Override
        public void close() throws IOException {
            if (closed) {
                return;
            }
            closed = true;
            try (file) {
                buffer.flush();
                if (LocalDisk.holds(path)) {
                    file.sync();
                    LocalDisk.syncFolder(path.getParent());
                }
            } catch (IOException e) {
                throw named(e);
            }
        }

        private IOException named(IOException cause) {
            return new IOException("Cannot write " + location + ": " + cause, cause);
        }
    }
}
