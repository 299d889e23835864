package io.flinklake.e2e.foreign;

import io.flinklake.e2e.DuckDb;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/** What a table must hold: the columns {@code id} and {@code v}, which stay, and others that come and go. */
final class Model {
    /** A column that may be renamed, widened, partitioned by and dropped. Its values are kept under its number. */
    static final class Extra {
        final int number;
        String name;
        Type type;

        Extra(int number, String name, Type type) {
            this.number = number;
            this.name = name;
            this.type = type;
        }

        String sqlType() {
            return switch (type.typeId()) {
                case INTEGER -> "INT";
                case LONG -> "BIGINT";
                case FIXED -> "BINARY(2)";
                default -> "STRING";
            };
        }
    }

    /** No two versions of any row have the same {@code v}. A missing extra is NULL. */
    record Entry(long id, String v, Map<Integer, Integer> extras) {}

    private static final List<Type> TYPES =
            List.of(Types.IntegerType.get(), Types.StringType.get(), Types.FixedType.ofLength(2));
    /** Few, so that a dropped name comes back. Iceberg's lineage column and a name that Parquet respells are among them. */
    private static final List<String> NAMES = List.of("a", "b", "c", "d e", "_row_id", "f");

    final Random random;
    final List<Extra> extras = new ArrayList<>();
    final Map<Long, Entry> rows = new TreeMap<>();
    private int counter;

    Model(Random random) {
        this.random = random;
    }

    <T> T pick(Collection<T> choices) {
        return List.copyOf(choices).get(random.nextInt(choices.size()));
    }

    /** Not yet in the table. */
    Extra newExtra() {
        return new Extra(++counter, freeName(), pick(TYPES));
    }

    String freeName() {
        return pick(NAMES.stream()
                .filter(name -> extras.stream().noneMatch(extra -> extra.name.equals(name)))
                .toList());
    }

    /** Not yet in the table. */
    List<Entry> newRows() {
        return Stream.generate(() -> version(++counter))
                .limit(1 + random.nextInt(4))
                .toList();
    }

    /** A new version of a row, not yet in the table. */
    Entry version(long id) {
        Map<Integer, Integer> values = new HashMap<>();
        extras.stream()
                .filter(extra -> random.nextInt(5) > 0)
                .forEach(extra -> values.put(extra.number, random.nextInt(3)));
        return new Entry(id, "v" + ++counter, values);
    }

    void put(Collection<Entry> entries) {
        entries.forEach(entry -> rows.put(entry.id(), entry));
    }

    /** The row's values in the classes of Iceberg's generic records. */
    Object[] values(Entry entry) {
        return Stream.concat(Stream.of(entry.id(), entry.v()), extras.stream().map(extra -> value(entry, extra)))
                .toArray();
    }

    /** The row as it stands in VALUES. */
    String sql(Entry entry) {
        return extras.stream()
                .map(extra -> ", CAST(%s AS %s)".formatted(literal(value(entry, extra)), extra.sqlType()))
                .collect(Collectors.joining(
                        "", "(CAST(%s AS BIGINT), CAST('%s' AS STRING)".formatted(entry.id(), entry.v()), ")"));
    }

    static String literal(Object value) {
        if (value instanceof byte[] bytes) {
            return "x'" + HexFormat.of().formatHex(bytes) + "'";
        }
        return value instanceof String ? "'" + value + "'" : String.valueOf(value);
    }

    static Object value(Entry entry, Extra extra) {
        Integer number = entry.extras().get(extra.number);
        return number == null
                ? null
                : switch (extra.type.typeId()) {
                    case INTEGER -> (Object) number;
                    case LONG -> (Object) number.longValue();
                    // The first byte is what Avro writes for a length of 2.
                    case FIXED -> new byte[] {4, number.byteValue()};
                    default -> "s" + number;
                };
    }

    /** In the form of {@link DuckDb#rows}. */
    List<String> wholeRows() {
        return DuckDb.asRows(
                rows.values().stream().map(entry -> Row.of(values(entry))).toList());
    }

    /** The same for {@code id} and {@code v} alone. */
    List<String> stableRows() {
        return stable(rows.values());
    }

    static List<String> stable(Collection<Entry> entries) {
        return entries.stream()
                .map(entry -> entry.id() + "|" + entry.v())
                .sorted()
                .toList();
    }
}
