package io.flinklake.io.store;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.apache.iceberg.exceptions.AlreadyExistsException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** An object to write. It appears, whole, when its stream is closed. */
public record UploadedFile(StoreAccess access, String location) implements OutputFile {
    @Override
    public PositionOutputStream create() {
        if (!ImmutableFiles.hasUniqueName(location) && toInputFile().exists()) {
            throw new AlreadyExistsException("Cannot create %s: it exists", location);
        }
        return createOrOverwrite();
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
        try {
            return access.isRenewable() ? staged() : direct();
        } catch (IOException e) {
            throw failure(e);
        }
    }

    @Override
    public InputFile toInputFile() {
        return new RangedFile(access, location, RangedFile.UNKNOWN_LENGTH);
    }

    @Override
    public String toString() {
        return location;
    }

    private PositionOutputStream direct() {
        return access.call("create", location, store -> {
            OutputStream upload = store.io.newOutputFile(location).createOrOverwrite();
            return new Stream(upload, () -> {
                try {
                    upload.close();
                } catch (IOException e) {
                    throw store.explained("write", location, new UncheckedIOException(e));
                } catch (RuntimeException e) {
                    throw store.explained("write", location, e);
                }
            });
        });
    }

    /** A file may stay open for longer than vended credentials last, so it waits on the local disk until it is closed. */
    private PositionOutputStream staged() throws IOException {
        Path folder = Path.of(access.grant()
                .options()
                .getOrDefault(S3FileIOProperties.STAGING_DIRECTORY, System.getProperty("java.io.tmpdir")));
        FileChannel file = FileChannel.open(
                Files.createTempFile(Files.createDirectories(folder), "lake-upload-", ""),
                StandardOpenOption.READ,
                StandardOpenOption.WRITE,
                StandardOpenOption.DELETE_ON_CLOSE);
        OutputStream buffer = new BufferedOutputStream(Channels.newOutputStream(file));
        return new Stream(buffer, () -> {
            try (file) {
                buffer.flush();
                access.run("write", location, store -> {
                    try (OutputStream upload = store.io.newOutputFile(location).createOrOverwrite()) {
                        Channels.newInputStream(file.position(0)).transferTo(upload);
                    } catch (IOException e) {
                        throw new UncheckedIOException(e);
                    }
                });
            } catch (IOException e) {
                throw failure(e);
            }
        });
    }

    private UncheckedIOException failure(IOException cause) {
        return new UncheckedIOException("Cannot write " + location + ": " + cause, cause);
    }

    private static final class Stream extends PositionOutputStream {
        private final OutputStream target;
        private final Runnable finish;
        private long position;
        private boolean closed;

        Stream(OutputStream target, Runnable finish) {
            this.target = target;
            this.finish = finish;
        }

        @Override
        public long getPos() {
            return position;
        }

        @Override
        public void write(int value) throws IOException {
            target.write(value);
            position++;
        }

        @Override
        public void write(byte[] source, int offset, int count) throws IOException {
            target.write(source, offset, count);
            position += count;
        }

        @Override
        public void close() {
            if (!closed) {
                closed = true;
                finish.run();
            }
        }
    }
}
