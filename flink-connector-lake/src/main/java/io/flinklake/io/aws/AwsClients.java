package io.flinklake.io.aws;

import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.flink.util.TemporaryClassLoaderContext;
import org.apache.iceberg.aws.AwsClientFactory;
import org.apache.iceberg.aws.AwsClientProperties;
import org.apache.iceberg.aws.AwsProperties;
import org.apache.iceberg.aws.HttpClientProperties;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import software.amazon.awssdk.awscore.client.builder.AwsClientBuilder;
import software.amazon.awssdk.awscore.client.builder.AwsSyncClientBuilder;
import software.amazon.awssdk.core.sync.ResponseTransformer;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;
import software.amazon.awssdk.services.glue.GlueClient;
import software.amazon.awssdk.services.kms.KmsClient;
import software.amazon.awssdk.services.s3.DelegatingS3Client;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** Builds the clients for S3 and Glue from Iceberg's options. It also stands in for Iceberg's factory that assumes a role. */
public final class AwsClients implements AwsClientFactory {
    private static final long serialVersionUID = 1L;
    private static final int MOST_ATTEMPTS = 8;

    private HashMap<String, String> options = new HashMap<>();

    /** Adds this factory to a set of options, unless they name one of the user's own. */
    public static Map<String, String> chosenIn(Map<String, String> options) {
        Map<String, String> all = new HashMap<>(options);
        String factory = all.get(AwsProperties.CLIENT_FACTORY);
        if (factory == null || factory.endsWith(".aws.AssumeRoleAwsClientFactory")) {
            all.put(AwsProperties.CLIENT_FACTORY, AwsClients.class.getName());
            String region = all.get(AwsProperties.CLIENT_ASSUME_ROLE_REGION);
            if (region != null && (factory != null || !all.containsKey(AwsClientProperties.CLIENT_REGION))) {
                all.put(AwsClientProperties.CLIENT_REGION, region);
            }
        }
        all.computeIfPresent(AwsClientProperties.CLIENT_CREDENTIALS_PROVIDER, (option, name) -> relocated(name));
        // The reaper's thread never ends, and would keep a job's class loader. Idle connections still expire.
        all.putIfAbsent(HttpClientProperties.APACHE_USE_IDLE_CONNECTION_REAPER_ENABLED, "false");
        return all;
    }

    /** The options for a store whose keys a catalog has vended. A role then serves only to sign in to the catalog. */
    public static Map<String, String> withoutRole(Map<String, String> options) {
        Map<String, String> all = chosenIn(options);
        all.keySet()
                .removeIf(name -> name.startsWith(AwsIdentity.ROLE)
                        || name.equals(AwsClientProperties.CLIENT_CREDENTIALS_PROVIDER));
        return all;
    }

    @Override
    public void initialize(Map<String, String> properties) {
        options = new HashMap<>(properties);
    }

    @Override
    public S3Client s3() {
        return withOurClasses(() -> {
            AwsClientProperties client = new AwsClientProperties(options);
            S3FileIOProperties s3 = new S3FileIOProperties(options);
            S3ClientBuilder builder = S3Client.builder();
            client.applyClientRegionConfiguration(builder);
            client.applyLegacyMd5Plugin(builder);
            s3.applyEndpointConfigurations(builder);
            s3.applyServiceConfigurations(builder);
            if (s3.isRemoteSigningEnabled()
                    || (!AwsIdentity.hasRole(options)
                            && (AwsIdentity.keys(options, "s3.").isPresent()
                                    || options.containsKey(AwsClientProperties.REFRESH_CREDENTIALS_ENDPOINT)))) {
                s3.applyCredentialConfigurations(client, builder);
            } else {
                builder.credentialsProvider(AwsIdentity.of(options));
            }
            s3.applySignerConfiguration(builder);
            s3.applyUserAgentConfigurations(builder);
            s3.applyRetryConfigurations(builder);
            new HttpClientProperties(options).applyHttpClientConfigurations(builder);
            return new WithoutStreamTimer(builder.build());
        });
    }

    @Override
    public GlueClient glue() {
        return withOurClasses(() -> configured(GlueClient.builder(), options, AwsProperties.GLUE_CATALOG_ENDPOINT)
                .credentialsProvider(AwsIdentity.of(options))
                .build());
    }

    @Override
    public S3AsyncClient s3Async() {
        throw notBundled("S3's asynchronous client", "s3.analytics-accelerator.enabled");
    }

    @Override
    public KmsClient kms() {
        throw notBundled("the client for KMS", "encryption.kms-type");
    }

    @Override
    public DynamoDbClient dynamo() {
        throw notBundled("the client for DynamoDB", "lock-impl");
    }

    /** Sets the region, the endpoint, the retries and the HTTP client of a service other than S3. */
    static <B extends AwsClientBuilder<B, C> & AwsSyncClientBuilder<B, C>, C> B configured(
            B builder, Map<String, String> options, String endpoint) {
        new AwsClientProperties(options).applyClientRegionConfiguration(builder);
        new HttpClientProperties(options).applyHttpClientConfigurations(builder);
        Optional.ofNullable(options.get(endpoint)).map(URI::create).ifPresent(builder::endpointOverride);
        return builder.overrideConfiguration(
                client -> client.retryStrategy(retries -> retries.maxAttempts(MOST_ATTEMPTS)));
    }

    /** The SDK and Iceberg find classes through the context class loader, which need not see our jar. */
    @SuppressWarnings("try")
    static <T> T withOurClasses(Supplier<T> work) {
        try (TemporaryClassLoaderContext ignored = TemporaryClassLoaderContext.of(AwsClients.class.getClassLoader())) {
            return work.get();
        }
    }

    /** The name that a credentials provider of the SDK has in our jar. Any other name is returned unchanged. */
    private static String relocated(String name) {
        // The original package is joined at run time, or the shade plugin would relocate the string.
        String usual = String.join(".", "software", "amazon", "awssdk", "regions");
        String prefix = Region.class.getPackageName().replace(usual, "");
        return name.startsWith(usual.replace("regions", "")) ? prefix + name : name;
    }

    private static UnsupportedOperationException notBundled(String client, String option) {
        return new UnsupportedOperationException(
                "Cannot use %s, which is not bundled. Remove '%s'.".formatted(client, option));
    }

    /**
     * Opens response streams without the timer that aborts an unread one. Every stream is read at once here, and the
     * timer's thread would keep a job's class loader for two minutes after the job.
     */
    private static final class WithoutStreamTimer extends DelegatingS3Client {
        WithoutStreamTimer(S3Client client) {
            super(client);
        }

        @Override
        @SuppressWarnings("unchecked") // Only the transformer to a ResponseInputStream leaves the connection open.
        public <T> T getObject(GetObjectRequest request, ResponseTransformer<GetObjectResponse, T> transformer) {
            return transformer.needsConnectionLeftOpen()
                    ? (T) super.getObject(request, ResponseTransformer.toInputStream(Duration.ZERO))
                    : super.getObject(request, transformer);
        }
    }
}
