package io.flinklake.write;

import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getLength;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getPrecision;
import static org.apache.flink.table.types.logical.utils.LogicalTypeChecks.getScale;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeRoot;
import org.apache.iceberg.StructLike;

/** Random types, and values of them both as Flink holds them and as Iceberg's generic reader returns them. */
final class RandomValues {
    static final List<String> PRIMITIVES = List.of(
            "BOOLEAN",
            "TINYINT",
            "SMALLINT",
            "INT",
            "BIGINT",
            "FLOAT",
            "DOUBLE",
            "DECIMAL(9, 2)",
            "DECIMAL(18, 0)",
            "DECIMAL(19, 4)",
            "DECIMAL(38, 10)",
            "STRING",
            "BINARY(3)",
            "BYTES",
            "DATE",
            "TIME(3)",
            "TIMESTAMP(3)",
            "TIMESTAMP(6)",
            "TIMESTAMP(9)",
            "TIMESTAMP_LTZ(6)",
            "TIMESTAMP_LTZ(9)");

    private static final List<String> LETTERS = List.of("\0", "\1", "\2", "a", "b", "é", "\uFFFD", "😀");
    private static final double[] REALS = {0.0, -0.0, Double.NaN, Double.NEGATIVE_INFINITY, Double.MAX_VALUE, -1.5};

    private final Random random;

    /** Rows are lists and bytes are buffers in the expected form, so that equal values are equal. */
    record Value(Object flink, Object expected) {}

    RandomValues(long seed) {
        this.random = new Random(seed);
    }

    static Object comparable(Object read) {
        if (read instanceof StructLike row) {
            return IntStream.range(0, row.size())
                    .mapToObj(i -> comparable(row.get(i, Object.class)))
                    .toList();
        }
        if (read instanceof List<?> list) {
            return list.stream().map(RandomValues::comparable).toList();
        }
        if (read instanceof Map<?, ?> map) {
            Map<Object, Object> copy = new HashMap<>();
            map.forEach((key, value) -> copy.put(comparable(key), comparable(value)));
            return copy;
        }
        return read instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : read;
    }

    String primitive() {
        return PRIMITIVES.get(random.nextInt(PRIMITIVES.size()));
    }

    String fields(int count, int depth) {
        return IntStream.range(0, count)
                .mapToObj(i -> "f" + i + " " + type(depth))
                .collect(Collectors.joining(", "));
    }

    private String type(int depth) {
        String type =
                switch (depth == 0 ? -1 : random.nextInt(7)) {
                    case 0, 1 -> "ROW<" + fields(1 + random.nextInt(3), depth - 1) + ">";
                    case 2, 3 -> "ARRAY<" + type(depth - 1) + ">";
                    case 4 -> "MAP<" + primitive() + ", " + type(depth - 1) + ">";
                    case 5 -> "MULTISET<" + primitive() + ">";
                    default -> primitive();
                };
        return random.nextInt(4) == 0 ? type + " NOT NULL" : type;
    }

    Value next(LogicalType type) {
        if (type.isNullable() && random.nextInt(5) == 0) {
            return new Value(null, null);
        }
        long number = random.nextBoolean() ? random.nextLong() : random.nextInt(5) - 2;
        double real = random.nextBoolean() ? random.nextGaussian() : REALS[random.nextInt(REALS.length)];
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> same(number > 0);
            case TINYINT -> new Value((byte) number, (int) (byte) number);
            case SMALLINT -> new Value((short) number, (int) (short) number);
            case INTEGER -> same((int) number);
            case BIGINT -> same(number);
            case FLOAT -> same((float) real);
            case DOUBLE -> same(real);
            case DECIMAL -> decimal(getPrecision(type), getScale(type));
            case VARCHAR -> text();
            case BINARY -> bytes(getLength(type));
            case VARBINARY -> bytes(random.nextInt(4));
            case DATE -> new Value((int) (short) number, LocalDate.ofEpochDay((short) number));
            case TIME_WITHOUT_TIME_ZONE -> time(Math.floorMod(number, 86_400_000));
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE -> timestamp(type, number / 2);
            case ROW -> sequence(type.getChildren(), LogicalTypeRoot.ROW);
            case ARRAY ->
                sequence(
                        Collections.nCopies(
                                random.nextInt(4), type.getChildren().get(0)),
                        LogicalTypeRoot.ARRAY);
            case MAP -> map(type.getChildren().get(0), type.getChildren().get(1));
            default -> map(type.getChildren().get(0), new IntType(false));
        };
    }

    private static Value same(Object value) {
        return new Value(value, value);
    }

    private static Value time(int millis) {
        return new Value(millis, LocalTime.ofNanoOfDay(millis * 1_000_000L));
    }

    private static Value timestamp(LogicalType type, long nanos) {
        long unit = BigInteger.TEN.pow(9 - getPrecision(type)).longValue();
        Instant instant = Instant.EPOCH.plusNanos(nanos / unit * unit);
        var time = instant.atOffset(ZoneOffset.UTC);
        return new Value(
                TimestampData.fromInstant(instant),
                type.is(LogicalTypeRoot.TIMESTAMP_WITHOUT_TIME_ZONE) ? time.toLocalDateTime() : time);
    }

    private Value decimal(int precision, int scale) {
        BigInteger digits = new BigInteger(random.nextInt(130), random).mod(BigInteger.TEN.pow(precision));
        BigDecimal value = new BigDecimal(random.nextBoolean() ? digits : digits.negate(), scale);
        return new Value(DecimalData.fromBigDecimal(value, precision, scale), value);
    }

    private Value text() {
        String text = random.ints(random.nextBoolean() ? random.nextInt(3) : random.nextInt(40), 0, LETTERS.size())
                .mapToObj(LETTERS::get)
                .collect(Collectors.joining());
        return new Value(StringData.fromString(text), text);
    }

    private Value bytes(int length) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) (random.nextInt(5) - 2);
        }
        return new Value(bytes, ByteBuffer.wrap(bytes));
    }

    private Value sequence(List<LogicalType> types, LogicalTypeRoot kind) {
        List<Value> values = types.stream().map(this::next).toList();
        Object[] flink = values.stream().map(Value::flink).toArray();
        return new Value(
                kind == LogicalTypeRoot.ROW ? GenericRowData.of(flink) : new GenericArrayData(flink),
                values.stream().map(Value::expected).toList());
    }

    private Value map(LogicalType keyType, LogicalType valueType) {
        Map<Object, Object> flink = new HashMap<>();
        Map<Object, Object> expected = new HashMap<>();
        for (int left = random.nextInt(4); left > 0; left--) {
            Value key = next(keyType.copy(false));
            Value value = next(valueType);
            if (!expected.containsKey(key.expected())) {
                flink.put(key.flink(), value.flink());
                expected.put(key.expected(), value.expected());
            }
        }
        return new Value(new GenericMapData(flink), expected);
    }
}
