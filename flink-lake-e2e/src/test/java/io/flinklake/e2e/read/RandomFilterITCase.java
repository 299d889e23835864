package io.flinklake.e2e.read;

import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Sql;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random SQL conditions with awkward literals give the same rows with and without pruning, on tables whose partitions
 * use every kind of transform, and through a DDL that is narrower than the table.
 */
@ExtendWith(LakeCluster.class)
class RandomFilterITCase {
    private static final int ROUNDS = Integer.getInteger("lake.test.rounds", 2);
    private static final int FILTERS_PER_JOB = 12;
    private static final Types.StructType WHO = Types.StructType.of(
            optional(20, "age", Types.IntegerType.get()), optional(21, "name", Types.StringType.get()));
    private static final Schema SCHEMA = new Schema(
            optional(1, "id", Types.LongType.get()),
            optional(2, "i", Types.IntegerType.get()),
            optional(3, "x", Types.DoubleType.get()),
            optional(4, "f", Types.FloatType.get()),
            optional(5, "price", Types.DecimalType.of(9, 2)),
            optional(6, "wide", Types.DecimalType.of(25, 2)),
            optional(7, "s", Types.StringType.get()),
            optional(8, "d", Types.DateType.get()),
            optional(9, "ts", Types.TimestampType.withoutZone()),
            optional(10, "tz", Types.TimestampType.withZone()),
            optional(11, "ns", Types.TimestampNanoType.withoutZone()),
            optional(12, "t", Types.TimeType.get()),
            optional(13, "b", Types.BooleanType.get()),
            optional(14, "who", WHO));
    private static final String COLUMNS =
            "id BIGINT, i SMALLINT, x DOUBLE, f FLOAT, price DECIMAL(12, 3), wide DECIMAL(25, 2), s STRING,"
                    + " d DATE, ts TIMESTAMP(3), tz TIMESTAMP_LTZ(6), ns TIMESTAMP(8), t TIME(3), b BOOLEAN, who ROW<age INT, name STRING>";
    private static final List<String> TEXTS =
            List.of("", "a", "a ", "ab", "abc", "a_c", "a%", "b", "Z", "é", "\uFF21", "\uD83D\uDE00");
    private static final double[] REALS = {Double.NaN, -0.0, 0.0, 1.1, -1.5, 3, Double.NEGATIVE_INFINITY, 1e30};
    private static final List<String> NUMBERS = List.of(
            "0",
            "1",
            "-3",
            "7",
            "1.1",
            "-1.5",
            "2.005",
            "3.0",
            "40000",
            "1E0",
            "-0E0",
            "CAST('99999999999999999999' AS DECIMAL(22, 0))",
            "CAST(1.1 AS FLOAT)",
            "CAST(NULL AS INT)");

    private Random random;

    static Stream<PartitionSpec> specs() {
        return Stream.of(
                PartitionSpec.unpartitioned(),
                PartitionSpec.builderFor(SCHEMA).identity("b").bucket("i", 3).build(),
                PartitionSpec.builderFor(SCHEMA).truncate("s", 1).day("ts").build(),
                PartitionSpec.builderFor(SCHEMA)
                        .truncate("price", 500)
                        .year("d")
                        .hour("ns")
                        .build(),
                PartitionSpec.builderFor(SCHEMA).identity("x").build());
    }

    @ParameterizedTest
    @MethodSource("specs")
    void pruningChangesNoResult(PartitionSpec spec, @TempDir Path folder) {
        random = new Random(spec.toString().hashCode());
        IcebergTable table = IcebergTable.create(folder, SCHEMA, spec, 3);
        table.append(IntStream.range(0, 400).mapToObj(this::row).toList());
        Sql sql = Sql.batch().set("parallelism.default", "1").set("table.local-time-zone", "Asia/Tokyo");
        sql.run("CREATE TABLE t (%s) WITH ('connector' = 'lake', 'path' = '%s')", COLUMNS, folder);
        sql.run("CREATE TABLE reference WITH ('scan.pruning' = 'false') LIKE t");
        int matches = 0;
        for (int round = 0; round < ROUNDS; round++) {
            List<String> filters =
                    Stream.generate(() -> condition(2)).limit(FILTERS_PER_JOB).toList();
            Map<Object, List<Object>> pruned = idsByFilter(sql, "t", filters);
            Map<Object, List<Object>> unpruned = idsByFilter(sql, "reference", filters);
            for (int i = 0; i < filters.size(); i++) {
                assertThat(pruned.get(i)).as(filters.get(i)).isEqualTo(unpruned.get(i));
            }
            matches += unpruned.size();
        }
        assertThat(matches).as("filters that pass some row").isGreaterThan(ROUNDS * FILTERS_PER_JOB / 2);
    }

