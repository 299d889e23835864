package io.flinklake.io.s3;

import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.temporal.ChronoUnit;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import software.amazon.awssdk.services.s3.model.S3Exception;

/** An S3 object that is read only with bounded range requests, so that none fetches more than was asked for. */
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

    /**
     * Reads a range with one request, and is thread-safe. The SDK retries failures until the response body begins, and
     * this method retries those that happen later.
     */
    public void readFully(long offset, byte[] into, int at, int count) throws IOException {
        if (count == 0) {
            return;
        }
        long minWait = Math.max(1, store.settings.s3RetryMinWaitMs());
        RetryPolicy<Object> retry = RetryPolicy.builder()
                .handleIf(e -> e instanceof BodyFailure body && !(body.reason instanceof EOFException))
                .withMaxRetries(store.settings.s3RetryNumRetries())
                .withBackoff(minWait, Math.max(minWait + 1, store.settings.s3RetryMaxWaitMs()), ChronoUnit.MILLIS)
                .withJitter(0.5)
                .build();
        try {
            Failsafe.with(retry).run(() -> store.run("read", location(), () -> request(offset, into, at, count)));
        } catch (BodyFailure e) {
            throw e.reason instanceof EOFException
                    ? e.reason
                    : new IOException(
                            "Cannot read %s: the connection broke %d times (%s). Check the network, or raise 's3.retry.num-retries'."
                                    .formatted(location(), store.settings.s3RetryNumRetries() + 1, e.reason),
                            e.reason);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (FailsafeException e) {
            throw new InterruptedIOException("Cannot read " + location() + ": interrupted");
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

    private static final class BodyFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        final IOException reason;

        BodyFailure(IOException reason) {
            super(reason);
            this.reason = reason;
        }
    }
}
