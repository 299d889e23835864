package io.flinklake.e2e.storage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.catalog.Backend;
import io.flinklake.e2e.install.SqlProcess;
import io.flinklake.e2e.services.TableInBucket;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.StreamSupport;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.io.FileInfo;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import software.amazon.awssdk.core.sync.RequestBody;

/** Tables on SeaweedFS that no catalog server knows. */
class S3PathITCase extends StorageCase {
    private static final String FOLDER = "s3://" + S3Server.BUCKET + "/warehouse/db/";

    private static S3Server server;
    private static S3Proxy proxy;
    private static S3FileIO direct;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        assumeTrue(S3Server.program().isPresent(), S3Server.MISSING);
        server = S3Server.start(folder);
        proxy = new S3Proxy(server);
        direct = new S3FileIO();
        direct.initialize(S3Server.options(server.port()));
    }

    @AfterAll
    static void stop() throws Exception {
        IOUtils.closeAll(direct, proxy, server);
    }

    @Override
    void declare(Sql session) {
        Map<String, String> options = new HashMap<>(S3Server.options(proxy.port()));
        session.set("lake.secret.lake.s3.secret-access-key", options.remove("s3.secret-access-key"));
        session.run(declaration(options));
    }

    @Override
    List<String> files() {
        return StreamSupport.stream(direct.listPrefix(FOLDER + name + "/").spliterator(), false)
                .map(FileInfo::location)
                .toList();
    }

    @Override
    String declareCatalog() {
        sql.run(
                "CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = 's3://%s/warehouse', %s)",
                S3Server.BUCKET, Backend.sql(S3Server.options(proxy.port())));
        return FOLDER + name;
    }

    @Override
    void create(String location) throws IOException {
        put(location, new byte[1]);
    }

    @Test
    void twoProcessesLoseNoCommit(@TempDir Path folder) throws Exception {
        String declaration = declaration(S3Server.options(server.port())) + ";";

        AtomicBoolean isOver = new AtomicBoolean();
        CompletableFuture<Integer> own = Meanwhile.call(() -> {
            Sql session = Sql.batch();
            declare(session);
            int count = 0;
            for (; !isOver.get(); count++) {
                session.run("INSERT INTO t VALUES (0, 1, 'ours')");
            }
            return count;
        });
        try {
            new SqlProcess(folder).run(declaration + "INSERT INTO t VALUES (1, 0, 'theirs');".repeat(8));
        } finally {
            isOver.set(true);
        }
        int count = own.get();

        assertThat(sql.rows("SELECT SUM(id), SUM(k) FROM t")).containsExactly("8|" + count);
        assertThat(TableInBucket.load(direct, FOLDER + name).snapshots()).hasSize(8 + count);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCommitThatArrivesAfterADropNeitherRevivesTheTableNorHidesItsSuccessor(boolean createdAgain) {
        declareCatalog();
        String table = "lake.`default`.late_" + createdAgain;
        sql.run("CREATE TABLE %s (id INT)", table);
        sql.run("INSERT INTO %s VALUES (1)", table);
        AtomicBoolean isFirst = new AtomicBoolean(true);
        proxy.spoil(request -> {
            if (request.method().equals("PUT")
                    && request.target().endsWith("/v3.metadata.json")
                    && isFirst.getAndSet(false)) {
                Sql other = Sql.batch();
                other.run(
                        "CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = 's3://%s/warehouse', %s)",
                        S3Server.BUCKET, Backend.sql(S3Server.options(server.port())));
                other.run("DROP TABLE %s", table);
                if (createdAgain) {
                    other.run("CREATE TABLE %s (id INT)", table);
                    other.run("INSERT INTO %s VALUES (200)", table);
                }
            }
            return S3Proxy.Fault.NONE;
        });
        try {
            assertThatThrownBy(() -> sql.run("INSERT INTO %s VALUES (2)", table))
                    .hasStackTraceContaining("deleted or replaced");
        } finally {
            proxy.spoil(request -> S3Proxy.Fault.NONE);
        }

        if (createdAgain) {
            assertThat(sql.rows("SELECT * FROM %s", table)).containsExactly("200");
        } else {
            assertThat(sql.rows("SHOW TABLES FROM lake.`default`")).doesNotContain("late_false");
        }
    }

    @Test
    void aDropDeletesOddNamesAndTheFilesInTheDataPath() {
        declareCatalog();
        String root = "s3://" + S3Server.BUCKET;
        sql.run("CREATE TABLE lake.`default`.odd (id INT) WITH ('write.data.path' = '%s/elsewhere')", root);
        sql.run("INSERT INTO lake.`default`.odd VALUES (1)");
        direct.client()
                .putObject(
                        request -> request.bucket(S3Server.BUCKET).key("warehouse/default/odd/data/junk#1"),
                        RequestBody.fromString("x"));
        assertThat(direct.listPrefix(root + "/elsewhere/")).isNotEmpty();

        sql.run("DROP TABLE lake.`default`.odd");

        assertThat(direct.listPrefix(root + "/warehouse/default/odd/")).isEmpty();
        assertThat(direct.listPrefix(root + "/elsewhere/")).isEmpty();
    }

    @Test
    void keysAreNeitherStoredWithATableNorQuotedFromItsPath() {
        declareCatalog();
        assertThatThrownBy(
                        () -> sql.run("CREATE TABLE lake.`default`.leak (id INT) WITH ('s3.secret-access-key' = 'x')"))
                .hasStackTraceContaining("'lake.secret.CATALOG.s3.secret-access-key'");
        sql.run("CREATE TABLE leak (id INT) WITH ('connector' = 'lake', 'path' = 's3://user:hush@bucket/t')");
        assertThatThrownBy(() -> sql.collect("SELECT * FROM leak"))
                .rootCause()
                .hasMessageContaining("it holds keys")
                .hasMessageNotContaining("hush");
    }

    @Test
    void aTableOfTheCatalogIsDroppedAndCreatedAgain() {
        declareCatalog();
        sql.run("CREATE DATABASE lake.brief");
        for (int id = 0; id < 2; id++) {
            sql.run("CREATE TABLE lake.brief.a PARTITIONED BY (id) AS SELECT %s AS id", id);
            assertThat(sql.rows("SELECT * FROM lake.brief.a")).containsExactly("" + id);
            sql.run("DROP TABLE lake.brief.a");
        }
        sql.run("DROP DATABASE lake.brief");
        assertThat(direct.listPrefix(FOLDER.replace("/db/", "/brief/"))).isEmpty();
    }

    @Test
    void theNewestVersionIsFoundBehindAThousandManifests() throws IOException {
        sql.run("INSERT INTO t VALUES (1, 1, 'a')");
        for (int i = 0; i < 1100; i++) {
            create(FOLDER + name + "/metadata/" + UUID.randomUUID() + ".avro");
        }
        sql.run("INSERT INTO t VALUES (2, 2, 'b')");
        assertThat(sql.rows("SELECT id FROM t")).containsExactly("1", "2");
    }

    @Test
    void plainParquetIsReadAndImported(@TempDir Path folder) throws Exception {
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT 1::BIGINT AS id, 2::BIGINT AS k) TO '%s'", folder.resolve("a.parquet"));
        }
        for (String file : List.of("v=a b/0.parquet", "v=c/0.parquet", "_temporary/v=d/0.parquet")) {
            put(FOLDER + name + "/" + file, Files.readAllBytes(folder.resolve("a.parquet")));
        }

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1|2|a b", "1|2|c");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (1, 1, 'a')"))
                .hasStackTraceContaining("plain Parquet is read-only");
        sql.run("CALL lake.sys.import_parquet('db.imported', '%s')", declareCatalog());
        assertThat(sql.rows("SELECT id, k, v FROM lake.db.imported")).containsExactly("1|2|a b", "1|2|c");
    }

    @Test
    void aRepeatedQueryFetchesNoMetadataAgain() {
        sql.run("INSERT INTO t VALUES (1, 10, 'a')");
        sql.rows("SELECT * FROM t");
        proxy.drain();

        assertThat(sql.rows("SELECT * FROM t WHERE id = 1")).containsExactly("1|10|a");
        assertThat(proxy.drain())
                .extracting(exchange -> exchange.request().target())
                .hasSizeLessThanOrEqualTo(4)
                .allMatch(target -> target.contains("list-type") || target.endsWith(".parquet"));
    }

    private String declaration(Map<String, String> options) {
        return "CREATE TABLE t %s WITH ('connector' = 'lake', 'path' = '%s', %s)"
                .formatted(COLUMNS, FOLDER + name, Backend.sql(options));
    }

    private static void put(String location, byte[] content) throws IOException {
        try (OutputStream out = direct.newOutputFile(location).createOrOverwrite()) {
            out.write(content);
        }
    }
}