    private static Map<Object, List<Object>> idsByFilter(Sql sql, String table, List<String> filters) {
        String query = IntStream.range(0, filters.size())
                .mapToObj(i -> "SELECT " + i + ", id FROM " + table + " WHERE " + filters.get(i))
                .collect(Collectors.joining(" UNION ALL "));
        return sql.collect(query).stream()
                .sorted(Comparator.comparing(row -> (Long) row.getField(1)))
                .collect(Collectors.groupingBy(
                        row -> row.getField(0), Collectors.mapping(row -> row.getField(1), Collectors.toList())));
    }

    /** Values stay the same for stretches, so that pages and files have tight bounds. */
    private Record row(int id) {
        int step = id / 25 - 8;
        LocalDateTime time = LocalDateTime.of(1970, 1, 1, 0, 0).plusNanos(step * 400_300L + id % 2);
        LocalDateTime micros = time.withNano(time.getNano() / 1000 * 1000);
        double real = REALS[random.nextInt(20) == 0 ? 0 : id / 50];
        String text = TEXTS.get(id / 10 % TEXTS.size());
        Record row = IcebergTable.record(
                SCHEMA.asStruct(),
                (long) id,
                step,
                real,
                (float) real,
                BigDecimal.valueOf(step * 50L, 2),
                BigDecimal.valueOf(step * 110L, 2),
                text,
                LocalDate.ofEpochDay(step),
                micros,
                micros.atOffset(ZoneOffset.UTC),
                time,
                LocalTime.ofNanoOfDay(id * 7000L),
                step > 0,
                IcebergTable.record(WHO, id % 9 == 0 ? null : step, text));
        for (int column = 1; column < row.size(); column++) {
            if (random.nextInt(30) == 0 || id / 20 == column) {
                row.set(column, null);
            }
        }
        return row;
    }

    private String condition(int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(8)) {
            case 0, 1, 2 -> leaf();
            case 3 -> "NOT (" + condition(depth - 1) + ")";
            case 4 -> "(" + condition(depth - 1) + ") " + pick("IS TRUE", "IS NOT TRUE", "IS FALSE", "IS NOT FALSE");
            case 5 -> "(" + condition(depth - 1) + ") AND (" + condition(depth - 1) + ")";
            default -> "(" + condition(depth - 1) + ") OR (" + condition(depth - 1) + ")";
        };
    }

    private String leaf() {
        String column = pick(
                "i",
                "x",
                "f",
                "price",
                "wide",
                "s",
                "s",
                "d",
                "ts",
                "tz",
                "ns",
                "t",
                "b",
                "who.age",
                "who.name",
                "CAST(i AS BIGINT)",
                "CAST(price AS INT)",
                "MOD(id, 7)");
        boolean isText = column.equals("s") || column.equals("who.name");
        if (column.equals("b")) {
            return pick("b", "b = FALSE", "b IS NULL", "b <> TRUE");
        }
        return column
                + switch (random.nextInt(7)) {
                    case 0 -> pick(" IS NULL", " IS NOT NULL");
                    case 1 ->
                        pick(" IN (", " NOT IN (")
                                + Stream.generate(() -> literal(column))
                                        .limit(5)
                                        .collect(Collectors.joining(", ")) + ")";
                    case 2 -> " BETWEEN " + literal(column) + " AND " + literal(column);
                    case 3 ->
                        isText
                                ? pick(" LIKE ", " NOT LIKE ")
                                        + pick("'a%'", "'a_c'", "'ab'", "'a%c'", "'%b'", "'é%'", "'a!%' ESCAPE '!'")
                                : " IS DISTINCT FROM " + literal(column);
                    default -> pick(" = ", " <> ", " < ", " <= ", " > ", " >= ") + literal(column);
                };
    }

    private String literal(String column) {
        String time = pick(
                "1970-01-01 00:00:00",
                "1970-01-01 00:00:00.001",
                "1970-01-01 00:00:00.0004",
                "1969-12-31 23:59:59.998",
                "1969-12-31 23:59:59.9991994",
                "1970-01-01 00:00:00.000400301");
        return switch (column) {
            case "s", "who.name" -> "'" + TEXTS.get(random.nextInt(TEXTS.size())) + "'";
            case "d" -> "DATE '" + LocalDate.ofEpochDay(random.nextInt(18) - 9) + "'";
            case "ts", "ns" -> "TIMESTAMP '" + time + "'";
            case "tz" ->
                pick(
                        "TO_TIMESTAMP_LTZ(" + (random.nextInt(5) - 2) + ", 3)",
                        "CAST('1970-01-01 09:00:00.0004' AS TIMESTAMP_LTZ(6))");
            case "t" -> "TIME '00:00:00." + pick("000", "001", "002") + "'";
            default -> NUMBERS.get(random.nextInt(NUMBERS.size()));
        };
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
