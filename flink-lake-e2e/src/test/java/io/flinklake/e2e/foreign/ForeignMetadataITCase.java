package io.flinklake.e2e.foreign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.PathProcedures;
import io.flinklake.e2e.StreamCase;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.generic.GenericRecord;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables whose metadata another engine has brought into a state that we never make. */
class ForeignMetadataITCase extends StreamCase {
    private static final Schema SCHEMA = new Schema(
            Types.NestedField.required(1, "id", Types.IntegerType.get()),
            Types.NestedField.optional(2, "p", Types.StringType.get()));

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void partitionValuesOutliveTheirColumn(boolean schemaExpires) {
        IcebergTable table = IcebergTable.create(
                path, SCHEMA, PartitionSpec.builderFor(SCHEMA).identity("p").build(), 2);
        DataFile first =
                table.append(List.of(table.row(1, "a"), table.row(2, "a"))).get(0);
        table.append(List.of(table.row(1, "b"), table.row(3, "b")));
        table.table()
                .newRowDelta()
                .addDeletes(table.writeEqual(table.table().spec(), first.partition(), List.of("id"), table.row(1, "a")))
                .commit();
        table.table().updateSpec().removeField("p").commit();
        table.table().updateSchema().deleteColumn("p").commit();
        table.table().newFastAppend().commit();
        if (schemaExpires) {
            table.table()
                    .expireSnapshots()
                    .expireOlderThan(Long.MAX_VALUE)
                    .cleanExpiredMetadata(true)
                    .commit();
            assertThat(table.table().schemas()).hasSize(1);
        }
        declare("(id INT)");

        sql.run("INSERT INTO t VALUES (4)");
        long inserted = snapshotId();
        sql.run("DELETE FROM t WHERE id = 3");
        assertThat(batch("SELECT * FROM t")).containsExactly("1", "2", "4");
        assertThat(batch("SELECT * FROM t /*+ OPTIONS('scan.snapshot-id' = '" + inserted + "') */"))
                .containsExactly("1", "2", "3", "4");
        PathProcedures.call(sql, "compact", path);
        assertThat(table.rows()).containsExactly("1", "2", "4");
    }

    @Test
    void manifestsWithFixedPartitionValuesAreValidAvroAndBothFormsAreRead() throws IOException {
        declare("(id INT, k BINARY(3)) PARTITIONED BY (k)", "format-version=2");
        sql.run("INSERT INTO t VALUES (1, x'060102'), (2, x'0a0b0c')");
        Path manifest = Path.of(iceberg()
                .table()
                .currentSnapshot()
                .allManifests(iceberg().table().io())
                .get(0)
                .path()
                .replace("file:", ""));
        assertThat(iceberg().rows()).containsExactly("1|060102", "2|0a0b0c");
        // The library's own form, with a length before each value.
        iceberg()
                .table()
                .newFastAppend()
                .appendFile(iceberg()
                        .write(List.of(iceberg().row(3, new byte[] {7, 8, 9})))
                        .get(0))
                .commit();
        storeAsPyIcebergDoes(manifest);

        assertThat(batch("SELECT id FROM t WHERE k = x'060102' OR k = x'070809'"))
                .containsExactly("1", "3");
        sql.run("INSERT OVERWRITE t VALUES (4, x'0a0b0c')");
        assertThat(batch("SELECT * FROM t")).containsExactly("1|060102", "3|070809", "4|0a0b0c");
    }

    /** Without their lengths, these partition values would read as x'0404' and an empty string. */
    @Test
    void aManifestOfTheLibraryThatAlsoPassesForValidAvroKeepsItsValues() {
        declare("(id INT, k BINARY(2), s STRING) PARTITIONED BY (k, s)", "format-version=2");
        sql.run("INSERT INTO t VALUES (1, x'0a0b', 'a')");
        iceberg()
                .table()
                .newFastAppend()
                .appendFile(iceberg()
                        .write(List.of(iceberg().row(2, new byte[] {4, 2}, null)))
                        .get(0))
                .commit();

        assertThat(batch("SELECT * FROM t WHERE k = x'0402'")).containsExactly("2|0402|NULL");
    }

