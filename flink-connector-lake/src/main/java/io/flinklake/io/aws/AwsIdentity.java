package io.flinklake.io.aws;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.apache.iceberg.aws.AwsClientProperties;
import org.apache.iceberg.aws.AwsProperties;
import org.apache.iceberg.util.PropertyUtil;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.sts.StsClient;
import software.amazon.awssdk.services.sts.StsClientBuilder;
import software.amazon.awssdk.services.sts.auth.StsAssumeRoleCredentialsProvider;

/**
 * Finds the credentials for AWS that a set of options describes. Temporary ones are renewed before they expire, and all
 * clients in a process that have the same identity share them.
 */
final class AwsIdentity {
    static final String ROLE = "client.assume-role.";
    private static final String STS_ENDPOINT = "sts.endpoint";
    private static final Pattern RELEVANT =
            Pattern.compile("(client|http-client|sts)\\..*|s3\\.(access-key-id|secret-access-key|session-token)");

    private static final Cache<Map<String, String>, AwsCredentialsProvider> PROVIDERS =
            Caffeine.newBuilder().executor(Runnable::run).maximumSize(64).build();

    private AwsIdentity() {}

    /** The role to assume if there is one, and otherwise the process's own identity. */
    static AwsCredentialsProvider of(Map<String, String> options) {
        AwsCredentialsProvider provider = PROVIDERS.get(
                PropertyUtil.filterProperties(options, RELEVANT.asMatchPredicate()),
                given -> AwsClients.withOurClasses(() -> hasRole(given) ? role(given) : own(given)));
        // The wrapper also keeps a client that is closed from closing the shared provider.
        return () -> AwsClients.withOurClasses(provider::resolveCredentials);
    }

    static boolean hasRole(Map<String, String> options) {
        return options.containsKey(AwsProperties.CLIENT_ASSUME_ROLE_ARN);
    }

    /** The keys in the options that start with a prefix, such as {@code s3.}. */
    static Optional<AwsCredentialsProvider> keys(Map<String, String> options, String prefix) {
        String id = options.getOrDefault(prefix + "access-key-id", "");
        String secret = options.getOrDefault(prefix + "secret-access-key", "");
        String token = options.getOrDefault(prefix + "session-token", "");
        if (id.isEmpty() != secret.isEmpty()) {
            throw new IllegalArgumentException(
                    "Invalid options '%1$saccess-key-id' and '%1$ssecret-access-key'. Set both or neither."
                            .formatted(prefix));
        }
        return id.isEmpty()
                ? Optional.empty()
                : Optional.of(StaticCredentialsProvider.create(
                        token.isEmpty()
                                ? AwsBasicCredentials.create(id, secret)
                                : AwsSessionCredentials.create(id, secret, token)));
    }

    /** The keys under {@code client.}, else {@code client.credentials-provider}, else the SDK's default chain. */
    private static AwsCredentialsProvider own(Map<String, String> options) {
        Map<String, String> notVended = new HashMap<>(options);
        notVended.put(AwsClientProperties.REFRESH_CREDENTIALS_ENABLED, "false");
        notVended.remove(AwsClientProperties.REFRESH_CREDENTIALS_ENDPOINT);
        return keys(options, "client.")
                .orElseGet(() -> new AwsClientProperties(notVended).credentialsProvider(null, null, null));
    }

    private static AwsCredentialsProvider role(Map<String, String> options) {
        AwsProperties aws = new AwsProperties(options);
        StsClientBuilder sts = AwsClients.configured(StsClient.builder(), options, STS_ENDPOINT)
                .credentialsProvider(
                        keys(options, "client.").or(() -> keys(options, "s3.")).orElseGet(() -> own(options)));
        if (aws.clientAssumeRoleRegion() != null) {
            sts.region(Region.of(aws.clientAssumeRoleRegion()));
        }
        AwsCredentialsProvider role = StsAssumeRoleCredentialsProvider.builder()
                .stsClient(sts.build())
                .refreshRequest(request -> request.roleArn(aws.clientAssumeRoleArn())
                        .roleSessionName(Objects.requireNonNullElse(aws.clientAssumeRoleSessionName(), "flink-lake"))
                        .durationSeconds(aws.clientAssumeRoleTimeoutSec())
                        .externalId(aws.clientAssumeRoleExternalId())
                        .tags(aws.stsClientAssumeRoleTags().isEmpty() ? null : aws.stsClientAssumeRoleTags()))
                .build();
        return () -> {
            try {
                return role.resolveCredentials();
            } catch (SdkException e) {
                throw SdkClientException.create(
                        "Cannot assume the role %s with AWS STS: %s. Check 'sts.endpoint', 'client.assume-role.arn', 'client.assume-role.external-id' and the role's trust policy"
                                .formatted(aws.clientAssumeRoleArn(), e.getMessage()),
                        e);
            }
        };
    }
}
