package io.flinklake.io.store;

import dev.failsafe.Failsafe;
import dev.failsafe.FailsafeException;
import dev.failsafe.RetryPolicy;
import java.io.EOFException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.apache.iceberg.inmemory.InMemoryInputFile;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.services.s3.model.S3Exception;

/**
 * An object to read. Iceberg's metadata is fetched whole, with one request, and is cached. Any other file is read with
 * bounded range requests, so that none fetches more than was asked for.
 */
public final class RangedFile implements InputFile {
    public static final long UNKNOWN_LENGTH = -1;
    private static final int RANGE_NOT_SATISFIABLE = 416;
    private static final Pattern METADATA = Pattern.compile("(\\.metadata\\.json(\\.gz)?|\\.avro)$");

    private interface Read<T> {
        T from(SeekableInputStream stream) throws IOException;
    }

    private final StoreAccess access;
    private final String location;
    private volatile long length;

    @SuppressWarnings("VolatileArray") // Its elements never change.
    private volatile byte @Nullable [] content;

    public RangedFile(StoreAccess access, String location, long length) {
        this.access = access;
        this.location = location;
        this.length = length;
    }

    @Override
    public long getLength() {
        if (length < 0) {
            length = isMetadata()
                    ? content().length
                    : access.call(
                            "read",
                            location,
                            store -> store.io.newInputFile(location).getLength());
        }
        return length;
    }

    @Override
    public SeekableInputStream newStream() {
        return isMetadata() ? new InMemoryInputFile(location, content()).newStream() : new RangedStream(this);
    }

    @Override
    public String location() {
        return location;
    }

    @Override
    public boolean exists() {
        return access.call(
                "reach", location, store -> store.io.newInputFile(location).exists());
    }

    @Override
    public String toString() {
        return location;
    }

    /** Reads a range with one request, and is thread-safe. */
    public void readFully(long offset, byte[] into, int at, int count) throws IOException {
        if (count > 0) {
            request(stream -> {
                ((RangeReadable) stream).readFully(offset, into, at, count);
                return true;
            });
        }
    }

    private boolean isMetadata() {
        return METADATA.matcher(location).find();
    }

    private byte[] content() {
        byte[] known = content;
        if (known == null) {
            known = ImmutableFiles.get(access, location, () -> {
                try {
                    return request(SeekableInputStream::readAllBytes);
                } catch (IOException e) {
                    throw new UncheckedIOException(e.getMessage(), e);
                }
            });
            content = known;
        }
        return known;
    }

    /** The client retries failures until the response's body begins, and this method retries those that happen later. */
    private <T> T request(Read<T> read) throws IOException {
        Map<String, String> options = access.grant().options();
        int retries = PropertyUtil.propertyAsInt(
                options, S3FileIOProperties.S3_RETRY_NUM_RETRIES, S3FileIOProperties.S3_RETRY_NUM_RETRIES_DEFAULT);
        long minWait = Math.max(
                1,
                PropertyUtil.propertyAsLong(
                        options,
                        S3FileIOProperties.S3_RETRY_MIN_WAIT_MS,
                        S3FileIOProperties.S3_RETRY_MIN_WAIT_MS_DEFAULT));
        long maxWait = PropertyUtil.propertyAsLong(
                options, S3FileIOProperties.S3_RETRY_MAX_WAIT_MS, S3FileIOProperties.S3_RETRY_MAX_WAIT_MS_DEFAULT);
        RetryPolicy<T> retry = RetryPolicy.<T>builder()
                .handleIf(e -> e instanceof BodyFailure body && !(body.reason instanceof EOFException))
                .withMaxRetries(retries)
                .withBackoff(minWait, Math.max(minWait + 1, maxWait), ChronoUnit.MILLIS)
                .withJitter(0.5)
                .build();
        try {
            return Failsafe.with(retry).get(() -> access.call("read", location, store -> attempt(store, read)));
        } catch (BodyFailure e) {
            throw e.reason instanceof EOFException
                    ? e.reason
                    : new IOException(
                            "Cannot read %s: the connection broke %d times (%s). Check the network, or raise 's3.retry.num-retries'."
                                    .formatted(location, retries + 1, e.reason),
                            e.reason);
        } catch (UncheckedIOException e) {
            throw e.getCause();
        } catch (FailsafeException e) {
            throw new InterruptedIOException("Cannot read " + location + ": interrupted");
        }
    }

    private <T> T attempt(ObjectStore store, Read<T> read) {
        InputFile file = length < 0 ? store.io.newInputFile(location) : store.io.newInputFile(location, length);
        try (SeekableInputStream stream = file.newStream()) {
            return read.from(stream);
        } catch (IOException e) {
            // The other clients retry by themselves, and Google's reports a refusal as an IOException too.
            throw store instanceof S3Store || e instanceof EOFException
                    ? new BodyFailure(e)
                    : new UncheckedIOException(e.getMessage(), e);
        } catch (S3Exception e) {
            throw e.statusCode() == RANGE_NOT_SATISFIABLE
                    ? new BodyFailure(new EOFException("Cannot read " + location + ": it ends too early"))
                    : e;
        }
    }

    static final class BodyFailure extends RuntimeException {
        private static final long serialVersionUID = 1L;
        final IOException reason;

        BodyFailure(IOException reason) {
            super(reason);
            this.reason = reason;
        }
    }
}
