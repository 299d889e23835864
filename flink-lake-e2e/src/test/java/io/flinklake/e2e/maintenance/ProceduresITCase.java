package io.flinklake.e2e.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.IcebergTable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProceduresITCase extends MaintenanceCase {
    private static final String NOW = "older_than => '0 s'";

    @Test
    void expirySparesWhatRetainedSnapshotsAndTagsNeed() {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        long tagged = snapshotId();
        iceberg().table().manageSnapshots().createTag("kept", tagged).commit();
        sql.run("INSERT INTO t VALUES (3, 'c'), (4, 'd')");
        // One file holds the deletion vectors of both, and only one of them is replaced.
        sql.run("DELETE FROM t WHERE id IN (1, 3)");
        sql.run("DELETE FROM t WHERE id = 4");
        assertThat(call("expire_snapshots")).containsExactly("0|0");

        assertThat(call("expire_snapshots", NOW).get(0)).startsWith("2|");
        assertThat(iceberg().rows()).containsExactly("2|b");
        assertThat(sql.rows("SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = '%s') */", tagged))
                .containsExactly("1|a", "2|b");
        assertThat(call("remove_orphan_files", NOW, "dry_run => TRUE")).isEmpty();

        iceberg().table().manageSnapshots().removeTag("kept").commit();
        call("compact");
        call("expire_snapshots", NOW, "retain_last => 1");
        assertThat(stored("data")).hasSize(1);
        assertThat(iceberg().rows()).containsExactly("2|b");
    }

    @Test
    void aConsumerOfInsertsGoesOnAfterACompactionAndAnExpiry() {
        declare("(id BIGINT)", "append-only=true");
        sql.run("INSERT INTO t VALUES (1)");
        sql.run("INSERT INTO t VALUES (2)");
        iceberg()
                .table()
                .manageSnapshots()
                .createTag("lake-consumer-late", snapshotId())
                .commit();
        sql.run("INSERT INTO t VALUES (3)");
        call("compact");
        sql.run("INSERT INTO t VALUES (4)");

        assertThat(call("expire_snapshots", NOW).get(0)).startsWith("1|");
        stream("SELECT * FROM t /*+ OPTIONS('scan.consumer-id' = 'late', 'scan.startup.mode' = 'from-snapshot') */")
                .awaitRows("3", "4");
    }

    @Test
    void expiryOfACopyLeavesTheOriginalsFiles() throws IOException {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        Path original = path;
        path = path.resolveSibling("copy");
        FileUtils.copy(
                new org.apache.flink.core.fs.Path(original.toString()),
                new org.apache.flink.core.fs.Path(path.toString()),
                false);
        declare(KEYED);
        sql.run("INSERT OVERWRITE t VALUES (2, 'b')");

        assertThat(call("expire_snapshots", NOW)).containsExactly("1|0");
        assertThat(IcebergTable.load(original).rows()).containsExactly("1|a");
    }

    @Test
    void orphansGoOnlyWhenOldAndNeverInADryRun() throws IOException {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        sql.run("CREATE INDEX by_v ON t (v)");
        sql.run("INSERT OVERWRITE t VALUES (2, 'b')");
        Path nested = path.resolve("data/nested");
        declareAt(nested, "nested", KEYED);
        sql.run("INSERT INTO nested VALUES (3, 'c')");
        for (String file : List.of(
                "data/p=1/failed.parquet",
                "metadata/lost-m0.avro",
                "_lake/keys/k.parquet",
                "_lake/indexes/dropped/s.parquet",
                "notes.txt")) {
            Files.createDirectories(path.resolve(file).getParent());
            Files.writeString(path.resolve(file), "x");
        }
        assertThat(call("remove_orphan_files")).isEmpty();

        FileTime longAgo = FileTime.from(Instant.now().minus(Duration.ofDays(4)));
        try (Stream<Path> files = Files.walk(path)) {
            for (Path file : files.toList()) {
                Files.setLastModifiedTime(file, longAgo);
            }
        }
        Files.writeString(path.resolve("data/being-written.parquet"), "x");
        List<String> found = call("remove_orphan_files", "dry_run => TRUE");
        // The other two are the segment of the overwritten file.
        assertThat(found).hasSize(6).filteredOn(row -> row.endsWith("|1")).hasSize(4);
        assertThat(call("remove_orphan_files")).isEqualTo(found);
        assertThat(call("remove_orphan_files")).isEmpty();

        assertThat(path.resolve("notes.txt")).exists();
        assertThat(sql.rows(
                        "SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = '%s') */ UNION ALL SELECT * FROM t UNION ALL SELECT * FROM nested",
                        iceberg().table().currentSnapshot().parentId()))
                .containsExactly("1|a", "2|b", "3|c");
        assertThat(sql.rows("SHOW INDEXES FROM t").get(0)).startsWith("by_v|v||1|1|1|");
    }

    @Test
    void aRollbackCanBeUndone() {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        long first = snapshotId();
        Instant then = Instant.ofEpochMilli(iceberg().table().currentSnapshot().timestampMillis());
        sql.run("INSERT INTO t VALUES (1, 'b')");
        long second = snapshotId();
        iceberg().table().manageSnapshots().createTag("later", second).commit();

        assertThat(call("`rollback`", "as_of => '" + then + "'")).containsExactly(second + "|" + first);
        assertThat(iceberg().rows()).containsExactly("1|a");
        assertThat(call("`rollback`", "tag => 'later'")).containsExactly(first + "|" + second);
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("1|b");
    }

    @Test
    void aResetThawsWhatABadRowFroze() {
        declare("(id INT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())", "waterline.lateness=1 h");
        sql.run("INSERT INTO t VALUES (1, TIMESTAMP '2024-01-01 12:00:00'), (2, TIMESTAMP '2025-01-01 12:00:00')");
        sql.run("DELETE FROM t WHERE id = 2");
        String insert = "INSERT INTO t VALUES (3, TIMESTAMP '2024-01-01 %s:00:00')";
        assertThatThrownBy(() -> sql.run(insert, "11")).hasStackTraceContaining("behind the waterline");

        assertThat(call("reset_waterline")).containsExactly("2025-01-01T11:00|2024-01-01T11:00");
        call("compact");
        sql.run(insert, "11");
        assertThatThrownBy(() -> sql.run(insert, "10"))
                .hasStackTraceContaining("behind the waterline, 2024-01-01 11:00");

        assertThat(call("reset_waterline", "waterline => '2024-01-01'", "lateness => '1 d'"))
                .containsExactly("2024-01-01T11:00|2024-01-01T00:00");
        declare("(id INT, ts TIMESTAMP(3))");
        call("compact");
        sql.run(insert, "00");
        assertThat(iceberg().rows()).hasSize(3);
    }

    @Test
    void aFolderThatHoldsAnotherTablesMetadataIsLeftAlone() throws IOException {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        Path other = declareOther("other", KEYED);
        sql.run("INSERT INTO other VALUES (2, 'b')");
        Files.copy(other.resolve("metadata/v1.metadata.json"), path.resolve("metadata/00000-other.metadata.json"));
        assertThatThrownBy(() -> call("remove_orphan_files", NOW))
                .hasStackTraceContaining("00000-other.metadata.json is of another table");
    }

    @Test
    void droppingSparesWhatLinksLeadToAndFilesOfNoTable(@TempDir Path warehouse) throws IOException {
        Path raw = Files.createDirectories(path.resolveSibling("raw"));
        Files.writeString(raw.resolve("kept.parquet"), "x");
        sql.run("CREATE CATALOG own WITH ('type' = 'lake', 'warehouse' = '%s')", warehouse);
        sql.run("CREATE DATABASE own.db");
        sql.run("CREATE TABLE own.db.t (id INT)");
        Files.createSymbolicLink(warehouse.resolve("db/t/raw"), raw);
        Files.createDirectories(warehouse.resolve("db/.backup"));

        sql.run("DROP TABLE own.db.t");
        assertThat(raw.resolve("kept.parquet")).exists();
        assertThatThrownBy(() -> sql.run("DROP DATABASE own.db")).hasStackTraceContaining("is not empty");
    }

    @Test
    void theTwinsOfOurStatementsSayWhatTheyDid() {
        numbers(4);
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (0, 'a'), (1, 'b'), (9, 'z')");
        assertThat(call("create_index", "name => 'it`s'", "`columns` => 'v DESC'", "`include` => 'id'")
                        .get(0))
                .startsWith("it`s|1|1|1|");

        String source = "CREATE TABLE n (n BIGINT) " + with(path.resolveSibling("numbers.parquet"));
        assertThat(call(
                        "merge_into",
                        "source => 'n'",
                        "`condition` => 't.id = s.n'",
                        "clauses => 'WHEN MATCHED AND s.n = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET v = ''x'' WHEN NOT MATCHED THEN INSERT VALUES (s.n, ''new'')'",
                        "source_ddl => '" + source.replace("'", "''") + "'"))
                .containsExactly("2|1|1");
        assertThat(iceberg().rows()).containsExactly("1|x", "2|new", "3|new", "9|z");

        assertThat(call("refresh_index", "name => 'it`s'").get(0)).matches("it`s\\|1\\|(\\d)\\|\\1\\|.*");
        assertThat(call("drop_index", "name => 'it`s'")).hasSize(1);
        assertThat(call("drop_index", "name => 'it`s'", "if_exists => TRUE")).isEmpty();
    }

    @Test
    void badArgumentsAreNamed() {
        declare(KEYED);
        assertThatThrownBy(() -> call("compact")).hasStackTraceContaining("Cannot find an Iceberg table at");
        sql.run("INSERT INTO t VALUES (1, 'a')");
        Map.of(
                        List.of("expire_snapshots", "older_than => 'soon'"), "'soon' for argument 'older_than'",
                        List.of("expire_snapshots", "retain_last => 0"), "'0' for argument 'retain_last'",
                        List.of("`rollback`", "snapshot_id => 7"), "it has none with that id",
                        List.of("`rollback`", "as_of => '2001-01-01'"), "no snapshot as old as 2001-01-01",
                        List.of("`rollback`", "tag => 'a', snapshot_id => 7"), "Give just one of",
                        List.of("reset_waterline", "lateness => '1 h'"), "it has none")
                .forEach((call, message) ->
                        assertThatThrownBy(() -> call(call.get(0), call.get(1))).hasStackTraceContaining(message));
    }
}
