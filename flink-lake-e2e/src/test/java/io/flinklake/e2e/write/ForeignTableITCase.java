package io.flinklake.e2e.write;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.types.Types.NestedField;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tables that Iceberg's own library made. */
class ForeignTableITCase extends WriteCase {
    private static final Types.LongType LONG = Types.LongType.get();
    private static final Types.StringType STRING = Types.StringType.get();

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void followsItsTransformsAndSortOrder(int version) throws Exception {
        Schema schema = new Schema(
                required(1, "id", LONG),
                optional(2, "ts", Types.TimestampType.withoutZone()),
                optional(3, "price", Types.DecimalType.of(9, 2)),
                optional(4, "who", Types.StructType.of(optional(5, "name", STRING))));
        PartitionSpec spec = PartitionSpec.builderFor(schema)
                .bucket("id", 2)
                .day("ts")
                .truncate("who.name", 1)
                .truncate("price", 1000)
                .bucket("price", 3, "dropped")
                .build();
        Table table =
                create(schema, spec, SortOrder.builderFor(schema).desc("id").build(), version);
        table.updateSpec().removeField("dropped").commit();
        numbers(200);
        declare("(who ROW<NAME STRING>, price DECIMAL(5, 1), ts TIMESTAMP(3), ID INT)");

        sql.run("""
                INSERT INTO t SELECT ROW(CASE WHEN n % 5 > 0 THEN IF(n % 2 = 0, '😀', 'a') || CAST(n AS STRING) END),
                  CAST(n % 3 - 1 AS DECIMAL(5, 1)), TIMESTAMPADD(MINUTE, CAST(n AS INT), TIMESTAMP '1969-12-31 22:00:00'),
                  CAST(n AS INT) FROM numbers""");

        List<Record> rows = records(Expressions.alwaysTrue());
        assertThat(rows)
                .hasSize(200)
                .allSatisfy(row -> assertThat(row.getField("price"))
                        .isEqualTo(BigDecimal.valueOf((Long) row.getField("id") % 3 * 100 - 100, 2)));
        PartitionKey key = new PartitionKey(table.spec(), table.schema());
        Map<String, Long> expected = rows.stream()
                .collect(Collectors.groupingBy(
                        row -> {
                            key.partition(new InternalRecordWrapper(schema.asStruct()).wrap(row));
                            return key.toPath();
                        },
                        Collectors.counting()));
        // One file for each partition, or the map would find a key twice.
        assertThat(files().stream()
                        .collect(Collectors.toMap(
                                file -> table.spec().partitionToPath(file.partition()), DataFile::recordCount)))
                .hasSize(24)
                .isEqualTo(expected);
        assertThat(files())
                .extracting(DataFile::sortOrderId)
                .containsOnly(table.sortOrder().orderId());
        assertThat(duckDb("SELECT count(*) FROM t a JOIN t b ON a.filename = b.filename"
                        + " AND a.file_row_number + 1 = b.file_row_number AND a.id > b.id"))
                .isEqualTo(String.valueOf(200 - 24));
    }

    @Test
    void columnsThatAreLeftOutTakeTheirWriteDefaults() {
        NestedField region = NestedField.required("region")
                .withId(2)
                .ofType(STRING)
                .withWriteDefault(Literal.of("eu"))
                .build();
        NestedField old = NestedField.optional("old")
                .withId(3)
                .ofType(LONG)
                .withInitialDefault(Literal.of(5L))
                .build();
        NestedField rate = NestedField.optional("rate")
                .withId(6)
                .ofType(Types.DecimalType.of(20, 1))
                .withWriteDefault(Literal.of(new BigDecimal("-1.5")))
                .build();
        Schema schema = new Schema(
                required(1, "id", LONG),
                region,
                old,
                optional(4, "s", Types.StructType.of(rate, optional(7, "x", LONG))),
                optional(5, "blob", Types.VariantType.get()));
        create(schema, PartitionSpec.builderFor(schema).identity("region").build(), SortOrder.unsorted(), 3);

        declare("(id BIGINT, s ROW<x BIGINT>)");
        sql.run("INSERT INTO t SELECT 1, ROW(9)");
        declare("(computed AS 1, id BIGINT, region STRING)");
        sql.run("INSERT INTO t (id) VALUES (2)");
        sql.run("INSERT INTO t (region, id) VALUES ('us', 3)");

        assertThat(rows())
                .containsExactly("1|eu|null|Record(-1.5, 9)|null", "2|eu|null|null|null", "3|us|null|null|null");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (4, CAST(NULL AS STRING))"))
                .hasStackTraceContaining("Cannot write NULL to column 'region'");
    }

    @Test
    void uuidsAreWrittenFromText() {
        Schema schema = new Schema(optional(1, "u", Types.UUIDType.get()));
        create(schema, PartitionSpec.builderFor(schema).bucket("u", 8).build(), SortOrder.unsorted(), 2);
        UUID id = UUID.fromString("f79c3e09-677c-4bbd-a479-3f349cb785e7");
        declare("(u STRING)");

        sql.run("INSERT INTO t VALUES ('%s')", id);

        assertThat(records(Expressions.equal("u", id))).singleElement().hasToString("Record(" + id + ")");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES ('1-2-3-4-5')"))
                .hasStackTraceContaining("Cannot write '1-2-3-4-5' to column 'u': it holds UUIDs");
    }

    @Test
    void optionsApplyToTheStatementAndLeaveTheTableAlone() throws Exception {
        Schema schema = new Schema(optional(1, "id", LONG));
        Table table = create(
                schema,
                PartitionSpec.unpartitioned(),
                SortOrder.builderFor(schema).asc("id").build(),
                2);
        declare("(id BIGINT)", "sort-by=ID desc", "write.metadata.metrics.column.id=counts", "sink.parallelism=1");

        sql.run("INSERT INTO t VALUES (1), (3), (2)");

        assertThat(duckDb("SELECT string_agg(id, ',' ORDER BY file_row_number) FROM t"))
                .isEqualTo("3,2,1");
        assertThat(files().get(0).sortOrderId()).isZero();
        assertThat(files().get(0).lowerBounds()).isNullOrEmpty();
        assertThat(table().properties()).isEqualTo(table.properties());
    }

    private Table create(Schema schema, PartitionSpec spec, SortOrder order, int version) {
        return new HadoopTables()
                .create(schema, spec, order, Map.of("format-version", String.valueOf(version)), path.toString());
    }
}
