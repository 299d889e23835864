package io.flinklake.e2e.storage;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.catalog.Backend;
import io.flinklake.e2e.storage.S3Proxy.Exchange;
import io.flinklake.e2e.storage.S3Proxy.Fault;
import io.flinklake.e2e.storage.S3Proxy.Request;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.aws.s3.S3FileIO;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.jdbc.JdbcCatalog;
import org.apache.iceberg.rest.RESTCatalogAdapter;
import org.apache.iceberg.rest.RESTCatalogServlet;
import org.apache.iceberg.types.Types;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.ee10.servlet.ServletHolder;
import org.eclipse.jetty.server.Server;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Tables of a JDBC catalog on SeaweedFS. Flink goes through a proxy, and Iceberg's own client does not. */
class S3ITCase extends StorageCase {
    private static final String WAREHOUSE = "s3://" + S3Server.BUCKET + "/warehouse";
    private static final String SUMS = "SELECT COUNT(v), SUM(id), SUM(k), MIN(CHAR_LENGTH(v)) FROM t";
    private static final Schema SCHEMA = new Schema(
            Types.NestedField.optional(1, "id", Types.LongType.get()),
            Types.NestedField.optional(2, "k", Types.LongType.get()),
            Types.NestedField.optional(3, "v", Types.StringType.get()));

