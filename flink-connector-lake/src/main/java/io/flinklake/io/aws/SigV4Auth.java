package io.flinklake.io.aws;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.aws.AwsClientProperties;
import org.apache.iceberg.aws.AwsProperties;
import org.apache.iceberg.aws.RESTSigV4AuthSession;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.auth.AuthManager;
import org.apache.iceberg.rest.auth.AuthManagers;
import org.apache.iceberg.rest.auth.AuthProperties;
import org.apache.iceberg.rest.auth.AuthSession;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;

/**
 * Signs the requests to a REST catalog with SigV4. Iceberg's own manager looks for new credentials at every request, which
 * for a role or a web identity is a call to STS each time.
 */
public final class SigV4Auth implements AuthManager {
    private final String catalog;
    private @Nullable AuthManager inner;
    private Map<String, String> options = Map.of();

    public SigV4Auth(String catalog) {
        this.catalog = catalog;
    }

    /** Replaces Iceberg's manager by this one, if the properties ask for SigV4. */
    public static void chooseIn(Map<String, String> properties) {
        if (Boolean.parseBoolean(properties.remove("rest.sigv4-enabled"))
                || AuthProperties.AUTH_TYPE_SIGV4.equalsIgnoreCase(properties.get(AuthProperties.AUTH_TYPE))) {
            properties.put(AuthProperties.AUTH_TYPE, SigV4Auth.class.getName());
        }
    }

    @Override
    public AuthSession initSession(RESTClient client, Map<String, String> properties) {
        return signed(inner(properties).initSession(client, properties));
    }

    @Override
    public AuthSession catalogSession(RESTClient client, Map<String, String> properties) {
        return signed(inner(properties).catalogSession(client, properties));
    }

    @Override
    public AuthSession tableSession(TableIdentifier table, Map<String, String> properties, AuthSession parent) {
        return signed(
                requireNonNull(inner).tableSession(table, properties, ((RESTSigV4AuthSession) parent).delegate()));
    }

    @Override
    public void close() {
        if (inner != null) {
            inner.close();
        }
    }

    /** The manager of the other authentication that a signed request may carry, such as an OAuth token. */
    private AuthManager inner(Map<String, String> properties) {
        options = AwsClients.chosenIn(properties);
        if (inner == null) {
            Map<String, String> unsigned = new HashMap<>(properties);
            unsigned.put(
                    AuthProperties.AUTH_TYPE,
                    properties.getOrDefault(
                            AuthProperties.SIGV4_DELEGATE_AUTH_TYPE, AuthProperties.SIGV4_DELEGATE_AUTH_TYPE_DEFAULT));
            inner = AuthManagers.loadAuthManager(catalog, unsigned);
        }
        return inner;
    }

    @SuppressWarnings("deprecation") // Iceberg's session takes no other signer.
    private AuthSession signed(AuthSession session) {
        Map<String, String> signing = new HashMap<>(options);
        Optional.ofNullable(options.get(AwsClientProperties.CLIENT_REGION))
                .ifPresent(region -> signing.putIfAbsent(AwsProperties.REST_SIGNER_REGION, region));
        return new RESTSigV4AuthSession(
                software.amazon.awssdk.auth.signer.Aws4Signer.create(), session, new AwsProperties(signing) {
                    private static final long serialVersionUID = 1L;

                    @Override
                    public AwsCredentialsProvider restCredentialsProvider() {
                        return AwsIdentity.keys(signing, "rest.").orElseGet(() -> AwsIdentity.of(signing));
                    }
                });
    }
}
