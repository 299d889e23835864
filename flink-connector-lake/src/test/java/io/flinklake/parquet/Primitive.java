package io.flinklake.parquet;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.NanoTime;
import org.apache.parquet.io.api.Binary;

/**
 * A way to store and declare a primitive column. Its values are numbered, and mostly rise with their numbers.
 *
 * @param stored the physical type, and after {@code %s} for the name, the annotation
 * @param value the Java value that a reader should see for a number
 * @param literal the SQL literal that is equal to such a value
 */
record Primitive(
        String stored, String declared, Writer writer, IntFunction<Object> value, UnaryOperator<Object> literal) {
    interface Writer {
        void add(Group group, int field, int number);
    }

    private static final long FAR = 4_000_000_000_000_037L;
    private static final BigInteger WIDE = BigInteger.TEN.pow(25).add(BigInteger.ONE);
    private static final LocalDateTime EPOCH = LocalDateTime.of(1970, 1, 1, 0, 0);
    private static final List<String> ALPHABETS = List.of("", "a", "é", "\uFF21", "\uD83D\uDE00");

    static final List<Primitive> ALL = List.of(
            of("boolean %s", "BOOLEAN", (g, f, n) -> g.add(f, n > 0), n -> n > 0),
            of("int32 %s", "INT", Group::add, n -> n),
            of("int32 %s", "BIGINT", (g, f, n) -> g.add(f, n * 1_000_003), n -> n * 1_000_003L),
            of("int64 %s", "SMALLINT", (g, f, n) -> g.add(f, (long) n), n -> (short) n),
            of("int64 %s", "BIGINT", (g, f, n) -> g.add(f, n * FAR), n -> n * FAR),
            of("int32 %s (INTEGER(32,false))", "BIGINT", Group::add, Integer::toUnsignedLong),
            of(
                    "int64 %s (INTEGER(64,false))",
                    "DECIMAL(20, 0)", (g, f, n) -> g.add(f, (long) n), n -> new BigDecimal(Long.toUnsignedString(n))),
            of("float %s", "FLOAT", (g, f, n) -> g.add(f, (float) real(n)), n -> (float) real(n)),
            of("float %s", "DOUBLE", (g, f, n) -> g.add(f, (float) real(n)), n -> (double) (float) real(n)),
            of("double %s", "DOUBLE", (g, f, n) -> g.add(f, real(n)), Primitive::real),
            of("binary %s (STRING)", "STRING", (g, f, n) -> g.add(f, text(n)), Primitive::text),
            of("binary %s (STRING)", "STRING", (g, f, n) -> g.add(f, "p".repeat(70) + n), n -> "p".repeat(70) + n),
            new Primitive(
                    "fixed_len_byte_array(3) %s",
                    "BINARY(3)",
                    (g, f, n) -> g.add(f, fixed(BigInteger.valueOf(n), 3)),
                    n -> HexFormat.of()
                            .formatHex(fixed(BigInteger.valueOf(n), 3).getBytes()),
                    value -> HexFormat.of().parseHex((String) value)),
            of(
                    "fixed_len_byte_array(16) %s (UUID)",
                    "STRING",
                    (g, f, n) -> g.add(f, fixed(BigInteger.valueOf(n), 16)),
                    n -> new UUID(n < 0 ? -1 : 0, n).toString()),
            of("int32 %s (DECIMAL(9,2))", "DECIMAL(12, 4)", Group::add, n -> BigDecimal.valueOf(n * 100L, 4)),
            of(
                    "int64 %s (DECIMAL(18,2))",
                    "DECIMAL(30, 3)", (g, f, n) -> g.add(f, (long) n), n -> BigDecimal.valueOf(n * 10L, 3)),
            of(
                    "fixed_len_byte_array(5) %s (DECIMAL(11,1))",
                    "DECIMAL(11, 1)",
                    (g, f, n) -> g.add(f, fixed(BigInteger.valueOf(n), 5)),
                    n -> BigDecimal.valueOf(n, 1)),
            of(
                    "binary %s (DECIMAL(9,1))",
                    "DECIMAL(9, 1)",
                    (g, f, n) -> g.add(
                            f,
                            Binary.fromConstantByteArray(BigInteger.valueOf(n).toByteArray())),
                    n -> BigDecimal.valueOf(n, 1)),
            of(
                    "fixed_len_byte_array(14) %s (DECIMAL(32,5))",
                    "DECIMAL(32, 5)",
                    (g, f, n) -> g.add(f, fixed(WIDE.multiply(BigInteger.valueOf(n)), 14)),
                    n -> new BigDecimal(WIDE.multiply(BigInteger.valueOf(n)), 5)),
            new Primitive(
                    "int32 %s (DATE)", "DATE", Group::add, n -> n, value -> LocalDate.ofEpochDay((Integer) value)),
            new Primitive(
                    "int64 %s (TIME(MICROS,false))",
                    "TIME(3)",
                    (g, f, n) -> g.add(f, (n + 5000) * 333L),
                    n -> (n + 5000) * 333 / 1000,
                    value -> LocalTime.ofNanoOfDay((Integer) value * 1_000_000L)),
            timestamp("MILLIS", ChronoUnit.MILLIS, 6),
            timestamp("MILLIS", ChronoUnit.MILLIS, 0),
            timestamp("MICROS", ChronoUnit.MICROS, 3),
            timestamp("MICROS", ChronoUnit.MICROS, 9),
            timestamp("NANOS", ChronoUnit.NANOS, 6),
            timestamp("NANOS", ChronoUnit.NANOS, 7),
            of(
                    "int96 %s",
                    "TIMESTAMP(9)",
                    (g, f, n) -> g.add(f, new NanoTime(2_440_588 + n * 300, 1234 + 3000L * Math.abs(n))),
                    n -> EPOCH.plusDays(n * 300L).plusNanos(1234 + 3000L * Math.abs(n))));

    LogicalType type() {
        return LogicalTypeParser.parse(declared, Primitive.class.getClassLoader());
    }

    /** SQL's order, without the code under test. */
    @SuppressWarnings("unchecked")
    static int compare(Object left, Object right) {
        return left instanceof String text
                ? Arrays.compare(
                        text.codePoints().toArray(),
                        ((String) right).codePoints().toArray())
                : ((Comparable<Object>) left).compareTo(right);
    }

    private static Primitive of(String stored, String declared, Writer writer, IntFunction<Object> value) {
        return new Primitive(stored, declared, writer, value, UnaryOperator.identity());
    }

    private static Primitive timestamp(String name, ChronoUnit unit, int precision) {
        return of(
                "int64 %s (TIMESTAMP(" + name + ",false))",
                "TIMESTAMP(" + precision + ")",
                (g, f, n) -> g.add(f, n * 37L),
                n -> {
                    LocalDateTime time = EPOCH.plus(n * 37L, unit);
                    return time.minusNanos(time.getNano() % (long) Math.pow(10, 9 - precision));
                });
    }

    private static double real(int number) {
        return number % 41 == 40 ? Double.NaN : number == -1 ? -0.0 : number / 8.0;
    }

    private static String text(int number) {
        return number == 0 ? "" : ALPHABETS.get(Math.floorMod(number / 50, ALPHABETS.size())) + (number + 5000);
    }

    private static Binary fixed(BigInteger number, int width) {
        byte[] bytes = new byte[width];
        for (int i = 0; i < width; i++) {
            bytes[width - 1 - i] = number.shiftRight(8 * i).byteValue();
        }
        return Binary.fromConstantByteArray(bytes);
    }
}
