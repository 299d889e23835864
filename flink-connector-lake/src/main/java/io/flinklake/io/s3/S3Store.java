package io.flinklake.io.s3;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.flinklake.io.threads.IcebergThreadPools;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.io.FileInfo;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.services.s3.model.NoSuchKeyException;

/** Iceberg's {@code S3FileIO} for one set of options, shared by the whole process, with errors that name the file. */
public final class S3Store {
    private static final Pattern LOCATION = Pattern.compile("s3[an]?://", Pattern.CASE_INSENSITIVE);

    /** Clients are cached because they are slow to build. An evicted one closes itself once no open file uses it. */
    private static final Cache<Map<String, String>, S3Store> STORES = Caffeine.newBuilder()
            .executor(Runnable::run)
            .maximumSize(64)
            .expireAfterAccess(Duration.ofHours(1))
            .build();

    final S3FileIO io = new S3FileIO();
    final S3FileIOProperties settings;

    private S3Store(Map<String, String> options) {
        Map<String, String> all = new HashMap<>(options);
        if (!all.containsKey("client.factory")) {
            all.putIfAbsent(S3FileIOProperties.CLIENT_FACTORY, S3Clients.class.getName());
        }
        all.put("init-creation-stacktrace", "false");
        settings = new S3FileIOProperties(all);
        io.initialize(all);
        provideUploadPool(settings.multipartUploadThreads());
    }

    /**
     * Gives Iceberg's output streams their shared pool before the first of them makes one. That one would have a
     * shutdown hook, which keeps a job's class loader for ever.
     */
    private static synchronized void provideUploadPool(int threads) {
        try {
            Field pool = Class.forName(S3FileIO.class.getPackageName() + ".S3OutputStream")
                    .getDeclaredField("executorService");
            pool.setAccessible(true);
            if (pool.get(null) == null) {
                pool.set(null, IcebergThreadPools.newFixedThreadPool("iceberg-s3fileio-upload", threads));
            }
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("Cannot set the upload pool of Iceberg's S3FileIO", e);
        }
    }

    public static boolean holds(String location) {
        return LOCATION.matcher(location).lookingAt();
    }

    public static S3Store of(Map<String, String> options) {
        return STORES.get(new HashMap<>(options), S3Store::new);
    }

    public InputFile input(String location) {
        return new RangedFile(this, call("read", location, () -> io.newInputFile(location)));
    }

    public InputFile input(String location, long length) {
        return new RangedFile(this, call("read", location, () -> io.newInputFile(location, length)));
    }

    public OutputFile output(String location) {
        return new UploadedFile(this, call("create", location, () -> io.newOutputFile(location)));
    }

    public void delete(String location) {
        run("delete", location, () -> io.deleteFile(location));
    }

    public void deletePrefix(String prefix) {
        run("delete", prefix, () -> io.deletePrefix(prefix));
    }

    public List<FileInfo> list(String prefix) {
        List<FileInfo> files = new ArrayList<>();
        run("list", prefix, () -> io.listPrefix(prefix).forEach(files::add));
        return files;
    }

    /** Runs a request and names the file in any failure. It does not retry: the SDK has retried transient errors. */
    <T> T call(String verb, String location, Supplier<T> request) {
        try {
            return request.get();
        } catch (NoSuchKeyException e) {
            throw new NotFoundException(e, "Cannot %s %s: it is missing", verb, location);
        } catch (SdkException e) {
            String message = ("Cannot %s %s: %s. Check that the bucket exists, and 's3.endpoint', 'client.region' and"
                            + " the credentials.")
                    .formatted(verb, location, e.getMessage());
            throw new UncheckedIOException(message, new IOException(message, e));
        }
    }

    void run(String verb, String location, Runnable request) {
        call(verb, location, () -> {
            request.run();
            return true;
        });
    }
}
