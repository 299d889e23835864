package io.flinklake.e2e.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.catalog.Backend;
import io.flinklake.e2e.cluster.RealCluster;
import io.flinklake.e2e.install.SqlProcess;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What needs libraries beside our jar, with those that {@code docs/examples/libraries} installs and without them. */
@Services
class LibrariesITCase {
    private static final String WORK = """
      CREATE TABLE lake.`default`.t (id INT PRIMARY KEY NOT ENFORCED, v STRING);
      INSERT INTO lake.`default`.t VALUES (1, 'a'), (2, 'b'), (30, 'c');
      INSERT INTO lake.`default`.t VALUES (2, 'x');
      DELETE FROM lake.`default`.t WHERE id = 1;
      SELECT SUM(id), MAX(v) FROM lake.`default`.t;
      """;
    private static final String ANSWER = "| 32 | x |";

    @TempDir
    Path folder;

    /** Azurite has only the blob interface, and so neither lists nor deletes for this client. */
    @Test
    void azure() throws Exception {
        // The emulator's account, from its documentation.
        String key = "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw==";
        String account = "http://127.0.0.1:%s/devstoreaccount1"
                .formatted(Emulator.start(
                        "azurite-blob",
                        "--blobHost",
                        "127.0.0.1",
                        "--blobPort",
                        "PORT",
                        "--inMemoryPersistence",
                        "--disableTelemetry",
                        "--skipApiVersionCheck",
                        "--silent"));
        createContainer(account, key);
        String catalog = jdbc(
                "abfss://lake@account.dfs.invalid/w",
                Map.of(
                        "adls.connection-string.account.dfs.invalid",
                        account,
                        "adls.auth.shared-key.account.name",
                        "devstoreaccount1",
                        "adls.auth.shared-key.account.key",
                        key));

        assertThat(new SqlProcess(folder, "azure", "sqlite").run(catalog + WORK))
                .contains(ANSWER);
        assertThat(new SqlProcess(folder, "azure", "sqlite")
                        .fail(catalog.replace("Eby8", "AAAA") + "SELECT * FROM lake.`default`.t"))
                .contains("in Azure Storage", "'adls.' options");
        assertThat(new SqlProcess(folder, "sqlite").fail(catalog + "SELECT * FROM lake.`default`.t"))
                .contains("com.azure:azure-storage-file-datalake");
    }

    @Test
    void google() throws Exception {
        GoogleStorage store = new GoogleStorage();
        try (Relay relay = new Relay(0)) {
            relay.filter = store;
            String catalog = jdbc(
                    "gs://lake/w",
                    Map.of(
                            "gcs.service.host",
                            relay.uri(),
                            "gcs.project-id",
                            "test",
                            "gcs.oauth2.token",
                            "good-token"));
            store.objects.put("w/other", new byte[1]);

            assertThat(
                            new SqlProcess(folder, "google", "sqlite")
                                    .run(
                                            catalog + WORK
                                                    + "CALL lake.sys.remove_orphan_files('t', '0 s'); CALL lake.sys.compact('t');"
                                                    + "CALL lake.sys.expire_snapshots('t', '0 s'); SELECT -SUM(id) FROM lake.`default`.t"))
                    .contains(ANSWER, "| -32 |");
            assertThat(store.objects.keySet())
                    .contains("w/other")
                    .filteredOn(name -> name.contains("/data/"))
                    .hasSize(1);
            assertThat(store.ranges)
                    .filteredOn(range -> range.contains(".parquet"))
                    .isNotEmpty()
                    .allMatch(range -> range.matches(".* bytes=\\d+-\\d+"));
            assertThat(new SqlProcess(folder, "google", "sqlite")
                            .fail(catalog.replace("good-", "bad-") + "SELECT * FROM lake.`default`.t"))
                    .contains("in Google Cloud Storage", "'gcs.' options");
            assertThat(new SqlProcess(folder, "sqlite").fail(catalog + "SELECT * FROM lake.`default`.t"))
                    .contains("com.google.cloud:google-cloud-storage");
        }
    }