    private static S3Server server;
    private static S3Proxy proxy;
    private static S3FileIO direct;
    private static JdbcCatalog iceberg;
    private static String database;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        if (S3Server.program().isEmpty()) {
            // Surefire does not print why a test is skipped.
            System.out.println("Skipping the S3 tests: " + S3Server.MISSING);
        }
        assumeTrue(S3Server.program().isPresent(), S3Server.MISSING);
        server = S3Server.start(folder.resolve("store"));
        proxy = new S3Proxy(server);
        direct = new S3FileIO();
        Map<String, String> options = new HashMap<>(S3Server.options(server.port()));
        options.put("s3.client-factory-impl", "org.apache.iceberg.aws.s3.DefaultS3FileIOAwsClientFactory");
        direct.initialize(options);
        database = "jdbc:sqlite:" + folder.resolve("catalog.db") + "?busy_timeout=30000";
        iceberg = new JdbcCatalog(properties -> direct, null, true);
        iceberg.initialize("lake", Map.of("uri", database, "warehouse", WAREHOUSE));
        iceberg.createNamespace(Namespace.of("db"));
    }

    @AfterAll
    static void stop() throws Exception {
        IOUtils.closeAll(iceberg, direct, proxy, server);
    }

    @AfterEach
    void mend() {
        proxy.spoil(request -> Fault.NONE);
    }

    @Override
    void declare(Sql session) {
        declare(session, Map.of());
    }

    private void declare(Sql session, Map<String, String> more) {
        declare(session, "jdbc", database, more);
    }

    private void declare(Sql session, String type, String uri, Map<String, String> more) {
        table();
        Map<String, String> options = new HashMap<>(S3Server.options(proxy.port()));
        options.putAll(Map.of("s3.retry.min-wait-ms", "1", "s3.retry.max-wait-ms", "5"));
        options.putAll(more);
        for (String secret : List.of("s3.access-key-id", "s3.secret-access-key")) {
            session.set("lake.secret.lake." + secret, options.remove(secret));
        }
        session.run("DROP TABLE IF EXISTS t");
        session.run(
                "CREATE TABLE t %s WITH ('connector' = 'lake', 'catalog-type' = '%s', 'uri' = '%s', 'warehouse' = '%s',"
                        + " 'catalog-database' = 'db', 'catalog-table' = '%s', %s)",
                COLUMNS,
                type,
                uri,
                WAREHOUSE,
                name,
                options.entrySet().stream()
                        .map(option -> "'catalog.%s' = '%s'".formatted(option.getKey(), option.getValue()))
                        .collect(joining(", ")));
    }

    @Override
    List<String> files() {
        List<String> files = new ArrayList<>();
        direct.listPrefix(table().location() + "/").forEach(file -> files.add(file.location()));
        return files;
    }

    @Override
    String declareCatalog() {
        Map<String, String> options = new HashMap<>(S3Server.options(proxy.port()));
        options.putAll(Map.of("catalog-type", "jdbc", "uri", database, "warehouse", WAREHOUSE));
        sql.run("CREATE CATALOG lake WITH ('type' = 'lake', %s)", Backend.sql(options));
        return "db." + name;
    }

    @Override
    void create(String location) throws IOException {
        try (OutputStream out = direct.newOutputFile(location).create()) {
            out.write(1);
        }
    }

    private Table table() {
        TableIdentifier id = TableIdentifier.of("db", name);
        return iceberg.tableExists(id)
                ? iceberg.loadTable(id)
                : iceberg.buildTable(id, SCHEMA)
                        .withProperties(Map.of("format-version", "3", "write.parquet.page-row-limit", "1024"))
                        .create();
    }

    @Test
    void readsAreRangedAndMerged() {
        sql.set("parallelism.default", "1");
        fill(100_000);
        long stored = Long.parseLong(table().currentSnapshot().summary().get("total-files-size"));
        long files = Long.parseLong(table().currentSnapshot().summary().get("total-data-files"));

        List<Exchange> scan = dataReads(SUMS, "100000|4999950000|4999950000|32");
        assertThat(scan).hasSizeLessThanOrEqualTo((int) (4 * files));
        assertThat(bytes(scan)).isBetween(stored * 9 / 10, stored * 12 / 10);

        List<Exchange> lookUp = dataReads("SELECT k, v FROM t WHERE id = 1", "7919|c4ca4238a0b923820dcc509a6f75849b");
        assertThat(lookUp).hasSizeLessThanOrEqualTo((int) (8 * files));
        assertThat(bytes(lookUp)).isLessThan(stored / 4);
    }

    @Test
    void aFirstLookUpTakesNoMoreRequestsThanIcebergsConnector() {
        fill(100_000);
        proxy.drain();
        assertThat(sql.rows("SELECT k FROM t WHERE id = 1")).containsExactly("7919");
        assertThat(proxy.drain()).hasSizeLessThanOrEqualTo(9);
    }

    @Test
    void smallFilesAreFetchedTogetherAndWhole() {
        sql.set("parallelism.default", "1");
        for (int i = 0; i < 3; i++) {
            sql.run("INSERT INTO t VALUES (%s, 1, 'a')", i);
        }
        CountDownLatch together = new CountDownLatch(3);
        proxy.spoil(request -> {
            if (isData(request)) {
                together.countDown();
                Eventually.holds(() -> assertThat(together.getCount()).isZero());
            }
            return Fault.NONE;
        });
        assertThat(dataReads(SUMS, "3|3|3|1")).hasSize(3);
    }

    @Test
    void transientErrorsAreRetried() throws IOException {
        Map<Request, Integer> attempts = new ConcurrentHashMap<>();
        List<Fault> turns = List.of(Fault.INTERNAL_ERROR, Fault.CUT, Fault.SLOW_DOWN, Fault.NONE);
        proxy.spoil(request -> turns.get((attempts.merge(request, 1, Integer::sum) - 1) % turns.size()));
        proxy.drain();

        fill(20_000);
        sql.run("DELETE FROM t WHERE id = 1");
        sql.run("CREATE INDEX by_k ON t (k)");

        assertThat(sql.rows(SUMS)).containsExactly("19999|199989999|199982081|32");
        assertThat(proxy.drain())
                .filteredOn(exchange -> isData(exchange.request())
                        && exchange.request().method().equals("GET"))
                .extracting(Exchange::fault)
                .containsAll(turns);
        try (var rows = IcebergGenerics.read(table()).build()) {
            assertThat(rows).hasSize(19_999);
        }
    }

    @Test
    void lastingErrorsNameTheFileAndNoSecret() {
        sql.run("INSERT INTO t VALUES (1, 10, 'a')");
        assertThat(sql.explain("SELECT * FROM t")).doesNotContain(S3Server.SECRET_KEY);

        proxy.spoil(request -> isData(request) ? Fault.CUT : Fault.NONE);
        assertFails("the connection broke 6 times");
        proxy.spoil(request -> isData(request) ? Fault.SLOW_DOWN : Fault.NONE);
        assertFails("Status Code: 503");
        proxy.spoil(request -> isData(request) ? Fault.FORBIDDEN : Fault.NONE);
        assertFails("Status Code: 403");

        mend();
        files().stream().filter(file -> file.endsWith(".parquet")).forEach(direct::deleteFile);
        assertFails("it is missing");
    }

    @Test
    void theFileIoHasItsUsualName() {
        declare(sql, Map.of("io-impl", "org.apache.iceberg.aws.s3.S3FileIO"));
        sql.run("INSERT INTO t VALUES (1, 10, 'a')");

        assertThat(dataReads("SELECT * FROM t", "1|10|a")).hasSize(1);
    }

    @Test
    void aRestCatalogServesTheSameTable() throws Exception {
        Server rest = new Server(new InetSocketAddress("127.0.0.1", 0));
        ServletContextHandler context = new ServletContextHandler();
        context.addServlet(new ServletHolder(new RESTCatalogServlet(new RESTCatalogAdapter(iceberg))), "/*");
        rest.setHandler(context);
        rest.start();
        try {
            Sql other = Sql.batch();
            declare(other, "rest", "http://127.0.0.1:" + rest.getURI().getPort(), Map.of());
            other.run("INSERT INTO t VALUES (1, 10, 'a')");

            assertThat(other.rows("SELECT * FROM t")).containsExactly("1|10|a");
            assertThat(files()).anyMatch(file -> file.endsWith(".parquet"));
        } finally {
            rest.stop();
        }
    }

    @Test
    void theCatalogCreatesRenamesAndDropsATable() {
        declareCatalog();
        sql.run("CREATE TABLE lake.db.made AS SELECT 1 AS x");
        sql.run("ALTER TABLE lake.db.made RENAME TO lake.db.moved");
        String folder = iceberg.loadTable(TableIdentifier.of("db", "moved")).location() + "/";
        assertThat(sql.rows("SELECT * FROM lake.db.moved")).containsExactly("1");
        assertThat(direct.listPrefix(folder)).isNotEmpty();

        sql.run("DROP TABLE lake.db.moved");
        assertThat(direct.listPrefix(folder)).isEmpty();
    }

    private void assertFails(String reason) {
        assertThatThrownBy(() -> sql.rows("SELECT * FROM t"))
                .extracting(ExceptionUtils::stringifyException)
                .asString()
                .contains("Cannot read " + WAREHOUSE, reason)
                .doesNotContain(S3Server.SECRET_KEY);
    }

    private List<Exchange> dataReads(String query, String answer) {
        proxy.drain();
        assertThat(sql.rows(query)).containsExactly(answer);
        List<Exchange> all = proxy.drain();
        assertThat(all)
                .extracting(Exchange::request)
                .filteredOn(request -> request.method().equals("GET") && isData(request))
                .allMatch(request -> request.range().matches("bytes=\\d+-\\d+"));
        return all.stream().filter(exchange -> isData(exchange.request())).toList();
    }

    private static boolean isData(Request request) {
        return request.target().endsWith(".parquet");
    }

    private static long bytes(List<Exchange> exchanges) {
        return exchanges.stream().mapToLong(Exchange::bytes).sum();
    }
}
