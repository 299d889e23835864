package io.flinklake.e2e.change;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Literal;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes to tables that another engine made, through DDLs that show less than they hold. */
class StoredValuesITCase extends ChangeCase {
    private static final Types.StructType WHO =
            Types.StructType.of(optional(20, "name", Types.StringType.get()), optional(21, "at", Types.TimeType.get()));
    private static final Schema SIMPLE =
            new Schema(optional(1, "id", Types.IntegerType.get()), optional(2, "v", Types.StringType.get()));

    @ParameterizedTest
    @ValueSource(
            strings = {
                "UPDATE t SET n = 8 WHERE ts = TIMESTAMP '2020-01-01 00:00:00.123'",
                "MERGE INTO t USING (VALUES (7)) AS s (k) ON n = k WHEN MATCHED THEN UPDATE SET n = k + 1"
            })
    void whatAStatementDoesNotSetKeepsItsStoredValue(String statement) {
        Schema schema = new Schema(
                required(1, "n", Types.IntegerType.get()),
                required(2, "hidden", Types.UUIDType.get()),
                optional(3, "ts", Types.TimestampNanoType.withoutZone()),
                optional(4, "clock", Types.TimeType.get()),
                optional(5, "who", WHO),
                optional(
                        6,
                        "amounts",
                        Types.MapType.ofRequired(
                                7,
                                8,
                                Types.StringType.get(),
                                Types.ListType.ofOptional(9, Types.DecimalType.of(30, 4)))));
        IcebergTable table = IcebergTable.create(
                path,
                schema,
                PartitionSpec.builderFor(schema).bucket("hidden", 4).build(),
                3);
        LocalTime fine = LocalTime.ofNanoOfDay(123_456_000);
        table.append(List.of(table.row(
                7,
                UUID.randomUUID(),
                LocalDateTime.of(2020, 1, 1, 0, 0, 0, 123_456_789),
                fine,
                IcebergTable.record(WHO, "x", fine),
                Map.of("k", Arrays.asList(new BigDecimal("-1.0001"), null)))));
        table.table()
                .updateSchema()
                .addColumn("added", Types.IntegerType.get(), Literal.of(1))
                .commit();
        table.table().updateSchema().updateColumnDefault("added", Literal.of(2)).commit();
        String before = table.rows().get(0);
        declare("(n INT, ts TIMESTAMP(3), clock TIME, who ROW<name STRING>)");

        sql.run(statement);

        assertThat(table.rows()).containsExactly(before.replaceFirst("7", "8"));
        assertThat(before).contains(".123456789", "00:00:00.123456").endsWith("|1");
        assertRefused("UPDATE t SET who = ROW('y')", "leaves out field 'who.at'");
        assertRefused(
                "MERGE INTO t USING (VALUES (1)) AS s (k) ON n = k WHEN NOT MATCHED THEN INSERT (n) VALUES (k)",
                "'hidden' is NOT NULL");
    }

    @Test
    void anUpdatedRowKeepsItsRowId() throws IOException {
        IcebergTable table = IcebergTable.create(
                path, SIMPLE, PartitionSpec.builderFor(SIMPLE).identity("v").build(), 3);
        table.append(List.of(table.row(0, "a"), table.row(1, "a")));
        table.append(List.of(table.row(2, "a"), table.row(3, "a")));
        declare("(id INT, v STRING)");
        sql.run("UPDATE t SET v = 'b' WHERE id = 3");
        sql.run(
                "MERGE INTO t USING (VALUES (3), (9)) AS s (k) ON id = k WHEN MATCHED THEN UPDATE SET v = 'c' WHEN NOT MATCHED THEN INSERT VALUES (k, 'a')");

        Map<Object, List<Object>> lineage = new HashMap<>();
        try (CloseableIterable<Record> rows = IcebergGenerics.read(table.table())
                .project(MetadataColumns.schemaWithRowLineage(table.table().schema()))
                .build()) {
            rows.forEach(row -> lineage.put(row.get(0), List.of(row.get(2), row.get(3))));
        }
        assertThat(lineage).containsEntry(2, List.of(2L, 2L)).containsEntry(3, List.of(3L, 4L));
        assertThat((Long) lineage.get(9).get(0)).isGreaterThan(3);
        assertThat(rows()).containsExactly("0|a", "1|a", "2|a", "3|c", "9|a");
    }

    @Test
    void otherWritersDeletesStayInForceThroughAnUpgrade() {
        IcebergTable table = IcebergTable.create(path, SIMPLE, PartitionSpec.unpartitioned(), 2);
        DataFile file = table.append(
                        IntStream.range(0, 6).mapToObj(i -> table.row(i, "old")).toList())
                .get(0);
        table.deletePositions(file, 0);
        table.deleteEqual(List.of("id"), table.row(1, "old"));
        declare("(id INT, v STRING)");
        sql.run("UPDATE t SET v = 'new' WHERE id <= 2");
        table.table().updateProperties().set("format-version", "3").commit();
        sql.run("UPDATE t SET id = 1 WHERE id = 3");
        sql.run("DELETE FROM t WHERE id = 4");
        assertThat(rows()).containsExactly("1|old", "2|new", "5|old");

        sql.run("DELETE FROM t");
        assertThat(summary()).containsExactly(0, 0, 3);
    }

    @Test
    void aColumnOfAnUnsupportedTypeBarsUpdatesButNotDeletes() {
        IcebergTable table = IcebergTable.create(path, SIMPLE, PartitionSpec.unpartitioned(), 3);
        table.append(List.of(table.row(1, "a"), table.row(2, "b")));
        table.table().updateSchema().addColumn("doc", Types.VariantType.get()).commit();
        declare("(id INT, v STRING)");
        assertRefused("UPDATE t SET v = 'x'", "column 'doc' is of type variant");
        sql.run("DELETE FROM t WHERE id = 1");
        assertThat(sql.rows("SELECT * FROM t")).containsExactly("2|b");
    }

    @Test
    void formatVersionOneIsRefused() {
        IcebergTable table = IcebergTable.create(path, SIMPLE, PartitionSpec.unpartitioned(), 1);
        table.append(List.of(table.row(1, "a")));
        declare("(id INT, v STRING)");
        assertRefused("DELETE FROM t WHERE id = 1", "format version 1");
    }
}
