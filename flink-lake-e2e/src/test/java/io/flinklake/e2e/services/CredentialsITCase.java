package io.flinklake.e2e.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.catalog.Backend;
import io.flinklake.e2e.install.SqlProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.util.JsonUtil;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways to sign in to AWS. Temporary keys last a few seconds, and the store refuses them afterwards. */
@Services
@ExtendWith(LakeCluster.class)
class CredentialsITCase {
    /** A stream that outlives three lifetimes of its keys. */
    private static final String NUMBERS =
            "CREATE TEMPORARY TABLE numbers (id INT) WITH ('connector' = 'datagen', 'rows-per-second' = '1',"
                    + " 'fields.id.kind' = 'sequence', 'fields.id.start' = '1', 'fields.id.end' = '14', 'scan.parallelism' = '1')";

    @TempDir
    Path folder;

    private Aws aws;
    private final Sql sql = Sql.batch();

    @BeforeEach
    void start() throws Exception {
        aws = new Aws();
    }

    @AfterEach
    void stop() {
        aws.close();
    }

    @Test
    void aRoleIsAssumedOnceAndRenewed() throws Exception {
        Map<String, String> options = glue(role());
        create(sql, options).run("CREATE TABLE lake.`default`.once AS SELECT 1 AS id");
        assertThat(sql.rows("SELECT * FROM lake.`default`.once")).containsExactly("1");
        assertThat(aws.issuedKeys).hasValue(1);

        options.put("client.assume-role.session-name", "brief");
        outlivesItsKeys(options, "200 ms");
    }

    @ParameterizedTest
    @ValueSource(strings = {"web identity", "container"})
    void theDefaultChainFindsAnIdentityAndRenewsIt(String kind) throws Exception {
        aws.lifetime = Duration.ofSeconds(4);
        Map<String, String> environment = kind.equals("container")
                ? Map.of("aws.containerCredentialsFullUri", aws.relay.uri() + "/container")
                : Map.of(
                        "aws.webIdentityTokenFile",
                        Files.writeString(folder.resolve("token"), Aws.WEB_TOKEN)
                                .toString(),
                        "aws.roleArn",
                        Aws.ROLE,
                        "aws.region",
                        "us-east-1",
                        "aws.endpointUrlSts",
                        aws.relay.uri());

        assertThat(new SqlProcess(folder, List.of(), environment)
                        .run("""
        CREATE CATALOG lake WITH ('type' = 'lake', %s);
        CREATE TABLE lake.`default`.t (id INT);
        %s;
        SET 'execution.runtime-mode' = 'streaming';
        SET 'execution.checkpointing.interval' = '1 s';
        INSERT INTO lake.`default`.t SELECT * FROM numbers;
        SET 'execution.runtime-mode' = 'batch';
        SELECT COUNT(*), SUM(id) FROM lake.`default`.t;
        """.formatted(Backend.sql(glue(aws.place())), NUMBERS)))
                .contains("| 14 | 105 |");
    }

    /** With the long interval, one data file stays open while its keys expire. */
    @ParameterizedTest
    @CsvSource({"storage-credentials, 200 ms", "config, 1 h", "no expiry, 200 ms", "endpoint, 200 ms"})
    void vendedKeysAreRenewed(String form, String checkpointInterval) throws Exception {
        try (RestServer rest = restOnS3()) {
            rest.relay.filter = call -> call.target().startsWith("/renew")
                    ? Relay.Reply.of(
                            200,
                            JsonUtil.mapper()
                                    .writeValueAsString(Map.of(
                                            "storage-credentials",
                                            List.of(Map.of("prefix", "s3://lake", "config", aws.temporaryKeys())))))
                    : RestServer.edited(rest.relay.forward(call), table -> {
                        if (table.has("metadata")) {
                            if (form.equals("endpoint")) {
                                table.putObject("config").put("client.refresh-credentials-endpoint", "/renew");
                            }
                            Map<String, String> keys = new HashMap<>(aws.temporaryKeys());
                            keys.keySet().removeIf(name -> form.equals("no expiry") && name.endsWith("-ms"));
                            ObjectNode config = form.equals("config")
                                    ? table.putObject("config")
                                    : table.putArray("storage-credentials")
                                            .addObject()
                                            .put(
                                                    "prefix",
                                                    table.at("/metadata/location")
                                                            .asText())
                                            .putObject("config");
                            keys.forEach(config::put);
                        }
                    });
            Map<String, String> options = rest(rest, aws.place());
            options.putAll(Map.of("s3.access-key-id", "unused", "s3.secret-access-key", "unused"));
            outlivesItsKeys(options, checkpointInterval);
        }
    }

