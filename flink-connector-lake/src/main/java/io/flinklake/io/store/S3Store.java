package io.flinklake.io.store;

import dev.failsafe.Failsafe;
import dev.failsafe.RetryPolicy;
import io.flinklake.io.aws.AwsClients;
import io.flinklake.io.threads.IcebergThreadPools;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Field;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.core.sync.RequestBody;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Request;
import software.amazon.awssdk.services.s3.model.ListObjectsV2Response;
import software.amazon.awssdk.services.s3.model.PutObjectRequest;
import software.amazon.awssdk.services.s3.model.S3Exception;
import software.amazon.awssdk.services.s3.model.S3Object;
import software.amazon.awssdk.services.s3.model.ServerSideEncryption;

/** An S3 store. Beyond what Iceberg's client does, it lists single folders and creates objects on condition. */
public final class S3Store extends ObjectStore {
    private static final int PRECONDITION_FAILED = 412;
    private static final int CONFLICT = 409;
    private static final int NOT_IMPLEMENTED = 501;

    private final S3FileIOProperties settings;

    /** The buckets that have been seen to refuse a conditional PUT of an existing object. */
    private final Set<String> provenBuckets = ConcurrentHashMap.newKeySet();

    S3Store(Map<String, String> options) {
        super(StoreKind.S3, new S3FileIO(), AwsClients.chosenIn(options));
        settings = new S3FileIOProperties(options);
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

    @Override
    public List<FolderEntry> entries(String folder) {
        return entries(folder, "");
    }

    /** The entries of a folder whose names start with a prefix. */
    public List<FolderEntry> entries(String folder, String prefix) {
        return client()
                .listObjectsV2Paginator(
                        listing(folder + "/" + prefix).delimiter("/").build())
                .stream()
                .flatMap(page -> entriesIn(page, folder))
                .toList();
    }

    /** The first thousand entries of a folder, by name, and all others that start with a prefix. */
    public List<FolderEntry> firstEntriesAnd(String folder, String prefix) {
        ListObjectsV2Response page =
                client().listObjectsV2(listing(folder + "/").delimiter("/").build());
        return Stream.concat(
                        entriesIn(page, folder),
                        Boolean.TRUE.equals(page.isTruncated()) ? entries(folder, prefix).stream() : Stream.empty())
                .distinct()
                .toList();
    }

    @Override
    public @Nullable FolderEntry entry(String location) {
        String name = location.substring(location.lastIndexOf('/') + 1);
        if (client().listObjectsV2Paginator(listing(location + "/").maxKeys(1).build())
                        .contents()
                        .iterator()
                        .hasNext()
                || keyOf(location).isEmpty()) {
            return FolderEntry.folder(name);
        }
        return client()
                .listObjectsV2(listing(location).delimiter("/").maxKeys(1).build())
                .contents()
                .stream()
                .filter(object -> object.key().equals(keyOf(location)))
                .map(object -> file(name, object))
                .findFirst()
                .orElse(null);
    }

    /**
     * Creates an object unless it exists. Call {@link #enforcesConditions} first.
     *
     * @return false if another writer has created it
     */
    public boolean createIfAbsent(String location, byte[] content) {
        // The client repeats a request whose reply was lost, so the existing object may be our own.
        return putIfAbsent(location, content) || Arrays.equals(content, contentOf(location));
    }

    /** Whether the store refuses a conditional PUT of an existing object. It is tried once for each bucket, in this folder. */
    public boolean enforcesConditions(String folder) {
        if (provenBuckets.contains(bucketOf(folder))) {
            return true;
        }
        String probe = folder + "/.probe-" + UUID.randomUUID();
        try {
            putIfAbsent(probe, new byte[] {1});
            boolean enforces = !putIfAbsent(probe, new byte[] {2}) && Arrays.equals(contentOf(probe), new byte[] {1});
            delete(probe);
            if (enforces) {
                provenBuckets.add(bucketOf(folder));
            }
            return enforces;
        } catch (S3Exception e) {
            if (e.statusCode() == NOT_IMPLEMENTED) {
                return false;
            }
            throw e;
        }
    }

    /** Iceberg's client would cut a name off at '#' or '?'. */
    @Override
    public void delete(String location) {
        if (location.contains("#") || location.contains("?")) {
            client().deleteObject(request -> request.bucket(bucketOf(location)).key(keyOf(location)));
        } else {
            super.delete(location);
        }
    }

    @Override
    public void deletePrefix(String prefix) {
        client().listObjectsV2Paginator(listing(prefix).build()).contents().stream()
                .map(S3Object::key)
                .filter(key -> key.contains("#") || key.contains("?"))
                .forEach(key -> client().deleteObject(
                                request -> request.bucket(bucketOf(prefix)).key(key)));
        super.deletePrefix(prefix);
    }

    @Override
    boolean isDenial(RuntimeException failure) {
        return failure instanceof S3Exception refusal && Set.of(400, 401, 403).contains(refusal.statusCode());
    }

    private boolean putIfAbsent(String location, byte[] content) {
        PutObjectRequest request = encrypted(PutObjectRequest.builder())
                .bucket(bucketOf(location))
                .key(keyOf(location))
                .ifNoneMatch("*")
                .acl(settings.acl())
                .build();
        // S3 answers 409 to one of two requests that overlap, whether or not the other one then succeeds.
        RetryPolicy<Object> retry = RetryPolicy.builder()
                .handleIf(e -> e instanceof S3Exception refusal && refusal.statusCode() == CONFLICT)
                .withMaxRetries(10)
                .withBackoff(50, 2000, ChronoUnit.MILLIS)
                .withJitter(0.5)
                .build();
        try {
            Failsafe.with(retry).run(() -> client().putObject(request, RequestBody.fromBytes(content)));
            return true;
        } catch (S3Exception e) {
            if (e.statusCode() == PRECONDITION_FAILED) {
                return false;
            }
            throw e;
        }
    }

    /** Iceberg applies these settings only to its own requests. */
    private PutObjectRequest.Builder encrypted(PutObjectRequest.Builder request) {
        return switch (settings.sseType().toLowerCase(Locale.ROOT)) {
            case S3FileIOProperties.SSE_TYPE_NONE -> request;
            case S3FileIOProperties.SSE_TYPE_S3 -> request.serverSideEncryption(ServerSideEncryption.AES256);
            case S3FileIOProperties.SSE_TYPE_KMS ->
                request.serverSideEncryption(ServerSideEncryption.AWS_KMS).ssekmsKeyId(settings.sseKey());
            case S3FileIOProperties.DSSE_TYPE_KMS ->
                request.serverSideEncryption(ServerSideEncryption.AWS_KMS_DSSE).ssekmsKeyId(settings.sseKey());
            case S3FileIOProperties.SSE_TYPE_CUSTOM ->
                request.sseCustomerAlgorithm("AES256")
                        .sseCustomerKey(settings.sseKey())
                        .sseCustomerKeyMD5(settings.sseMd5());
            default ->
                throw new IllegalArgumentException(
                        "Invalid option 's3.sse.type'. Use none, s3, kms, dsse-kms or custom");
        };
    }

    private byte[] contentOf(String location) {
        try (InputStream in = io.newInputFile(location).newStream()) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Stream<FolderEntry> entriesIn(ListObjectsV2Response page, String folder) {
        int start = keyOf(folder + "/").length();
        return Stream.concat(
                        page.commonPrefixes().stream()
                                .map(each -> FolderEntry.folder(each.prefix()
                                        .substring(start, each.prefix().length() - 1))),
                        page.contents().stream().map(object -> file(object.key().substring(start), object)))
                .filter(entry -> !entry.name().isEmpty());
    }

    private static FolderEntry file(String name, S3Object object) {
        return new FolderEntry(name, false, object.size(), object.lastModified().toEpochMilli(), object.eTag());
    }

    private ListObjectsV2Request.Builder listing(String prefix) {
        return ListObjectsV2Request.builder().bucket(bucketOf(prefix)).prefix(keyOf(prefix));
    }

    private S3Client client() {
        return ((S3FileIO) io).client();
    }

    private String bucketOf(String location) {
        String bucket = location.split("/", 4)[2];
        return settings.bucketToAccessPointMapping().getOrDefault(bucket, bucket);
    }

    private static String keyOf(String location) {
        String[] parts = location.split("/", 4);
        return parts.length < 4 ? "" : parts[3];
    }
}
