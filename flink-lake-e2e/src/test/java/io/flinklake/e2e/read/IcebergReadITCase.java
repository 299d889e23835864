package io.flinklake.e2e.read;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that Iceberg's own writers made. */
@ExtendWith(LakeCluster.class)
class IcebergReadITCase {
    private static final Schema SIMPLE =
            new Schema(optional(1, "id", Types.IntegerType.get()), optional(2, "v", Types.StringType.get()));

    private Sql sql = Sql.batch();
    private IcebergTable iceberg;

    @TempDir
    Path folder;

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void everyTypeGivesIcebergsRows(int version) {
        Types.StructType point = Types.StructType.of(
                required(20, "x", Types.DoubleType.get()),
                optional(21, "tags", Types.ListType.ofOptional(22, Types.StringType.get())));
        Schema schema = new Schema(
                required(1, "id", Types.LongType.get()),
                optional(2, "b", Types.BooleanType.get()),
                optional(3, "f", Types.FloatType.get()),
                optional(4, "small", Types.DecimalType.of(9, 2)),
                optional(5, "wide", Types.DecimalType.of(38, 10)),
                optional(6, "d", Types.DateType.get()),
                optional(7, "t", Types.TimeType.get()),
                optional(8, "ts", Types.TimestampType.withoutZone()),
                optional(9, "tz", Types.TimestampType.withZone()),
                optional(10, "u", Types.UUIDType.get()),
                optional(11, "fixed", Types.FixedType.ofLength(2)),
                optional(12, "bin", Types.BinaryType.get()),
                optional(13, "m", Types.MapType.ofOptional(14, 15, Types.IntegerType.get(), point)));
        create(
                schema,
                PartitionSpec.builderFor(schema).identity("b").bucket("id", 2).build(),
                version);
        List<Record> rows = new ArrayList<>(List.of(iceberg.row(-1L)));
        for (int i = 0; i < 300; i++) {
            LocalDateTime time = LocalDateTime.of(1969, 12, 31, 23, 59).plusNanos(i * 999_999_000L);
            rows.add(iceberg.row(
                    (long) i,
                    i % 2 == 0,
                    i / 4f,
                    BigDecimal.valueOf(-i, 2),
                    new BigDecimal("1e25").add(BigDecimal.valueOf(i, 10)),
                    LocalDate.ofEpochDay(i - 5),
                    LocalTime.ofNanoOfDay(i * 1_001_000_000L),
                    time,
                    time.atOffset(ZoneOffset.UTC),
                    new UUID(i - 150, i),
                    new byte[] {1, (byte) i},
                    ByteBuffer.wrap(new byte[i % 3]),
                    Map.of(i, IcebergTable.record(point, i / 3.0, i % 5 == 0 ? null : Arrays.asList("é" + i, null)))));
        }
        iceberg.append(rows);
        declare(
                "id BIGINT NOT NULL, b BOOLEAN, f FLOAT, small DECIMAL(9, 2), wide DECIMAL(38, 10), d DATE, t TIME(3), ts TIMESTAMP(6),"
                        + " tz TIMESTAMP_LTZ(6), u STRING, fixed BINARY(2), bin BYTES, m MAP<INT, ROW<x DOUBLE, tags ARRAY<STRING>>>");
        assertThat(read()).hasSize(301).isEqualTo(iceberg.rows());
        assertThat(sql.rows("SELECT id FROM t WHERE u = '%s' OR u = '%s'", new UUID(-3, 147), new UUID(3, 153)))
                .containsExactly("147", "153");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void deletedPositionsAreGoneAlsoFromCountsAndLimits(int version) {
        create(SIMPLE, PartitionSpec.unpartitioned(), version);
        DataFile first = iceberg.append(numbered(0, 2000)).get(0);
        iceberg.append(numbered(2000, 2100));
        iceberg.deletePositions(
                first,
                LongStream.concat(LongStream.range(0, 700), LongStream.of(1234, 1999))
                        .toArray());
        declare("id INT, v STRING");
        assertThat(read()).hasSize(1398).isEqualTo(iceberg.rows());
        assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly("1398");
        assertThat(sql.rows("SELECT MIN(id), COUNT(v) FROM t")).containsExactly("700|1398");
        assertThat(sql.rows("SELECT id FROM t WHERE id BETWEEN 1233 AND 1235")).containsExactly("1233", "1235");
        assertThat(sql.rows("SELECT id FROM t WHERE id < 2000 LIMIT 650"))
                .hasSize(650)
                .doesNotContain("0");
    }

    @Test
    void aDamagedDeletionVectorIsRefused() throws IOException {
        create(SIMPLE, PartitionSpec.unpartitioned(), 3);
        DeleteFile vector =
                iceberg.deletePositions(iceberg.append(numbered(0, 10)).get(0), 4);
        byte[] bytes = Files.readAllBytes(Path.of(vector.location()));
        bytes[(int) (vector.contentOffset() + vector.contentSizeInBytes() - 5)] ^= 1;
        Files.write(Path.of(vector.location()), bytes);
        declare("id INT, v STRING");
        assertThatThrownBy(this::read)
                .hasStackTraceContaining(vector.location() + ": its deletion vector fails its checksum");
    }

    @Test
    void equalityDeletesRemoveEarlierRowsByTheirKeyAlone() {
        create(SIMPLE, PartitionSpec.unpartitioned(), 2);
        iceberg.append(List.of(
                iceberg.row(0, "zero"), iceberg.row(1, "one"), iceberg.row(null, "none"), iceberg.row(3, null)));
        iceberg.deleteEqual(List.of("id"), iceberg.row(0, "other"), iceberg.row(1, "other"));
        iceberg.append(List.of(iceberg.row(1, "again")));
        declare("id INT, v STRING");
        assertThat(read()).containsExactly("1|again", "3|NULL", "NULL|none").isEqualTo(iceberg.rows());
        assertThat(sql.rows("SELECT id FROM t WHERE v = 'zero'"))
                .as("the filter must not prune the delete")
                .isEmpty();

        iceberg.deleteEqual(List.of("v"), iceberg.row(9, null));
        assertThat(sql.rows("SELECT COUNT(*) FROM t")).containsExactly("2");
        iceberg.table().updateSchema().deleteColumn("id").commit();
        declare("v STRING");
        assertThat(read()).containsExactly("again", "none");
    }

    @Test
    void equalityDeletesCompareStoredValuesAndNotDeclaredOnes() {
        Types.StructType key = Types.StructType.of(optional(2, "ts", Types.TimestampType.withoutZone()));
        create(new Schema(optional(1, "k", key)), PartitionSpec.unpartitioned(), 2);
        IntFunction<Record> at =
                micros -> iceberg.row(IcebergTable.record(key, LocalDateTime.of(2020, 1, 1, 0, 0, 0, micros * 1000)));
        iceberg.append(List.of(at.apply(1), at.apply(2)));
        iceberg.deleteEqual(List.of("k.ts"), at.apply(1));
        declare("k ROW<ts TIMESTAMP(3)>");
        assertThat(read()).containsExactly("[2020-01-01T00:00]");
    }

    @Test
    void columnsAreFoundByIdThroughRenamesDropsAndWidening() {
        create(SIMPLE, PartitionSpec.builderFor(SIMPLE).truncate("id", 10).build(), 3);
        iceberg.append(List.of(iceberg.row(1, "old")));
        iceberg.table()
                .updateSchema()
                .renameColumn("v", "label")
                .updateColumn("id", Types.LongType.get())
                .commit();
        iceberg.table()
                .updateSchema()
                .addColumn("v", Types.StringType.get())
                .addColumn("n", Types.IntegerType.get(), Literal.of(7))
                .commit();
        declare("id BIGINT, label STRING, v STRING, n INT");
        assertThat(sql.rows("SELECT * FROM t WHERE label = 'old' AND v IS NULL AND n = 7 AND id = 1"))
                .containsExactly("1|old|NULL|7");

        iceberg.append(List.of(iceberg.row(5_000_000_000L, "new", "fresh", null)));
        assertThat(read()).isEqualTo(iceberg.rows());
        assertThat(sql.rows("SELECT id FROM t WHERE v = 'old' OR n IS NULL")).containsExactly("5000000000");
    }

    @Test
    void adoptedFilesAreReadByNameAndPartition() throws SQLException, IOException {
        create(SIMPLE, PartitionSpec.builderFor(SIMPLE).identity("v").build(), 2);
        Path file = folder.resolve("hive.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT 4 AS id) TO '%s'", file);
        }
        Table table = iceberg.table();
        table.updateProperties()
                .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(MappingUtil.create(table.schema())))
                .commit();
        table.newAppend()
                .appendFile(DataFiles.builder(table.spec())
                        .withPath(file.toString())
                        .withFileSizeInBytes(Files.size(file))
                        .withRecordCount(1)
                        .withPartitionPath("v=x")
                        .build())
                .commit();
        table.updateSchema().renameColumn("id", "n").commit();
        declare("n INT, v STRING");
        assertThat(sql.rows("SELECT * FROM t WHERE v > 'a'"))
                .containsExactly("4|x")
                .isEqualTo(iceberg.rows());
    }

    @Test
    void partitionsOfOldAndNewSpecsPrune() throws IOException {
        create(SIMPLE, PartitionSpec.builderFor(SIMPLE).bucket("id", 4).build(), 2);
        List<DataFile> files = new ArrayList<>(iceberg.append(numbered(0, 40)));
        iceberg.table()
                .updateSpec()
                .removeField(Expressions.bucket("id", 4))
                .addField(Expressions.truncate("id", 10))
                .commit();
        files.addAll(iceberg.append(numbered(0, 40)));
        declare("id INT, v STRING, `_file` STRING METADATA VIRTUAL");
        List<String> needed = sql.rows("SELECT _file FROM t /*+ OPTIONS('scan.pruning' = 'false') */ WHERE id = 17");
        for (DataFile file : files) {
            if (!needed.contains(file.location())) {
                Files.delete(Path.of(file.location()));
            }
        }
        assertThat(sql.rows("SELECT v FROM t WHERE id = 17")).containsExactly("v17", "v17");
        assertThat(sql.rows("SELECT COUNT(*) FROM t"))
                .as("a count needs no data file")
                .containsExactly("80");
        assertThatThrownBy(this::read).hasStackTraceContaining(".parquet: it is missing");
    }

    @Test
    void timeTravelReadsAnEarlierSnapshot() throws InterruptedException {
        create(SIMPLE, PartitionSpec.unpartitioned(), 3);
        declare("id INT, v STRING");
        assertThat(sql.rows("SELECT COUNT(*), MAX(id) FROM t")).containsExactly("0|NULL");
        iceberg.append(numbered(0, 1));
        Snapshot first = iceberg.table().currentSnapshot();
        Thread.sleep(2);
        iceberg.append(numbered(1, 2));

        String query = "SELECT id FROM t /*+ OPTIONS('%s' = '%s') */";
        assertThat(sql.rows(query, "scan.snapshot-id", first.snapshotId())).containsExactly("0");
        assertThat(sql.rows(query, "scan.timestamp", first.timestampMillis())).containsExactly("0");
        LocalDateTime inTokyo =
                LocalDateTime.ofInstant(Instant.ofEpochMilli(first.timestampMillis()), ZoneId.of("Asia/Tokyo"));
        sql.set("table.local-time-zone", "Asia/Tokyo");
        assertThat(sql.rows(query, "scan.timestamp", inTokyo.toString().replace('T', ' ')))
                .containsExactly("0");
        assertThatThrownBy(() -> sql.rows(query, "scan.snapshot-id", 5))
                .hasStackTraceContaining("Invalid 'scan.snapshot-id' 5");
        assertThatThrownBy(() -> sql.rows(query, "scan.timestamp", "2001-01-01"))
                .hasStackTraceContaining("no snapshot that old");
        assertThatThrownBy(() -> sql.rows(query, "scan.timestamp", "noon"))
                .hasStackTraceContaining("Invalid value 'noon'");
    }

    @Test
    void aDdlThatDoesNotFitIsRefused() {
        create(SIMPLE, PartitionSpec.unpartitioned(), 2);
        declare("id INT, v DATE");
        assertThatThrownBy(this::read)
                .hasStackTraceContaining("column 'v'")
                .hasStackTraceContaining("stored as string");
    }

    private void create(Schema schema, PartitionSpec spec, int version) {
        iceberg = IcebergTable.create(folder.resolve("t"), schema, spec, version);
    }

    private List<Record> numbered(int from, int to) {
        Types.StructType type = iceberg.table().schema().asStruct();
        return IntStream.range(from, to)
                .mapToObj(i -> IcebergTable.record(type, i, "v" + i))
                .toList();
    }

    private void declare(String columns) {
        sql.run("DROP TABLE IF EXISTS t");
        sql.run("CREATE TABLE t (%s) WITH ('connector' = 'lake', 'path' = '%s')", columns, iceberg.path);
    }

    private List<String> read() {
        return DuckDb.asRows(sql.collect("SELECT * FROM t"));
    }
}
