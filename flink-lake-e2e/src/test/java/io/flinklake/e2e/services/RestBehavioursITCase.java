package io.flinklake.e2e.services;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.catalog.Backend;
import io.flinklake.e2e.install.SqlProcess;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.iceberg.catalog.Namespace;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the REST specification allows a server to do, and real services do. */
@ExtendWith(LakeCluster.class)
class RestBehavioursITCase {
    @TempDir
    Path folder;

    private RestServer server;
    private final Sql sql = Sql.batch().set("parallelism.default", "1");

    @BeforeEach
    void start() throws Exception {
        server = new RestServer(folder, Map.of());
        server.catalog.createNamespace(Namespace.of("db"));
        sql.run(declaration());
        sql.run("USE lake.db");
    }

    @AfterEach
    void stop() throws Exception {
        server.close();
    }

    @Test
    void listingsComeInPagesAndNamespacesNest() {
        Stream.of("db.eu", "db.eu.raw", "zoo").forEach(name -> sql.run("CREATE DATABASE `%s`", name));
        Stream.of("a", "b", "c").forEach(name -> sql.run("CREATE TABLE `db.eu.raw`.%s AS SELECT 1 AS id", name));
        List<String> paths = new CopyOnWriteArrayList<>();
        server.relay.filter = call -> {
            paths.add(call.target());
            return server.relay.forward(call);
        };

        assertThat(sql.rows("SHOW DATABASES")).containsExactly("db", "db.eu", "db.eu.raw", "default", "zoo");
        assertThat(sql.rows("SHOW TABLES FROM `db.eu.raw`")).containsExactly("a", "b", "c");
        assertThat(sql.rows("SELECT * FROM `db.eu.raw`.c")).containsExactly("1");
        assertThat(paths).anyMatch(path -> path.contains("pageToken=2"));
        assertThat(server.catalog.tableExists(TableIdentifier.of("db", "eu", "raw", "c")))
                .isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"chooses locations", "stages nothing", "manages metadata"})
    void aTableIsCreatedFromAQuery(String behaviour) {
        server.relay.filter = call -> {
            if (!call.method().equals("POST") || !call.target().endsWith("/tables")) {
                return server.relay.forward(call);
            }
            if (behaviour.equals("chooses locations")) {
                return server.relay.forward(call.with(RestServer.edited(
                        call.text(), table -> table.put("location", folder + "/" + UUID.randomUUID()))));
            }
            return call.text()
                            .contains(behaviour.equals("stages nothing") ? "\"stage-create\":true" : "write.metadata.")
                    ? RestServer.error(400, "Not supported")
                    : server.relay.forward(call);
        };

        assertThatThrownBy(() ->
                        sql.run("CREATE TABLE u AS SELECT CAST(s AS INT) AS id FROM (VALUES ('1'), ('one')) v (s)"))
                .hasStackTraceContaining("For input string");
        sql.run("CREATE TABLE t AS SELECT 1 AS id");

        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1");
        assertThat(sql.rows("SELECT file_path FROM `t$files`"))
                .singleElement()
                .asString()
                .contains(
                        server.catalog.loadTable(TableIdentifier.of("db", "t")).location());
        Eventually.holds(() -> assertThat(sql.rows("SHOW TABLES")).containsExactly("t"));
    }

    @Test
    void aServerWhoseBackEndHasNoViewsRefusesOnlyThose() {
        sql.run("CREATE TABLE t (id INT)");

        assertThatThrownBy(() -> sql.run("CREATE VIEW v AS SELECT * FROM t")).hasStackTraceContaining("TEMPORARY");
        assertThat(sql.rows("SHOW VIEWS")).isEmpty();
        assertThat(sql.rows("SHOW TABLES")).containsExactly("t");
    }

    @Test
    void aServerThatDropsOurPropertiesIsRefused() {
        sql.run("CREATE TABLE t (id INT)");
        server.relay.filter = call -> server.relay.forward(call.with(call.text().replace("\"lake.", "\"dropped.")));

        assertThatThrownBy(() -> sql.run("CREATE TABLE u (id INT) WITH ('append-only' = 'true')"))
                .hasStackTraceContaining("does not store the properties [lake.append-only");
        assertThatThrownBy(() -> sql.run("ALTER TABLE t SET ('append-only' = 'true')"))
                .hasStackTraceContaining("did not store the property 'lake.append-only'");
        assertThat(sql.rows("SHOW TABLES")).containsExactly("t");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT * FROM t",
                "SELECT COUNT(*) FROM t",
                "SELECT * FROM `t$files`",
                "DELETE FROM t WHERE id = 1",
                "DELETE FROM t",
                "INSERT INTO t VALUES (2)",
                "CALL sys.compact('db.t')",
                "CREATE INDEX ix ON t (id)",
                "ALTER TABLE keyless ADD PRIMARY KEY (id) NOT ENFORCED"
            })
    void nothingIsReadAroundAServerThatPlansScans(String statement) {
        sql.run("CREATE TABLE t (id INT PRIMARY KEY NOT ENFORCED)");
        sql.run("INSERT INTO t VALUES (1)");
        sql.run("INSERT INTO t VALUES (3)");
        sql.run("CREATE TABLE keyless AS SELECT 1 AS id");
        server.relay.filter = call -> RestServer.edited(server.relay.forward(call), reply -> {
            if (reply.has("metadata")) {
                reply.putObject("config").put("scan-planning-mode", "server");
            }
        });

        assertThatThrownBy(() -> sql.rows("%s", statement)).hasStackTraceContaining("'scan-planning-mode' = 'server'");
    }

    @Test
    void aQueryLoadsItsTableToNameItToPlanAndToRun() {
        sql.run("CREATE TABLE t AS SELECT 1 AS id");
        List<String> calls = new CopyOnWriteArrayList<>();
        server.relay.filter = call -> {
            calls.add(call.method() + " " + call.target());
            return server.relay.forward(call);
        };

        assertThat(sql.set("parallelism.default", "4").rows("SELECT * FROM t WHERE id = 1"))
                .containsExactly("1");
        assertThat(calls)
                .filteredOn(call -> call.contains("/tables/t") && !call.endsWith("/metrics"))
                .hasSizeLessThanOrEqualTo(3);
    }

    @Test
    void secretsReachASecondEnvironmentAndTheGateway() throws Exception {
        server.relay.filter = call -> call.header("Authorization").equals("Bearer " + Backend.SECRET)
                ? server.relay.forward(call)
                : RestServer.error(401, "No token");
        sql.run("CREATE TABLE t AS SELECT 1 AS id");
        List<String> statements = List.of(
                "MERGE INTO other.db.t USING (VALUES (2)) s (id) ON t.id = s.id WHEN NOT MATCHED THEN INSERT *",
                "INSERT INTO other.db.t VALUES (3)",
                "CREATE INDEX ix ON other.db.t (id)",
                "SELECT * FROM other.db.`t$snapshots`");
        for (String statement : statements) {
            Sql second = Sql.batch();
            register(second);
            second.rows("%s", statement);
        }
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1", "2", "3");

        assertThat(new SqlProcess(folder).run(declaration() + """
        ; USE lake.db;
        DELETE FROM t WHERE id = 1;
        CALL sys.compact('db.t');
        COMPILE PLAN '%1$s' FOR INSERT INTO t VALUES (40);
        EXECUTE PLAN '%1$s';
        SELECT SUM(id) FROM t;
        """.formatted(folder.resolve("plan.json"))))
                .contains("| 45 |");
    }

    @SuppressWarnings("deprecation")
    private void register(Sql second) {
        second.environment()
                .registerCatalog("other", sql.environment().getCatalog("lake").orElseThrow());
    }

    private String declaration() {
        return "CREATE CATALOG lake WITH ('type' = 'lake', 'catalog-type' = 'rest', 'uri' = '%s', 'token' = '%s', 'rest-page-size' = '1')"
                .formatted(server.relay.uri(), Backend.SECRET);
    }
}