    @Test
    void aColumnOfTypeUnknownIsNull() {
        IcebergTable table = IcebergTable.create(path, SCHEMA, PartitionSpec.unpartitioned(), 3);
        table.table().updateSchema().addColumn("u", Types.UnknownType.get()).commit();
        declare("(id INT, u STRING)");
        sql.run("INSERT INTO t VALUES (1, CAST(NULL AS STRING)), (2, CAST(NULL AS STRING))");
        sql.run("UPDATE t SET id = 3 WHERE id = 2 AND u IS NULL");
        PathProcedures.call(sql, "compact", path);

        assertThat(batch("SELECT * FROM t WHERE u = 'x' OR id > 0")).containsExactly("1|NULL", "3|NULL");
        assertThat(table.rows()).containsExactly("1|NULL|NULL", "3|NULL|NULL");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (5, 'lost')"))
                .hasStackTraceContaining("holds only NULL");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void columnsMayHaveTheNamesOfHiddenOnes(int version) {
        declare(
                "(_row_id BIGINT, _last_updated_sequence_number BIGINT, _lake_pos INT, c INT)",
                "format-version=" + version);
        sql.run("INSERT INTO t VALUES (1, 10, 100, 1000), (2, 20, 200, 2000)");
        sql.run("CREATE INDEX ix ON t (_lake_pos)");
        sql.run("UPDATE t SET _row_id = 7 WHERE c = 1000");
        PathProcedures.call(sql, "compact", path);

        assertThat(batch("SELECT * FROM t /*+ OPTIONS('scan.index' = 'ix') */ WHERE _lake_pos > 0"))
                .containsExactly("2|20|200|2000", "7|10|100|1000");
    }

    @Test
    void aNameMappingGoesByLetterCase() throws SQLException {
        IcebergTable table = IcebergTable.create(path, SCHEMA, PartitionSpec.unpartitioned(), 2);
        Path file = path.resolveSibling("raw.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (SELECT 1 AS id, 'another column' AS \"P\") TO '%s'", file);
        }
        table.table()
                .updateProperties()
                .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(MappingUtil.create(SCHEMA)))
                .commit();
        table.table()
                .newAppend()
                .appendFile(DataFiles.builder(PartitionSpec.unpartitioned())
                        .withPath(file.toString())
                        .withFileSizeInBytes(file.toFile().length())
                        .withRecordCount(1)
                        .build())
                .commit();
        declare("(id INT, p STRING)");
        assertThat(batch("SELECT * FROM t")).containsExactly("1|NULL");
    }

    @Test
    void aManifestsFalseBoundsDeleteNoRowOfAForeignFile() {
        IcebergTable table = IcebergTable.create(path, SCHEMA, PartitionSpec.unpartitioned(), 2);
        DataFile file =
                table.write(List.of(table.row(-5, "a"), table.row(7, "a"))).get(0);
        Map<Integer, ByteBuffer> bounds = Map.of(1, Conversions.toByteBuffer(Types.IntegerType.get(), 7));
        Metrics falsely = new Metrics(2L, null, Map.of(1, 2L), Map.of(1, 0L), null, bounds, bounds);
        table.table()
                .newAppend()
                .appendFile(DataFiles.builder(PartitionSpec.unpartitioned())
                        .copy(file)
                        .withMetrics(falsely)
                        .build())
                .commit();
        declare("(id INT, p STRING)");
        sql.run("DELETE FROM t WHERE id > 0");
        assertThat(table.rows()).containsExactly("-5|a");
    }

    @Test
    void aReplaceSnapshotThatChangesARowIsStreamed() {
        IcebergTable table = IcebergTable.create(path, SCHEMA, PartitionSpec.unpartitioned(), 2);
        DataFile old =
                table.append(List.of(table.row(1, "old"), table.row(2, "same"))).get(0);
        declare("(id INT, p STRING)");
        LiveQuery query = stream("SELECT * FROM t").awaitRows("1|old", "2|same");
        table.table()
                .newRewrite()
                .deleteFile(old)
                .addFile(table.write(List.of(table.row(2, "same"), table.row(1, "new")))
                        .get(0))
                .commit();
        assertThat(query.awaitRows("1|new", "2|same").log()).hasSize(4);
    }

    @Test
    void compactionRewritesToTheCurrentPartitioningAndOrder() {
        IcebergTable table = IcebergTable.create(path, SCHEMA, PartitionSpec.unpartitioned(), 2);
        table.append(List.of(table.row(1, "a"), table.row(2, "b"), table.row(3, "a")));
        table.table().updateSpec().addField("p").commit();
        declare("(id INT, p STRING)");
        assertThatThrownBy(() -> sql.run("INSERT OVERWRITE t VALUES (4, 'b')")).hasStackTraceContaining("'compact'");
        PathProcedures.call(sql, "compact", path);
        sql.run("INSERT OVERWRITE t VALUES (4, 'b')");
        table.table().replaceSortOrder().desc("id").commit();
        PathProcedures.call(sql, "compact", path);

        assertThat(table.records(Expressions.equal("p", "a")))
                .extracting(row -> row.get(0))
                .containsExactly(3, 1);
        assertThat(table.rows()).containsExactly("1|a", "3|a", "4|b");
        assertThat(PathProcedures.call(sql, "compact", path)).containsExactly("0|0|0|0");
    }

    /** Reads the manifest with Avro's own reader, and writes its partition values as Avro's type fixed. */
    private static void storeAsPyIcebergDoes(Path manifest) throws IOException {
        try (DataFileStream<GenericRecord> avro = new DataFileStream<>(
                        new ByteArrayInputStream(Files.readAllBytes(manifest)), new GenericDatumReader<>());
                DataFileWriter<GenericRecord> writer = new DataFileWriter<>(new GenericDatumWriter<>())) {
            String fixed = "{\"type\":\"fixed\",\"name\":\"fixed_3\",\"size\":3}";
            avro.getMetaKeys().stream()
                    .filter(key -> !key.startsWith("avro."))
                    .forEach(key -> writer.setMeta(key, avro.getMeta(key)));
            writer.create(
                    new org.apache.avro.Schema.Parser()
                            .parse(avro.getSchema()
                                    .toString()
                                    .replace(
                                            "\"k\",\"type\":[\"null\",\"bytes\"]",
                                            "\"k\",\"type\":[\"null\"," + fixed + "]")),
                    manifest.toFile());
            for (GenericRecord entry : avro) {
                GenericRecord partition = (GenericRecord) ((GenericRecord) entry.get("data_file")).get("partition");
                partition.put(
                        "k",
                        new GenericData.Fixed(
                                new org.apache.avro.Schema.Parser().parse(fixed),
                                ByteBuffers.toByteArray((ByteBuffer) partition.get("k"))));
                writer.append(entry);
            }
        }
    }
}
