package io.flinklake.schema;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.util.List;
import java.util.Set;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchemaBinderTest {
    private static final Types.IntegerType INT = Types.IntegerType.get();

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            TINYINT          | int            | read write
            BIGINT           | int            | read
            INT              | long           | write
            DOUBLE           | float          | read
            FLOAT            | double         | write
            DOUBLE           | long           | neither
            DECIMAL(12, 3)   | decimal(9, 2)  | read
            DECIMAL(5, 1)    | decimal(9, 2)  | write
            DECIMAL(9, 3)    | decimal(9, 2)  | neither
            TIMESTAMP(3)     | timestamp      | read write
            TIMESTAMP(9)     | timestamp      | read
            TIMESTAMP_LTZ(9) | timestamptz_ns | read write
            TIMESTAMP(6)     | timestamptz    | neither
            DATE             | timestamp      | neither
            STRING           | uuid           | read write
            BINARY(16)       | uuid           | read write
            VARCHAR(10)      | uuid           | neither
            BYTES            | fixed[4]       | read
            BINARY(4)        | binary         | write
            BINARY(5)        | fixed[4]       | neither
            INT NOT NULL     | int            | read write
            ARRAY<INT>       | int            | neither
            BYTES            | variant        | neither
            """)
    void allowsOnlyWhatLosesNothing(String declared, String stored, String allowed) {
        Schema schema = new Schema(optional(1, "c", Types.fromTypeName(stored)));
        RowType ddl = row("c " + declared);

        check(catchThrowable(() -> SchemaBinder.forReading("t", ddl, schema)), "read", allowed, stored);
        check(catchThrowable(() -> SchemaBinder.forWriting("t", ddl, schema)), "write", allowed, stored);
    }

    @Test
    void matchesNestedFieldsByNameAndPassesOverTheRest() {
        Schema schema = new Schema(
                optional(1, "blob", Types.VariantType.get()),
                optional(2, "bag", Types.MapType.ofRequired(4, 5, Types.StringType.get(), INT)),
                optional(
                        3,
                        "Items",
                        Types.ListType.ofOptional(
                                6,
                                Types.StructType.of(
                                        optional(7, "a", INT), optional(8, "A", INT), optional(9, "b", INT)))));

        List<BoundField> fit =
                SchemaBinder.forReading("t", row("items ARRAY<ROW<B INT, A INT>>, bag MULTISET<STRING>"), schema);

        assertThat(fit).extracting(field -> field.stored().fieldId()).containsExactly(3, 2);
        assertThat(fit.get(0).children().get(0).children())
                .extracting(field -> field.stored().fieldId())
                .containsExactly(9, 8);
        assertThat(fit.get(1).children())
                .extracting(field -> field.stored().fieldId())
                .containsExactly(4, 5);
        assertThatThrownBy(() -> SchemaBinder.forReading("t", row("items ARRAY<ROW<b DATE>>"), schema))
                .hasMessage("Cannot read column 'items.element.b' of table t: it is declared as DATE but stored as int."
                        + " Declare it as INT.");
    }

    @Test
    void refusesNamesThatAreUnknownAmbiguousOrMissing() {
        Schema schema = new Schema(required(1, "id", INT), optional(2, "ab", INT), optional(3, "AB", INT));

        assertThatThrownBy(() -> SchemaBinder.forReading("t", row("Ab INT"), schema))
                .hasMessageContainingAll("'Ab'", "Use one of [id, ab, AB]");
        assertThatThrownBy(() -> SchemaBinder.forReading("t", row("id INT, ID INT"), schema))
                .hasMessageContaining("both stand for 'id'");
        assertThatThrownBy(() -> SchemaBinder.forWriting("t", row("ab INT"), schema))
                .hasMessageContainingAll("Cannot write column 'id'", "the DDL leaves it out");
    }

    @Test
    void keysMayBeLeftOutButNotContradicted() {
        Schema schema = new Schema(List.of(required(1, "id", INT), required(2, "day", INT)), Set.of(1));
        PartitionSpec spec =
                PartitionSpec.builderFor(schema).identity("day").bucket("id", 4).build();
        RowType ddl = row("ID INT, `day` INT");

        KeyValidation.check(new DeclaredTable("t", ddl, List.of(), List.of()), schema, spec);
        KeyValidation.check(new DeclaredTable("t", ddl, List.of("day"), List.of("ID")), schema, spec);
        assertThatThrownBy(
                        () -> KeyValidation.check(new DeclaredTable("t", ddl, List.of("ID"), List.of()), schema, spec))
                .hasMessageContaining(
                        "Invalid PARTITIONED BY (ID) for table t: the stored table has PARTITIONED BY (day)");
        assertThatThrownBy(
                        () -> KeyValidation.check(new DeclaredTable("t", ddl, List.of(), List.of("day")), schema, spec))
                .hasMessageContaining("Invalid PRIMARY KEY (day) for table t: the stored table has PRIMARY KEY (id)");
    }

    private static void check(Throwable refusal, String access, String allowed, String stored) {
        if (allowed.contains(access)) {
            assertThat(refusal).isNull();
        } else {
            assertThat(refusal).hasMessageContainingAll("Cannot " + access + " column 'c' of table t", stored);
        }
    }

    private static RowType row(String fields) {
        return (RowType) LogicalTypeParser.parse("ROW<" + fields + ">", SchemaBinderTest.class.getClassLoader());
    }
}
