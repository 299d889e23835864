package io.flinklake.io.s3;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.io.PositionOutputStream;

/** An object to write. It appears, whole, when its stream is closed. */
record UploadedFile(S3Store store, OutputFile file) implements OutputFile {
    @Override
    public PositionOutputStream create() {
        return new Stream(store.call("create", location(), file::create));
    }

    @Override
    public PositionOutputStream createOrOverwrite() {
        return new Stream(store.call("create", location(), file::createOrOverwrite));
    }

    @Override
    public String location() {
        return file.location();
    }

    @Override
    public InputFile toInputFile() {
        return store.input(location());
    }

    @Override
    public String toString() {
        return location();
    }

    private final class Stream extends PositionOutputStream {
        private final PositionOutputStream upload;

        Stream(PositionOutputStream upload) {
            this.upload = upload;
        }

        @Override
        public long getPos() throws IOException {
            return upload.getPos();
        }

        @Override
        public void write(int value) throws IOException {
            upload.write(value);
        }

        @Override
        public void write(byte[] source, int offset, int count) throws IOException {
            upload.write(source, offset, count);
        }

        @Override
        public void close() {
            store.run("write", location(), () -> {
                try {
                    upload.close();
                } catch (IOException e) {
                    throw new UncheckedIOException("Cannot write " + location() + ": " + e, e);
                }
            });
        }
    }
}
