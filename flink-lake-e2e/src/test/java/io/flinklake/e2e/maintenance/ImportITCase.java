package io.flinklake.e2e.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.StreamCase;
import io.flinklake.maintenance.adopt.ParquetImport;
import io.flinklake.metastore.TableLocation;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ImportITCase extends StreamCase {
    private static final NestedField ID = NestedField.optional(1, "id", Types.LongType.get());
    private static final NestedField V = NestedField.optional(2, "v", Types.StringType.get());
    private static final String PLAIN = "SELECT range AS id, 'v' || range AS v FROM range(10)";

    private final DuckDb duckDb = new DuckDb();
    private Path source;

    @BeforeEach
    void chooseSource(@TempDir Path folder) throws IOException {
        source = Files.createDirectory(folder.resolve("raw files"));
    }

    @AfterEach
    void closeDuckDb() throws SQLException {
        duckDb.close();
    }

    @Test
    void aNewTableHoldsEveryTypeAsDuckDbReadsIt() throws IOException {
        Path file = write("a.parquet", """
                SELECT range AS id, (range - 3000)::SMALLINT AS s, range % 2 = 0 AS b, range / 4 AS f,
                  ((range - 3000) / 8)::DECIMAL(9, 3) AS d, (range - 3000)::DECIMAL(30, 2) AS wide,
                  DATE '1969-01-01' + range::INT AS dt, TIMESTAMP '1969-12-31 23:00:00.000001' + INTERVAL (range) SECOND AS ts,
                  TIMESTAMP_NS '2020-01-01 00:00:00.123456789' AS ns, CASE WHEN range % 7 > 0 THEN 'ü' || range END AS v,
                  [range, NULL] AS l, {'x': range, 'y': ['a']} AS r, MAP {'k': range} AS m FROM range(6000)""", ", ROW_GROUP_SIZE 2048");

        assertThat(PathProcedures.call(sql, "import_parquet", path, source))
                .containsExactly("1|6000|" + Files.size(file));

        declare(
                "(id BIGINT, s INT, b BOOLEAN, f DOUBLE, d DECIMAL(9, 3), wide DECIMAL(30, 2), dt DATE, ts TIMESTAMP(6), ns TIMESTAMP(9), v STRING, l ARRAY<BIGINT>, r ROW<x BIGINT, y ARRAY<STRING>>, m MAP<STRING, BIGINT>)");
        assertRows(duckDb.rows("FROM '%s'", file));
        assertThat(iceberg().table().snapshots()).hasSize(1);
        assertThat(path.resolve("data")).doesNotExist();
        assertThat(sql.rows("SELECT MIN(s), MAX(d), MIN(wide), MIN(ts), MAX(ns), COUNT(v), MAX(v) FROM t"))
                .isEqualTo(duckDb.rows(
                        "SELECT MIN(s), MAX(d), MIN(wide), MIN(ts), MAX(ns), COUNT(v), MAX(v) FROM '%s'", file));
        assertThat(planned(Expressions.greaterThan("id", 5998))).isOne();
        assertThat(planned(Expressions.greaterThan("id", 5999))).isZero();
        assertThat(planned(Expressions.lessThan("wide", new BigDecimal("-2999.00"))))
                .isOne();
        assertThat(planned(Expressions.lessThan("wide", new BigDecimal("-3000.00"))))
                .isZero();
        assertThat(MappedReader.read(iceberg().table(), Expressions.equal("v", "ü5998")))
                .hasSize(1);
    }

    @Test
    void foldersBecomePartitionsAndTheTableLivesOn() throws IOException {
        duckDb.run(
                "COPY (SELECT range AS id, (range %% 2)::INT AS n, ['a/b c', '007', NULL][range %% 3 + 1] AS p, DATE '2026-01-31' AS dt FROM range(60)) TO '%s' (FORMAT parquet, PARTITION_BY (n, p, dt))",
                source);
        Map<Path, String> before = contents(source);
        duckDb.run(
                "CREATE TABLE t AS FROM read_parquet('%s/**/*.parquet', hive_types = {'n': INT, 'p': VARCHAR, 'dt': DATE})",
                source);
        adopt(source);
        declare("(id BIGINT, n INT, p STRING, dt DATE) PARTITIONED BY (n, p, dt)");
        String all = "SELECT id, n, p, dt FROM t";
        assertRows(duckDb.rows(all));
        assertThat(planned(Expressions.equal("p", "a/b c"))).isEqualTo(2);
        LiveQuery stream = stream(all).awaitRows(duckDb.rows(all));

        Path later = write("../later/n=1/p=x/dt=2026-02-01/a.parquet", "SELECT 100::BIGINT AS id", "");
        adopt(later);
        duckDb.run("INSERT INTO t BY NAME SELECT 100 AS id, 1 AS n, 'x' AS p, DATE '2026-02-01' AS dt");
        for (String change : List.of("DELETE FROM t WHERE id < 20", "UPDATE t SET id = -id WHERE id > 55")) {
            sql.run(change);
            duckDb.run(change);
        }
        stream.awaitRows(duckDb.rows(all));
        PathProcedures.call(sql, "compact", path);
        assertRows(duckDb.rows(all));
        assertThat(iceberg().files()).allMatch(task -> task.deletes().isEmpty());
        assertRefused(source, "already lists it");
        sql.run("INSERT INTO t VALUES (7, 7, 'y', DATE '2026-03-01')");
        duckDb.run("INSERT INTO t BY NAME SELECT 7 AS id, 7 AS n, 'y' AS p, DATE '2026-03-01' AS dt");
        stream.awaitRows(duckDb.rows(all));
        assertThat(contents(source)).isEqualTo(before);
    }

    @Test
    void filesOfDifferentAgesMakeOneSchema() throws IOException {
        write("a.parquet", "SELECT 1::INT AS id", "");
        write("b.parquet", "SELECT 'x' AS v, 5000000000 AS id", "");
        write("c.parquet", "SELECT 1::INT AS id WHERE false", "");
        assertThat(adopt(source).files()).isEqualTo(2);
        declare("(id BIGINT, v STRING)");
        assertRows(List.of("1|NULL", "5000000000|x"));
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void anExistingTableTakesNarrowerFilesByItsOldNamesToo(int version) throws IOException {
        IcebergTable table =
                IcebergTable.create(path, new Schema(ID.asRequired(), V), PartitionSpec.unpartitioned(), version);
        table.append(List.of(table.row(1L, "own")));
        adopt(write("a.parquet", "SELECT 'a' AS v, 2::INT AS id", ""));
        table.table().updateSchema().renameColumn("v", "w").commit();
        adopt(write("b.parquet", "SELECT 3 AS id, 'b' AS v", ""));
        adopt(write("c.parquet", "SELECT 4 AS id, 'c' AS w", ", FIELD_IDS {id: 1, w: 2}"));
        declare("(id BIGINT, w STRING)");
        assertRows(List.of("1|own", "2|a", "3|b", "4|c"));
    }

    @Test
    void aNewTableTakesOverTheFieldIds() throws IOException {
        write("a.parquet", "SELECT 1 AS id, ['x'] AS l", ", FIELD_IDS {id: 7, l: {__duckdb_field_id: 3, element: 9}}");
        adopt(source);
        declare("(id INT, l ARRAY<STRING>)");
        assertRows(List.of("1|[x]"));
        assertRefused(write("b.parquet", "SELECT 1 AS id", ", FIELD_IDS {id: 1}"), "`id` has field id 1", "field id 7");
    }

    @Test
    void oldListsAndTimestampsAreRead() throws IOException {
        MessageType type = MessageTypeParser.parseMessageType(
                "message m { required int96 ts; optional group l (LIST) { repeated int32 array; } }");
        try (var writer = ExampleParquetWriter.builder(new LocalOutputFile(source.resolve("a.parquet")))
                .withType(type)
                .build()) {
            Group row = new SimpleGroup(type).append("ts", new NanoTime(2_440_589, 1000));
            row.addGroup("l").append("array", 1).append("array", 2);
            writer.write(row);
        }
        adopt(source);
        declare("(ts TIMESTAMP_LTZ(6), l ARRAY<INT>)");
        assertRows(List.of("1970-01-02T00:00:00.000001Z|[1, 2]"));
        assertThat(iceberg().files().get(0).file().lowerBounds()).isNullOrEmpty();
    }

    @Test
    void noBoundHidesARow() throws IOException {
        write(
                "a.parquet",
                "SELECT * FROM (VALUES (1.0::DOUBLE, repeat('z', 40) || 'a', uuid()), ('NaN'::DOUBLE, '😀' || repeat('é', 400), uuid())) t(f, v, u)",
                "");
        adopt(source);
        assertThat(iceberg().files().get(0).file().upperBounds().keySet()).isSubsetOf(2);
        assertThat(planned(Expressions.equal("v", "😀" + "é".repeat(400)))).isOne();
        declare("(f DOUBLE, v STRING)");
        assertThat(sql.rows("SELECT COUNT(*) FROM t WHERE f <> 1")).containsExactly("1");
        assertThat(sql.rows("SELECT MIN(v) FROM t")).containsExactly("z".repeat(40) + "a");
    }

    @Test
    void transformedPartitionsComeFromTheValues() throws IOException {
        Schema schema = new Schema(ID, NestedField.optional(2, "ts", Types.TimestampType.withoutZone()));
        IcebergTable.create(
                path,
                schema,
                PartitionSpec.builderFor(schema).day("ts").bucket("id", 1).build(),
                2);
        String hours = "SELECT range AS id, TIMESTAMP '2026-01-31' + INTERVAL (range) HOUR AS ts FROM range(%s)";
        adopt(write("a.parquet", hours.formatted(24), ""));
        assertThat(MappedReader.read(iceberg().table(), Expressions.equal("ts", "2026-01-31T23:00:00")))
                .hasSize(1);
        assertRefused(write("b.parquet", hours.formatted(25), ""), "several partitions by `ts`");
    }

    @Test
    void foldersMustAgreeWithTheFilesAndTheTable() throws IOException {
        Schema schema = new Schema(ID, V);
        IcebergTable.create(
                path, schema, PartitionSpec.builderFor(schema).identity("id").build(), 3);
        write("a/id=2/a.parquet", "SELECT 1 AS id", "");
        assertRefused(source.resolve("a"), "`id` does not have the value that its folder names");
        write("b/v=x/a.parquet", "SELECT 1 AS id", "");
        assertRefused(source.resolve("b"), "only its folder gives `v`");
        write("c/id=x/a.parquet", "SELECT 'x' AS v", "");
        assertRefused(source.resolve("c"), "the value 'x', which is no long");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "1::UINTEGER AS x | `x` is stored as UNSIGNED",
                "INTERVAL 1 DAY AS x | `x` is stored as INTERVAL",
                "[TIMESTAMP_MS '2026-01-31'] AS x | `x.element` is stored as TIMESTAMP(3)",
                "'one' AS id | `id` is stored as STRING",
                "1 AS ID | no column for its `ID`",
                "1 AS _row_id | reserves the name"
            })
    void anUnfitFileCreatesNothing(String columns, String reason) throws IOException {
        write("a.parquet", PLAIN, "");
        write("b.parquet", "SELECT " + columns, "");
        assertRefused(source, "b.parquet", reason);
        assertThat(path).doesNotExist();
    }

    /** Once this fails, such files can be let in. */
    @Test
    void icebergLosesRowsOfFilesInMilliseconds() throws IOException {
        Path file = write("a.parquet", "SELECT TIMESTAMP_MS '2026-01-31' AS ts", ", FIELD_IDS {ts: 1}");
        Schema schema = new Schema(NestedField.optional(1, "ts", Types.TimestampType.withoutZone()));
        IcebergTable table = IcebergTable.create(path, schema, PartitionSpec.unpartitioned(), 2);
        assertRefused(file, "`ts` is stored as TIMESTAMP(3)");

        table.table()
                .newAppend()
                .appendFile(DataFiles.builder(PartitionSpec.unpartitioned())
                        .withPath(file.toString())
                        .withFileSizeInBytes(Files.size(file))
                        .withRecordCount(1)
                        .build())
                .commit();
        assertThat(table.rows()).containsExactly("2026-01-31T00:00");
        assertThat(table.records(Expressions.greaterThan("ts", "2026-01-01T00:00:00")))
                .isEmpty();
    }

    @Test
    void requiredColumnsHoldNoNull() throws IOException {
        NestedField list = NestedField.optional(2, "l", Types.ListType.ofRequired(3, Types.IntegerType.get()));
        IcebergTable.create(path, new Schema(ID.asRequired(), list), PartitionSpec.unpartitioned(), 3);
        adopt(write("a.parquet", "FROM (VALUES (1, [1]), (2, NULL), (3, [])) t(id, l)", ""));
        assertRefused(write("b.parquet", "FROM (VALUES (1), (NULL)) t(id)", ""), "b.parquet", "`id`", "holds a NULL");
        assertRefused(write("c.parquet", "SELECT 1 AS id, [1, NULL] AS l", ""), "`l.element`", "holds a NULL");
        assertRefused(write("d.parquet", "SELECT [1] AS l", ""), "lacks the required column `id`");
    }

    @Test
    void badSourcesAreRefused() throws IOException {
        Path file = write("a.parquet", PLAIN, "");
        byte[] whole = Files.readAllBytes(file);
        assertRefused(source.resolve("absent"), "there is no Parquet file");
        assertRefused(
                Files.write(source.resolve("cut.parquet"), Arrays.copyOf(whole, whole.length - 9)),
                "cut.parquet",
                "cut short");
        whole[whole.length - 1] = 'E';
        assertRefused(Files.write(source.resolve("secret.parquet"), whole), "secret.parquet", "encrypted");
        adopt(file);
        assertRefused(
                Files.createSymbolicLink(source.resolveSibling("link"), source).resolve("a.parquet"),
                "already lists it");
        assertRefused(path.resolve("data"), "one lies inside the other");
    }

    @Test
    void promisesOfATableAreNotPutAtRisk() throws IOException {
        write("a.parquet", PLAIN, "");
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (1, 'a')");
        assertRefused(source, "has a primary key");

        path = path.resolveSibling("timed");
        declare(
                "(id BIGINT, v STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())",
                "waterline.lateness=1 h");
        sql.run("INSERT INTO t VALUES (1, 'a', TIMESTAMP '2020-01-01 00:00:00')");
        assertRefused(source, "has a waterline");
    }

    @Test
    void ofRacingImportsEachFileEntersOnce() throws IOException {
        List<Path> files = List.of(write("a.parquet", PLAIN, ""), write("b.parquet", PLAIN, ""));
        List<CompletableFuture<String>> outcomes = IntStream.range(0, 6)
                .mapToObj(i -> Meanwhile.call(() -> adopt(files.get(i % 2)))
                        .handle((done, failure) -> done != null ? "added" : failure.getMessage()))
                .toList();
        assertThat(outcomes.stream()
                        .map(CompletableFuture::join)
                        .filter(outcome -> !outcome.contains("already lists it")))
                .containsExactly("added", "added");
        assertThat(iceberg().rows()).hasSize(20);
    }

    @Test
    void aRunningStreamFindsAColumnUnderItsNewName() throws IOException {
        adopt(write("a.parquet", "SELECT 1::BIGINT AS id, 'old' AS v", ""));
        declare("(id BIGINT, v STRING)");
        LiveQuery query = stream("SELECT * FROM t").awaitRows("1|old");

        iceberg().table().updateSchema().renameColumn("v", "w").commit();
        adopt(write("b.parquet", "SELECT 2::BIGINT AS id, 'new' AS w", ""));

        Eventually.holds(() -> assertThat(query.rows()).hasSize(2));
        assertThat(query.rows()).containsExactly("1|old", "2|new");
    }

    @Test
    void anIndexForgetsAFileThatIsImportedAgainWithOtherRows() throws IOException {
        adopt(write("a.parquet", PLAIN, ""));
        declare("(id BIGINT, v STRING)");
        sql.run("CREATE INDEX by_v ON t (v) INCLUDE (id)");
        iceberg()
                .table()
                .newDelete()
                .deleteFromRowFilter(Expressions.alwaysTrue())
                .commit();
        iceberg().table().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();

        adopt(write("a.parquet", "SELECT range + 100 AS id, 'v' || (9 - range) AS v FROM range(10)", ""));

        assertThat(batch("SELECT id FROM t /*+ OPTIONS('scan.index' = 'by_v') */ WHERE v = 'v2'"))
                .containsExactly("107");
    }

    private Path write(String name, String query, String options) throws IOException {
        Path file = source.resolve(name).normalize();
        Files.createDirectories(file.getParent());
        duckDb.run("COPY (%s) TO '%s' (FORMAT parquet%s)", query, file, options);
        return file;
    }

    private ParquetImport.Result adopt(Path files) {
        return ParquetImport.run(TableLocation.ofPath(path.toString()), TableLocation.ofPath(files.toString()));
    }

    private void assertRows(List<String> expected) {
        assertThat(batch("SELECT * FROM t")).isEqualTo(expected);
        assertThat(iceberg().rows(MappedReader.read(iceberg().table(), Expressions.alwaysTrue())))
                .as("by Iceberg's reader")
                .isEqualTo(expected);
    }

    private void assertRefused(Path files, String... phrases) throws IOException {
        Map<Path, String> before = contents(path);
        assertThatThrownBy(() -> adopt(files))
                .hasMessageStartingWith("Cannot import")
                .hasMessageContainingAll(phrases);
        assertThat(contents(path)).isEqualTo(before);
    }

    private int planned(Expression filter) {
        List<FileScanTask> tasks = new ArrayList<>();
        iceberg().table().newScan().filter(filter).planFiles().forEach(tasks::add);
        return tasks.size();
    }

    private static Map<Path, String> contents(Path folder) throws IOException {
        try (Stream<Path> files = Files.exists(folder) ? Files.walk(folder) : Stream.of()) {
            return files.filter(Files::isRegularFile)
                    .collect(Collectors.toMap(
                            file -> file,
                            file -> file.toFile().length() + " at "
                                    + file.toFile().lastModified()));
        }
    }
}
