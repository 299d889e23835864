package io.flinklake.io.s3;

import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.util.concurrent.ThreadLocalRandom;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** An object that is only ever read by closed ranges, so that no request fetches more than was asked for. */
public final class RangedFile implements InputFile {
    private static final int RANGE_NOT_SATISFIABLE = 416;

    private final S3Store store;
    private final InputFile file;

    RangedFile(S3Store store, InputFile file) {
        this.store = store;
        this.file = file;
    }

    @Override
    public long getLength() {
        return store.call("read", location(), file::getLength);
    }

    @Override
    public SeekableInputStream newStream() {
        return new RangedStream(this);
    }

    @Override
    public String location() {
        return file.location();
    }

    @Override
    public boolean exists() {
        return store.call("reach", location(), file::exists);
    }

    @Override
    public String toString() {
        return location();
    }

    /** One request, which any thread may make. The SDK retries until the body begins, and this does from there on. */
    public void readFully(long offset, byte[] into, int at, int count) throws IOException {
        if (count == 0) {
            return;
        }
        for (int retries = 0; ; retries++) {
            IOException cut;
            try {
                store.run("read", location(), () -> request(offset, into, at, count));
                return;
            } catch (BodyFailure e) {
                cut = e.reason;
            } catch (UncheckedIOException e) {
                throw e.getCause();
            }
            if (cut instanceof EOFException) {
                throw cut;
            }
            if (retries >= store.settings.s3RetryNumRetries()) {
                throw new IOException(
                        "Cannot read %s: the connection broke %d times (%s). Check the network, or raise 's3.retry.num-retries'."
                                .formatted(location(), retries + 1, cut),
                        cut);
            }
            pause(retries);
        }
    }

    private void request(long offset, byte[] into, int at, int count) {
        try (SeekableInputStream stream = file.newStream()) {
            ((RangeReadable) stream).readFully(offset, into, at, count);
        } catch (IOException e) {
            throw new BodyFailure(e);
        } catch (S3Exception e) {
            throw e.statusCode() == RANGE_NOT_SATISFIABLE
                    ? new BodyFailure(new EOFException("Cannot read " + location() + ": it ends before " + offset))
                    : e;
        }
    }

    private void pause(int retries) throws InterruptedIOException {
        long longest =
                Math.min(store.settings.s3RetryMaxWaitMs(), store.settings.s3RetryMinWaitMs() << Math.min(retries, 20));
        try {
            Thread.sleep(ThreadLocalRandom.current().nextLong(longest + 1));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("Cannot read " + location() + ": interrupted");
        }
    }

    private static final class BodyFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final IOException reason;

        BodyFailure(IOException reason) {
            super(reason);
            this.reason = reason;
        }
    }
}
