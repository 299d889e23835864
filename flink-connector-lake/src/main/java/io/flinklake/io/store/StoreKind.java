package io.flinklake.io.store;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.flink.core.fs.Path;
import org.apache.flink.core.fs.UnsupportedFileSystemSchemeException;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.azure.adlsv2.ADLSFileIO;
import org.apache.iceberg.gcp.gcs.GCSFileIO;
import org.jspecify.annotations.Nullable;

/** The object stores that we reach through Iceberg's clients, and not through Flink's file systems. */
public enum StoreKind {
    S3(
            "s3[an]?",
            "S3FileIO",
            "S3",
            "'s3.endpoint', 'client.region', and 's3.access-key-id' or the identity's permissions"),
    AZURE("abfss?|wasbs?", "ADLSFileIO", "Azure Storage", "the 'adls.' options or the identity's permissions"),
    GOOGLE("gs", "GCSFileIO", "Google Cloud Storage", "the 'gcs.' options or the identity's permissions");

    private static final Pattern SCHEME = Pattern.compile("([A-Za-z][\\w+.-]*)://");
    private static final Pattern FILE_SYSTEM = Pattern.compile("file|viewfs|s?(web)?hdfs");
    private static final Pattern OPTION = Pattern.compile("(s3|sts|client|http-client|adls|gcs)\\..+|io-impl");

    private final Pattern schemes;
    private final String fileIo;
    final String service;
    final String whatToCheck;

    StoreKind(String schemes, String fileIo, String service, String whatToCheck) {
        this.schemes = Pattern.compile(schemes);
        this.fileIo = fileIo;
        this.service = service;
        this.whatToCheck = whatToCheck;
    }

    /** Whether an option configures the access to an object store. */
    public static boolean isOption(String name) {
        return OPTION.matcher(name).matches();
    }

    /** Whether a location has a scheme other than those of the local disk and HDFS. */
    public static boolean isRemote(String location) {
        return !FILE_SYSTEM.matcher(schemeOf(location)).matches();
    }

    /** The store whose client a value of {@code io-impl} names. */
    public static Optional<StoreKind> named(String fileIo) {
        return Stream.of(values())
                .filter(kind -> fileIo.contains(".iceberg.") && fileIo.endsWith("." + kind.fileIo))
                .findFirst();
    }

    /** The client that serves a location, or null if Flink's file systems do. */
    public static @Nullable StoreKind of(String location, Map<String, String> options) {
        if (!isRemote(location)) {
            return null;
        }
        String scheme = schemeOf(location);
        StoreKind usual = Stream.of(values())
                .filter(kind -> kind.schemes.matcher(scheme).matches())
                .findFirst()
                .orElse(null);
        StoreKind named =
                named(options.getOrDefault(CatalogProperties.FILE_IO_IMPL, "")).orElse(null);
        if (usual == S3 || (named == S3 && usual != AZURE)) {
            return S3;
        }
        String prefix = usual == AZURE ? "adls." : "gcs.";
        return usual != null
                        && (usual == named
                                || (options.keySet().stream().anyMatch(name -> name.startsWith(prefix))
                                        && usual.hasSdk())
                                || !flinkServes(location))
                ? usual
                : null;
    }

    /** Whether Flink has a file system for a location, as a plugin or through Hadoop. */
    public static boolean flinkServes(String location) {
        try {
            new Path(location).getFileSystem();
            return true;
        } catch (IOException e) {
            return !(e instanceof UnsupportedFileSystemSchemeException);
        }
    }

    ObjectStore open(Map<String, String> options) {
        if (!hasSdk()) {
            throw new ValidationException(
                    "Cannot reach %s: its SDK is missing. Put %s, with its dependencies, into Flink's lib folder, or install Flink's file-system plugin for it."
                            .formatted(
                                    service,
                                    this == AZURE
                                            ? "com.azure:azure-storage-file-datalake and com.azure:azure-identity"
                                            : "com.google.cloud:google-cloud-storage"));
        }
        try {
            return this == S3
                    ? new S3Store(options)
                    : new ObjectStore(this, this == AZURE ? new ADLSFileIO() : new GCSFileIO(), options);
        } catch (NumberFormatException e) {
            List<String> names = options.keySet().stream()
                    .filter(name -> String.valueOf(e.getMessage()).contains('"' + options.get(name) + '"'))
                    .sorted()
                    .toList();
            throw new ValidationException("Invalid option %s for %s. Use a number.".formatted(names, service));
        }
    }

    private boolean hasSdk() {
        return this == S3
                || StoreKind.class
                                .getClassLoader()
                                .getResource(
                                        this == AZURE
                                                ? "com/azure/storage/file/datalake/DataLakeFileClient.class"
                                                : "com/google/cloud/storage/Storage.class")
                        != null;
    }

    private static String schemeOf(String location) {
        Matcher scheme = SCHEME.matcher(location);
        return scheme.lookingAt() ? scheme.group(1).toLowerCase(Locale.ROOT) : "file";
    }
}