    @Test
    void hive() throws Exception {
        Files.writeString(
                folder.resolve("hive-site.xml"),
                "<configuration><property><name>hive.metastore.uris</name><value>%s</value></property></configuration>"
                        .formatted(HiveMetastore.fresh()));
        String script =
                "CREATE CATALOG lake WITH ('type' = 'lake', 'catalog-type' = 'hive', 'hive-conf-dir' = '%1$s', 'warehouse' = '%1$s'); CREATE DATABASE lake.db;"
                                .formatted(folder)
                        + WORK.replace("`default`", "db");

        assertThat(new SqlProcess(folder, "hive").run(script)).contains(ANSWER);
        assertThat(new SqlProcess(folder).fail(script))
                .contains("org.apache.hive:hive-metastore", "org.apache.hadoop:hadoop-client-api");
    }

    /** It stands in for Flink's plugins for Azure and Google, which also wrap Hadoop's file systems. */
    @Test
    void flinksPluginServesAStoreThatHasNoOptions() throws Exception {
        try (Aws aws = new Aws();
                DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (SELECT range AS id, md5(range::VARCHAR) AS s FROM range(300000)) TO '%s'",
                    folder.resolve("a.parquet"));
            aws.relay.forward(new Relay.Call(
                    "PUT",
                    "/lake/raw/a.parquet",
                    Map.of("Content-Type", List.of("application/octet-stream")),
                    Files.readAllBytes(folder.resolve("a.parquet"))));
            Map<String, String> settings = Map.of(
                    "fs.s3a.endpoint",
                    aws.relay.uri(),
                    "fs.s3a.endpoint.region",
                    "us-east-1",
                    "fs.s3a.path.style.access",
                    "true",
                    "fs.s3a.access.key",
                    Aws.KEY,
                    "fs.s3a.secret.key",
                    Aws.SECRET);
            try (RealCluster cluster = new RealCluster(folder, List.of(), List.of())) {
                cluster.addPlugin(Path.of("target/libraries/plugin/flink-s3-fs-hadoop.jar"), settings);
                cluster.startJobManager();
                cluster.startTaskManager();
                Path script = Files.writeString(folder.resolve("script.sql"), """
            SET 'execution.runtime-mode' = 'batch';
            SET 'sql-client.execution.result-mode' = 'tableau';
            CREATE TABLE raw_rows (id BIGINT, s STRING) WITH ('connector' = 'lake', 'path' = 's3://lake/raw');
            SELECT COUNT(DISTINCT s), SUM(id) FROM raw_rows;
            CREATE TABLE t (id INT) WITH ('connector' = 'lake', 'path' = 's3://lake/t');
            INSERT INTO t VALUES (1);
            """);
                cluster.awaitTaskManagers(1);
                assertThat(cluster.run("sql-client.sh", "embedded", "-f", script.toString())
                                .replaceAll(" +", " "))
                        .contains("| 300000 | 44999850000 |", "Set 'client.region'");
            }
        }
    }

    private String jdbc(String warehouse, Map<String, String> options) {
        return "CREATE CATALOG lake WITH ('type' = 'lake', 'catalog-type' = 'jdbc', 'uri' = 'jdbc:sqlite:%s?busy_timeout=30000', 'warehouse' = '%s', %s);"
                .formatted(folder.resolve("catalog.db"), warehouse, Backend.sql(options));
    }

    private static void createContainer(String account, String key) throws Exception {
        String date = DateTimeFormatter.RFC_1123_DATE_TIME.format(Instant.now().atOffset(ZoneOffset.UTC));
        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(Base64.getDecoder().decode(key), "HmacSHA256"));
        byte[] signature = mac.doFinal(("PUT" + "\n".repeat(12) + "x-ms-date:" + date
                        + "\n/devstoreaccount1/devstoreaccount1/lake\nrestype:container")
                .getBytes(StandardCharsets.UTF_8));
        try (Relay relay = new Relay(URI.create(account).getPort())) {
            assertThat(relay.forward(new Relay.Call(
                                    "PUT",
                                    "/devstoreaccount1/lake?restype=container",
                                    Map.of(
                                            "x-ms-date",
                                            List.of(date),
                                            "Authorization",
                                            List.of("SharedKey devstoreaccount1:"
                                                    + Base64.getEncoder().encodeToString(signature))),
                                    new byte[0]))
                            .status())
                    .isEqualTo(201);
        }
    }
}