    @Test
    void restRequestsAreSignedAsTheRole() throws Exception {
        try (RestServer rest = restOnS3()) {
            rest.relay.filter = call -> Aws.signedFor(call).equals("s3tables")
                    ? rest.relay.forward(call)
                    : RestServer.error(403, "The signature is wrong");
            Map<String, String> options = rest(rest, role());
            options.putAll(Map.of("rest.auth.type", "sigv4", "rest.signing-name", "s3tables"));

            create(sql, options).run("CREATE TABLE lake.`default`.t AS SELECT 1 AS id");
            assertThat(sql.rows("SELECT * FROM lake.`default`.t")).containsExactly("1");
            assertThat(aws.issuedKeys).hasValue(1);

            options.putAll(Map.of("rest.access-key-id", "unknown", "rest.secret-access-key", Aws.SECRET));
            failsAtOnce(
                    options,
                    "SHOW TABLES FROM lake.`default`",
                    "The signature is wrong",
                    "REST catalog",
                    "'rest.' options");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
      client.access-key-id   | unknown                            | AWS Glue | 'client.access-key-id'
      s3.access-key-id       | unknown                            | in S3    | 's3.access-key-id'
      client.assume-role.arn | arn:aws:iam::123456789012:role/its | AWS STS  | 'client.assume-role.arn'""")
    void wrongCredentialsFailAtOnce(String option, String value, String service, String advice) {
        Map<String, String> options = glue(aws.options());
        create(sql, options).run("CREATE TABLE lake.`default`.t (id INT)");
        options.put(option, value);
        options.put(option.replaceFirst("\\..*", ".secret-access-key"), Aws.SECRET);
        options.put("client.session-token", "a-" + Aws.SECRET);

        failsAtOnce(options, "SELECT * FROM lake.`default`.t", service, advice);
    }

    @Test
    void writingAndReadingNeedNoRightToListOrDelete() throws Exception {
        try (RestServer rest = restOnS3()) {
            aws.relay.filter = call ->
                    call.method().equals("DELETE") || call.target().matches(".*[?&](list-type|delete).*")
                            ? Relay.Reply.of(403, "")
                            : aws.answer(call);
            Map<String, String> options = rest(rest, aws.options());
            create(sql, options).run("CREATE TABLE lake.`default`.t (id INT PRIMARY KEY NOT ENFORCED)");
            sql.run("INSERT INTO lake.`default`.t VALUES (1), (20), (30)");
            sql.run("DELETE FROM lake.`default`.t WHERE id = 20");
            Sql streaming = create(Sql.streaming().set("execution.checkpointing.interval", "200 ms"), options);
            streaming.run(NUMBERS.replace("'1', 'fields.id.kind'", "'5', 'fields.id.kind'"));
            streaming.run("INSERT INTO lake.`default`.t SELECT MOD(id, 3) FROM numbers");
            assertThat(sql.rows("SELECT * FROM lake.`default`.t")).containsExactly("0", "1", "2", "30");
        }
    }

    @Test
    void aMissingBucketIsNamed() {
        Map<String, String> options = glue(aws.options());
        options.put("warehouse", "s3://nowhere/w");
        failsAtOnce(
                options, "CREATE TABLE lake.`default`.t (id INT)", "s3://nowhere/w", "Check that the bucket exists");
    }

    @Test
    void throttledRequestsToGlueAndStsAreRetried() {
        AtomicInteger calls = new AtomicInteger();
        aws.relay.filter = call -> call.method().equals("POST") && calls.incrementAndGet() % 3 != 0
                ? Relay.Reply.of(calls.get() == 1 ? 429 : 500, "")
                : aws.answer(call);
        create(sql, glue(role())).run("CREATE DATABASE lake.db");
        assertThat(sql.environment().getCatalog("lake").orElseThrow().listDatabases())
                .contains("db");
    }

    private void outlivesItsKeys(Map<String, String> options, String checkpointInterval) {
        aws.lifetime = Duration.ofSeconds(4);
        Sql streaming = create(Sql.streaming().set("execution.checkpointing.interval", checkpointInterval), options);
        streaming.run(NUMBERS);
        streaming.run("CREATE TABLE lake.`default`.t (id INT)");
        LiveQuery copy = new LiveQuery(create(Sql.streaming(), options)
                .environment()
                .executeSql("SELECT COUNT(*), SUM(id) FROM lake.`default`.t"));
        streaming.run("INSERT INTO lake.`default`.t SELECT * FROM numbers");
        copy.awaitRows("14|105");
    }

    private void failsAtOnce(Map<String, String> options, String statement, String... phrases) {
        AtomicInteger requests = new AtomicInteger();
        aws.relay.filter = call -> {
            requests.incrementAndGet();
            return aws.answer(call);
        };
        assertThatThrownBy(() -> create(Sql.batch(), options).rows("%s", statement))
                .extracting(ExceptionUtils::stringifyException)
                .asString()
                .contains(phrases)
                .doesNotContain(Aws.SECRET);
        assertThat(requests).as("Iceberg's catalogs would try 21 times").hasValueLessThan(15);
    }

    private RestServer restOnS3() throws Exception {
        Map<String, String> options = aws.icebergOptions();
        options.putAll(Map.of("io-impl", S3FileIO.class.getName(), "warehouse", "s3://lake/w"));
        return new RestServer(folder, options);
    }

    private Map<String, String> role() {
        Map<String, String> options = aws.options();
        options.putAll(Map.of("client.access-key-id", Aws.OUTSIDER, "client.assume-role.arn", Aws.ROLE));
        return options;
    }

    private static Map<String, String> glue(Map<String, String> options) {
        options.putAll(Map.of("catalog-type", "glue", "warehouse", "s3://lake/w"));
        return options;
    }

    private static Map<String, String> rest(RestServer server, Map<String, String> options) {
        options.putAll(Map.of("catalog-type", "rest", "uri", server.relay.uri()));
        return options;
    }

    private static Sql create(Sql session, Map<String, String> options) {
        session.run("CREATE CATALOG lake WITH ('type' = 'lake', %s)", Backend.sql(options));
        return session;
    }
}
