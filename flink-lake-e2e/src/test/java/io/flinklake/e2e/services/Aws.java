package io.flinklake.e2e.services;

import com.fasterxml.jackson.databind.JsonNode;
import io.flinklake.e2e.services.Relay.Call;
import io.flinklake.e2e.services.Relay.Reply;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.iceberg.util.JsonUtil;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;

/**
 * S3 and Glue as Moto emulates them, emptied for each instance. A relay adds what Moto lacks: it checks access keys and
 * their expiry, issues temporary ones as STS and a container's agent do, and enforces the version of a Glue table.
 */
public final class Aws implements AutoCloseable {
    public static final String KEY = "lake-test-access";
    public static final String SECRET = "lake-test-s3cr3t";
    public static final String ROLE = "arn:aws:iam::123456789012:role/lake";
    public static final String WEB_TOKEN = "token-of-the-pod";

    /** This key may only assume the role. */
    public static final String OUTSIDER = "lake-test-outsider";

    private static final String TEMPORARY = "lake-test-temporary";
    private static final Pattern SIGNER = Pattern.compile("Credential=([^/]+)/\\d+/us-east-1/(\\w+)/");
    private static int moto;

    public final Relay relay;
    public final AtomicInteger issuedKeys = new AtomicInteger();
    public volatile Duration lifetime = Duration.ofHours(1);

    public Aws() throws Exception {
        relay = new Relay(moto());
        relay.filter = this::answer;
        relay.forward(new Call("POST", "/moto-api/reset", Map.of(), new byte[0]));
        relay.forward(new Call("PUT", "/lake", Map.of(), new byte[0]));
    }

    /** The endpoints and the region, without keys. */
    public Map<String, String> place() {
        return new HashMap<>(Map.of(
                "s3.endpoint",
                relay.uri(),
                "glue.endpoint",
                relay.uri(),
                "sts.endpoint",
                relay.uri(),
                "s3.path-style-access",
                "true",
                "client.region",
                "us-east-1",
                "s3.retry.min-wait-ms",
                "1",
                "http-client.proxy-use-system-property-values",
                "false",
                "http-client.proxy-use-environment-variable-values",
                "false"));
    }

    public Map<String, String> options() {
        Map<String, String> options = place();
        options.putAll(Map.of("client.access-key-id", KEY, "client.secret-access-key", SECRET));
        return options;
    }

    /** The options for Iceberg's own clients. */
    public Map<String, String> icebergOptions() {
        Map<String, String> options = place();
        options.put("client.credentials-provider", Keys.class.getName());
        return options;
    }

    public static final class Keys implements AwsCredentialsProvider {
        public static AwsCredentialsProvider create() {
            return new Keys();
        }

        @Override
        public AwsCredentials resolveCredentials() {
            return AwsBasicCredentials.create(KEY, SECRET);
        }
    }

    /** Issues temporary keys, as Iceberg's options. The token is the time of their expiry. */
    public Map<String, String> temporaryKeys() {
        issuedKeys.incrementAndGet();
        String end = Long.toString(Instant.now().plus(lifetime).toEpochMilli());
        return Map.of(
                "s3.access-key-id",
                TEMPORARY,
                "s3.secret-access-key",
                SECRET,
                "s3.session-token",
                end,
                "s3.session-token-expires-at-ms",
                end);
    }

    /** The service for which a request is signed with a valid key; empty if there is none. */
    public static String signedFor(Call call) {
        Matcher signer = SIGNER.matcher(call.header("Authorization"));
        return signer.find()
                        && (signer.group(1).equals(KEY)
                                || (signer.group(1).equals(OUTSIDER)
                                        && signer.group(2).equals("sts"))
                                || (signer.group(1).equals(TEMPORARY)
                                        && Long.parseLong(call.header("X-Amz-Security-Token"))
                                                > System.currentTimeMillis()))
                ? signer.group(2)
                : "";
    }

    public Reply answer(Call call) throws Exception {
        String service = signedFor(call);
        if (call.target().equals("/container")) {
            return issue(
                    "{\"AccessKeyId\": \"%s\", \"SecretAccessKey\": \"%s\", \"Token\": \"%s\", \"Expiration\": \"%s\"}");
        } else if (call.text().startsWith("Action=AssumeRole")) {
            String form = URLDecoder.decode(call.text(), StandardCharsets.UTF_8);
            String action = form.split("[=&]", 3)[1];
            return form.contains("RoleArn=" + ROLE + "&")
                            && (service.equals("sts") || form.contains("WebIdentityToken=" + WEB_TOKEN))
                    ? issue("<%1$sResponse><%1$sResult><Credentials>".formatted(action)
                            + "<AccessKeyId>%s</AccessKeyId><SecretAccessKey>%s</SecretAccessKey><SessionToken>%s</SessionToken><Expiration>%s</Expiration>"
                            + "</Credentials></%1$sResult></%1$sResponse>".formatted(action))
                    : Reply.of(
                            403,
                            "<ErrorResponse><Error><Code>AccessDenied</Code><Message>Not authorized</Message></Error></ErrorResponse>");
        } else if (service.isEmpty()) {
            return call.header("X-Amz-Target").isEmpty()
                    ? Reply.of(
                            403,
                            "<Error><Code>InvalidAccessKeyId</Code><Message>Unknown or expired key</Message></Error>")
                    : glueError(
                            "UnrecognizedClientException",
                            "Bad key. The request was: x-amz-security-token:" + call.header("X-Amz-Security-Token"));
        }
        return call.header("X-Amz-Target").endsWith(".UpdateTable") ? updateTable(call) : relay.forward(call);
    }

    @Override
    public void close() {
        relay.close();
    }

    private synchronized Reply updateTable(Call call) throws Exception {
        JsonNode update = JsonUtil.mapper().readTree(call.body());
        Map<String, List<String>> headers = new HashMap<>(call.headers());
        headers.replaceAll(
                (name, value) -> name.equalsIgnoreCase("X-Amz-Target") ? List.of("AWSGlue.GetTable") : value);
        Reply table = relay.forward(new Call("POST", "/", headers, new byte[0])
                .with("{\"DatabaseName\": %s, \"Name\": %s}"
                        .formatted(update.get("DatabaseName"), update.at("/TableInput/Name"))));
        return table.status() != 200
                        || JsonUtil.mapper()
                                .readTree(table.body())
                                .at("/Table/VersionId")
                                .equals(update.get("VersionId"))
                ? relay.forward(call)
                : glueError("ConcurrentModificationException", "The table has another version");
    }

    private Reply issue(String format) {
        String end = temporaryKeys().get("s3.session-token");
        return Reply.of(200, format.formatted(TEMPORARY, SECRET, end, Instant.ofEpochMilli(Long.parseLong(end))));
    }

    private static Reply glueError(String type, String message) {
        return Reply.of(400, "{\"__type\": \"%s\", \"message\": \"%s\"}".formatted(type, message));
    }

    private static synchronized int moto() {
        if (moto == 0) {
            System.setProperty("aws.disableEc2Metadata", "true");
            moto = Emulator.start("moto_server", "-H", "127.0.0.1", "-p", "PORT");
        }
        return moto;
    }
}
