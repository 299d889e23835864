package io.flinklake.scan.folder;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.column.Field;
import io.flinklake.schema.FlinkTypes;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.net.URLDecoder;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.table.types.logical.utils.LogicalTypeChecks;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Reads column values from folders named {@code column=value}. */
public final class HivePartitions {
    /** Hive's name for NULL, and that of Flink's filesystem connector. */
    private static final Set<String> NULL_NAMES = Set.of("__HIVE_DEFAULT_PARTITION__", "__DEFAULT_PARTITION__");

    private static final Pattern LONE_PERCENT = Pattern.compile("%(?![0-9a-fA-F]{2})");

    private HivePartitions() {}

    /**
     * Applies the partition values in a file's path to the table's columns. A folder below the root overrides the
     * file's own column. The root or a folder above it only supplies a column that the file lacks.
     */
    public static Field apply(Field table, String root, String file) {
        List<Field> columns = new ArrayList<>(table.children());
        int start = 0;
        for (int end = file.indexOf('/'); end >= 0; start = end + 1, end = file.indexOf('/', start)) {
            String folder = file.substring(start, end);
            int equals = folder.indexOf('=');
            int position = equals > 0 ? find(columns, unescape(folder.substring(0, equals))) : -1;
            if (position >= 0) {
                Field column = columns.get(position);
                String text = unescape(folder.substring(equals + 1));
                try {
                    SortableValue value = parse(text, column.type());
                    columns.set(position, end > root.length() ? column.asConstant(value) : column.withFallback(value));
                } catch (IllegalArgumentException | ArithmeticException | DateTimeException e) {
                    if (end > root.length()) {
                        throw new ValidationException(
                                "Cannot read column `%s` from folder %s: '%s' is no %s. Declare the column as STRING."
                                        .formatted(column.name(), file.substring(0, end), text, column.type()),
                                e);
                    }
                }
            }
        }
        return table.withChildren(columns);
    }

    /** The columns that the folders of a path name, outermost first, with the text of their values. */
    public static Map<String, String> namedBy(String file) {
        Map<String, String> values = new LinkedHashMap<>();
        for (String folder : file.substring(0, file.lastIndexOf('/') + 1).split("/", -1)) {
            int equals = folder.indexOf('=');
            if (equals > 0) {
                values.put(unescape(folder.substring(0, equals)), unescape(folder.substring(equals + 1)));
            }
        }
        return values;
    }

    /**
     * Infers the type of a partition column from its folder values. It is a number or a date only if every value
     * survives the round trip back to text, so that {@code 007} keeps its zeros.
     */
    public static Type inferType(Set<String> names) {
        LogicalType text = FlinkTypes.of(Types.StringType.get()).orElseThrow();
        List<String> values = names.stream()
                .filter(name -> !name.equalsIgnoreCase("null") && parse(name, text) != null)
                .toList();
        if (values.isEmpty()) {
            return Types.StringType.get();
        } else if (allSurvive(values, Integer::valueOf)) {
            return Types.IntegerType.get();
        } else if (allSurvive(values, Long::valueOf)) {
            return Types.LongType.get();
        }
        return allSurvive(values, LocalDate::parse) ? Types.DateType.get() : Types.StringType.get();
    }

    private static boolean allSurvive(List<String> values, Function<String, Object> parse) {
        try {
            return values.stream()
                    .allMatch(value -> parse.apply(value).toString().equals(value));
        } catch (NumberFormatException | DateTimeParseException e) {
            return false;
        }
    }

    private static int find(List<Field> columns, String name) {
        List<String> names = columns.stream().map(Field::name).toList();
        return names.contains(name)
                ? names.indexOf(name)
                : IntStream.range(0, names.size())
                        .filter(i -> names.get(i).equalsIgnoreCase(name))
                        .findFirst()
                        .orElse(-1);
    }

    /** Decodes percent escapes only. Unlike in URL decoding, a plus sign stays a plus sign. */
    private static String unescape(String text) {
        return URLDecoder.decode(LONE_PERCENT.matcher(text).replaceAll("%25").replace("+", "%2B"), UTF_8);
    }

    /** Parses a partition value from a folder's name. Returns null for a name that means NULL. */
    public static @Nullable SortableValue parse(String text, LogicalType type) {
        if (NULL_NAMES.contains(text)) {
            return null;
        }
        if (type.isAnyOf(LogicalTypeFamily.CHARACTER_STRING, LogicalTypeFamily.BINARY_STRING)) {
            return SortableValue.of(text.getBytes(UTF_8));
        }
        if (text.isEmpty() || text.equalsIgnoreCase("null")) {
            return null;
        }
        return switch (type.getTypeRoot()) {
            case BOOLEAN -> SortableValue.of(truth(text));
            case TINYINT -> SortableValue.of(new BigDecimal(text).byteValueExact());
            case SMALLINT -> SortableValue.of(new BigDecimal(text).shortValueExact());
            case INTEGER -> SortableValue.of(new BigDecimal(text).intValueExact());
            case BIGINT -> SortableValue.of(new BigDecimal(text).longValueExact());
            case FLOAT -> SortableValue.of(SortableValues.ofFloat(Float.parseFloat(text)));
            case DOUBLE -> SortableValue.of(SortableValues.ofDouble(Double.parseDouble(text)));
            case DECIMAL ->
                decimal(new BigDecimal(text).setScale(SortableValues.scale(type), RoundingMode.UNNECESSARY), type);
            case DATE -> SortableValue.of(LocalDate.parse(text).toEpochDay());
            case TIME_WITHOUT_TIME_ZONE ->
                time(Instant.EPOCH.plusNanos(LocalTime.parse(text).toNanoOfDay()), type);
            case TIMESTAMP_WITHOUT_TIME_ZONE, TIMESTAMP_WITH_LOCAL_TIME_ZONE ->
                time(TimeText.parse(text, ZoneOffset.UTC), type);
            default -> throw new IllegalArgumentException("a folder's name cannot hold this type");
        };
    }

    private static int truth(String text) {
        int truth = List.of("false", "true").indexOf(text.toLowerCase(Locale.ROOT));
        if (truth < 0) {
            throw new IllegalArgumentException("neither true nor false");
        }
        return truth;
    }

    private static SortableValue decimal(BigDecimal value, LogicalType type) {
        if (value.precision() > LogicalTypeChecks.getPrecision(type)) {
            throw new ArithmeticException("too many digits");
        }
        return requireNonNull(SortableValues.ofUnits(type, value.unscaledValue()));
    }

    private static SortableValue time(Instant time, LogicalType type) {
        BigDecimal seconds = BigDecimal.valueOf(time.getEpochSecond()).add(BigDecimal.valueOf(time.getNano(), 9));
        BigDecimal cut = seconds.setScale(SortableValues.timePrecision(type), RoundingMode.FLOOR);
        SortableValue key = SortableValues.ofUnits(
                type,
                cut.setScale(SortableValues.scale(type), RoundingMode.FLOOR).unscaledValue());
        if (key == null) {
            throw new ArithmeticException("too far from now");
        }
        return key;
    }
}
