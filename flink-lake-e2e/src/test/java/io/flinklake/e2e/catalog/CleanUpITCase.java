package io.flinklake.e2e.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.maintenance.expire.SinkExpiry;
import io.flinklake.metastore.TableLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Expiry, orphan removal and DROP TABLE delete only what is the table's own, and refuse what they do not understand. */
class CleanUpITCase extends CatalogCase {
    private static final String ORPHANS = "CALL sys.remove_orphan_files('db.a', '0 s')";

    @Test
    void likeGivesTheNewTableAFolderOfItsOwn() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE a (id INT) WITH ('write.data.path' = '%s')", file("a/data"));
        sql.run("CREATE TABLE b LIKE a");
        sql.run("INSERT INTO b VALUES (1)");
        refused(
                "CREATE TABLE c (id INT) WITH ('write.data.path' = '" + file("a/data/c") + "')",
                "lies in the folder of the table");
        refused("ALTER TABLE b SET ('write.data.path' = '" + file("a/data") + "')", "lies in the folder of the table");
        refused(
                "INSERT INTO b /*+ OPTIONS('write.data.path' = '" + file("a/data") + "') */ VALUES (2)",
                "lies in the folder of the table");
        refused("CALL sys.import_parquet('db.d', '" + file("b/data") + "')", "lies in the folder of the Iceberg table");
        sql.run("DROP TABLE a");
        assertThat(backend.rows("b")).containsExactly("1");
    }

    @Test
    void rowsThatAnotherTableKeepsInTheFolderStay() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE a (id INT)");
        sql.run("CREATE TABLE b (id INT)");
        backend.table("b")
                .updateProperties()
                .set("write.data.path", file("a/data").toString())
                .commit();
        sql.run("INSERT INTO b VALUES (1)");
        sql.run("ALTER TABLE b RESET ('write.data.path')");
        Files.writeString(file("a/data/stray.parquet"), "");

        assertThat(sql.rows(ORPHANS)).singleElement().asString().contains("stray.parquet");
        refused("DROP TABLE a", "also holds files of the table");
        assertThat(backend.rows("b")).containsExactly("1");
    }

    @Test
    void aNeighbourThatHasLostAnOldManifestListKeepsItsRows() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE a (id INT)");
        sql.run("CREATE TABLE b (id INT)");
        backend.table("b")
                .updateProperties()
                .set("write.data.path", file("a/data").toString())
                .commit();
        sql.run("INSERT INTO b VALUES (1)");
        Table neighbour = backend.table("b");
        sql.run("INSERT INTO b VALUES (2)");
        neighbour.io().deleteFile(neighbour.currentSnapshot().manifestListLocation());

        refused("DROP TABLE a", "also holds files of the table");
        assertThat(backend.rows("b")).containsExactly("1", "2");
    }

    @Test
    void importedFilesStayWhenAnotherEngineMakesTheirFolderTheDataPath() throws Exception {
        start(Backend.Type.FILESYSTEM);
        Path raw = Files.createDirectories(folder.resolve("raw"));
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT 1 AS id) TO '%s'", raw.resolve("a.parquet"));
        }
        sql.rows("CALL sys.import_parquet('db.a', '%s')", raw);
        backend.table("a")
                .updateProperties()
                .set("write.data.path", raw.toString())
                .commit();

        sql.run("INSERT OVERWRITE a VALUES (2)");
        sql.rows("CALL sys.expire_snapshots('db.a', '0 s')");
        sql.rows(ORPHANS);

        assertThat(raw.resolve("a.parquet")).exists();
    }

    @Test
    void aCopyKeepsItsRowsThroughTheOriginalsExpiryAndWritesNoneIntoItsFolder() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE a WITH ('write.data.path' = '%s') AS SELECT 1 AS id", file("a/data"));
        FileUtils.copy(
                new org.apache.flink.core.fs.Path(file("a").toUri()),
                new org.apache.flink.core.fs.Path(file("b").toUri()),
                false);
        sql.run(
                "CREATE TEMPORARY TABLE copied (id INT NOT NULL) WITH ('connector' = 'lake', 'path' = '%s')",
                file("b"));

        sql.run("INSERT OVERWRITE a VALUES (2)");
        sql.rows("CALL sys.expire_snapshots('%s', '0 s')", file("a"));

        assertThat(sql.rows("SELECT * FROM copied")).containsExactly("1");
        refused("INSERT INTO copied VALUES (3)", "it is a copy");
        refused("UPDATE copied SET id = 3", "it is a copy");
    }

    @Test
    void filesThatAnotherEngineHasAddedToANeighbourStay() throws Exception {
        start(Backend.Type.JDBC);
        sql.run("CREATE TABLE a AS SELECT 1 AS id");
        sql.run("CREATE TABLE b (id INT NOT NULL)");
        Table neighbour = backend.table("b");
        neighbour
                .updateProperties()
                .set(
                        TableProperties.DEFAULT_NAME_MAPPING,
                        NameMappingParser.toJson(MappingUtil.create(neighbour.schema())))
                .commit();
        try (var files = backend.table("a").newScan().planFiles()) {
            neighbour.newAppend().appendFile(files.iterator().next().file()).commit();
        }

        sql.run("INSERT OVERWRITE a VALUES (2)");
        sql.rows("CALL sys.expire_snapshots('db.a', '0 s')");
        sql.rows(ORPHANS);
        sql.run("DROP TABLE a");

        assertThat(backend.rows("b")).containsExactly("1");
    }

    @Test
    void dropSparesATableThatIsRegisteredTwice() throws Exception {
        start(Backend.Type.JDBC);
        sql.run("CREATE TABLE a AS SELECT 1 AS id");
        backend.iceberg.registerTable(
                TableIdentifier.of("db", "twin"),
                ((BaseTable) backend.table("a")).operations().current().metadataFileLocation());
        sql.run("DROP TABLE a");
        assertThat(backend.rows("twin")).containsExactly("1");
    }

    @Test
    void aRestServerIsAskedToPurgeUnlessFilesAreImported() throws Exception {
        start(Backend.Type.REST);
        sql.run("CREATE TABLE a AS SELECT 1 AS id");
        Path own = Path.of(
                IcebergTable.of(backend.table("a")).files().get(0).file().location());
        Path imported = Files.copy(own, folder.resolve("imported.parquet"));
        sql.run("CALL sys.import_parquet('db.b', '%s')", imported);
        sql.run("DROP TABLE a");
        sql.run("DROP TABLE b");
        assertThat(own).doesNotExist();
        assertThat(imported).exists();
    }

    @ParameterizedTest
    @ValueSource(strings = {"1750000000", "1750000000123456789000"})
    void aVersionOfManyDigitsIsTheNewest(String version) throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE a (id INT)");
        sql.run("INSERT INTO a VALUES (1)");
        Files.move(file("a/metadata/v2.metadata.json"), file("a/metadata/v" + version + ".metadata.json"));
        assertThat(sql.rows(ORPHANS)).isEmpty();
        sql.run("INSERT INTO a VALUES (2)");
        assertThat(sql.rows("SELECT * FROM a")).containsExactly("1", "2");
    }

    @Test
    void metadataThatIsNotUnderstoodKeepsItsFiles() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE a (id INT)");
        sql.run("INSERT INTO a VALUES (1)");
        Path newest = Files.move(file("a/metadata/v2.metadata.json"), file("a/metadata/latest.metadata.json"));
        refused(ORPHANS, "names the version '2'");
        Files.delete(file("a/metadata/version-hint.text"));
        assertThat(sql.rows(ORPHANS)).isEmpty();
        Files.move(newest, file("a/metadata/v2.metadata.json.zst"));
        refused(ORPHANS, "in a form that is not known");
    }

    @Test
    void aCopyDeletesNothingOfTheOriginalAndAMovedTableSaysSo() throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run(
                "CREATE TABLE a (id INT) WITH ('write.metadata.delete-after-commit.enabled' = 'true', 'write.metadata.previous-versions-max' = '1')");
        sql.run("INSERT INTO a VALUES (1)");
        FileUtils.copy(
                new org.apache.flink.core.fs.Path(file("a").toString()),
                new org.apache.flink.core.fs.Path(file("b").toString()),
                false);
        List<Path> original = filesOf("a");
        List<Path> copiedData = filesOf("b/data");

        sql.run("INSERT INTO b VALUES (2)");
        assertThat(sql.rows("CALL sys.remove_orphan_files('db.b', '0 s')"))
                .noneMatch(orphan -> orphan.contains(".parquet"));
        sql.run("CALL sys.expire_snapshots('db.b', '0 s')");
        assertThat(filesOf("a")).isEqualTo(original);
        assertThat(filesOf("b/data")).containsAll(copiedData);
        refused("DROP TABLE a", "also holds files of the table");

        Files.move(file("a"), file("c"));
        refused("SELECT * FROM c", "it was moved from");
        refused("INSERT INTO c VALUES (3)", "it was moved from");
    }

    @Test
    void importedFilesWithOneNameAreToldApart() throws Exception {
        start(Backend.Type.FILESYSTEM);
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (SELECT range AS id, range AS p FROM range(2)) TO '%s' (FORMAT parquet, PARTITION_BY p)",
                    folder.resolve("raw"));
        }
        sql.run("CALL sys.import_parquet('db.a', '%s')", folder.resolve("raw"));
        for (String partition : List.of("raw/p=0", "raw/p=1")) {
            refused(
                    "ALTER TABLE a SET ('write.data.path' = '" + folder.resolve(partition) + "')",
                    "holds the imported file");
        }
    }

    @Test
    void aRenamedTableIsCleanedUpAfterItsNameIsUsedAgain() throws Exception {
        start(Backend.Type.JDBC);
        sql.run("ALTER CATALOG lake SET ('unique-table-location' = 'false')");
        sql.run("CREATE TABLE t AS SELECT 1 AS id");
        sql.run("ALTER TABLE t RENAME TO a");
        sql.run("CREATE TABLE t (id INT)");
        assertThat(sql.rows(ORPHANS)).isEmpty();
        assertThat(backend.rows("a")).containsExactly("1");
    }

    @ParameterizedTest
    @CsvSource({"history.expire.min-snapshots-to-keep, 1000", "history.expire.max-snapshot-age-ms, 86400000"})
    void aSinkKeepsWhatTheTableAsksFor(String property, String value) throws Exception {
        start(Backend.Type.FILESYSTEM);
        sql.run("CREATE TABLE a (id INT) WITH ('%s' = '%s')", property, value);
        IcebergTable table = IcebergTable.of(backend.table("a"));
        IntStream.range(0, 3).forEach(id -> table.append(List.of(table.row(id))));
        new SinkExpiry(null, Duration.ZERO, 1, null)
                .run(TableLocation.ofPath(file("a").toString()), new ReentrantLock());
        assertThat(table.table().snapshots()).hasSize(3);
    }

    private Path file(String inDatabase) {
        return folder.resolve("warehouse/db/" + inDatabase);
    }

    private List<Path> filesOf(String inDatabase) throws IOException {
        try (Stream<Path> files = Files.walk(file(inDatabase))) {
            return files.sorted().toList();
        }
    }
}
