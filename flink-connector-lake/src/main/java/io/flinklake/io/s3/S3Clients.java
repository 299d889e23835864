package io.flinklake.io.s3;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.aws.AwsClientProperties;
import org.apache.iceberg.aws.HttpClientProperties;
import org.apache.iceberg.aws.s3.S3FileIOAwsClientFactory;
import org.apache.iceberg.aws.s3.S3FileIOProperties;
import software.amazon.awssdk.core.sync.ResponseTransformer;
import software.amazon.awssdk.services.s3.DelegatingS3Client;
import software.amazon.awssdk.services.s3.S3AsyncClient;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.S3ClientBuilder;
import software.amazon.awssdk.services.s3.model.GetObjectRequest;
import software.amazon.awssdk.services.s3.model.GetObjectResponse;

/** Builds S3 clients from Iceberg's options. Iceberg's default factory needs the SDK for Glue, KMS and DynamoDB too. */
public final class S3Clients implements S3FileIOAwsClientFactory {
    private static final long serialVersionUID = 1L;

    private final HashMap<String, String> options = new HashMap<>();

    @Override
    public void initialize(Map<String, String> properties) {
        // The reaper's thread never ends, and would keep a job's class loader. Idle connections still expire.
        options.put(HttpClientProperties.APACHE_USE_IDLE_CONNECTION_REAPER_ENABLED, "false");
        options.putAll(properties);
    }

    @Override
    public S3Client s3() {
        AwsClientProperties client = new AwsClientProperties(options);
        S3FileIOProperties s3 = new S3FileIOProperties(options);
        S3ClientBuilder builder = S3Client.builder();
        client.applyClientRegionConfiguration(builder);
        client.applyLegacyMd5Plugin(builder);
        s3.applyEndpointConfigurations(builder);
        s3.applyServiceConfigurations(builder);
        s3.applyCredentialConfigurations(client, builder);
        s3.applySignerConfiguration(builder);
        s3.applyUserAgentConfigurations(builder);
        s3.applyRetryConfigurations(builder);
        // Iceberg finds the HTTP client through the context class loader, which need not see our jar.
        Thread thread = Thread.currentThread();
        ClassLoader callers = thread.getContextClassLoader();
        thread.setContextClassLoader(S3Clients.class.getClassLoader());
        try {
            new HttpClientProperties(options).applyHttpClientConfigurations(builder);
            return new WithoutStreamTimer(builder.build());
        } finally {
            thread.setContextClassLoader(callers);
        }
    }

    @Override
    public S3AsyncClient s3Async() {
        throw new UnsupportedOperationException(
                "Cannot use S3's asynchronous client, which is not bundled. Remove 's3.analytics-accelerator.enabled'.");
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
