package io.flinklake.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.flinklake.predicate.Filter;
import io.flinklake.predicate.MatchResult;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.VectorRow;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;

/** Matches a filter to the prefix of a key: equalities and IN lists, and then one range. */
public final class KeyRanges {
    private static final int SHOWN = 8;

    private KeyRanges() {}

    /** Whether the filter constrains this top-level field on every path by which a row can pass. */
    static boolean restricts(Filter filter, SnapshotScan target, int fieldId) {
        if (filter instanceof Filter.In in) {
            return target.topFieldId(in.column()) == fieldId;
        }
        return filter instanceof Filter.And
                ? filter.parts().stream().anyMatch(part -> restricts(part, target, fieldId))
                : filter.parts().stream().allMatch(part -> restricts(part, target, fieldId));
    }

    /** For each column of the matched prefix, the values that a row which passes can have. */
    public static List<Filter.In> prefix(Filter filter, SnapshotScan target, List<Integer> keyIds) {
        List<Filter.In> prefix = new ArrayList<>();
        for (int id : keyIds) {
            Filter alone = filter.residual(
                    in -> target.topFieldId(in.column()) == id ? MatchResult.MIGHT_MATCH : MatchResult.MUST_MATCH);
            if (!(merged(alone) instanceof Filter.In values)) {
                break;
            }
            prefix.add(values);
            if (!values.values().ranges().stream().allMatch(KeyRanges::isPoint)) {
                break;
            }
        }
        return prefix;
    }

    /** Whether the filter restricts every key column to single values, as equalities and IN lists do. */
    static boolean fixesAll(Filter filter, SnapshotScan target, List<Integer> keyIds) {
        List<Filter.In> prefix = prefix(filter, target, keyIds);
        return prefix.size() == keyIds.size()
                && prefix.get(prefix.size() - 1).values().ranges().stream().allMatch(KeyRanges::isPoint);
    }

    /** Formats a prefix for the query plan, as in {@code origin in ('CAK', 'GPT'), delay in ([31, +inf))}. */
    static String describe(List<Filter.In> prefix) {
        return prefix.stream()
                .map(in -> {
                    List<ValueSet.Range> ranges = in.values().ranges();
                    return Stream.of(
                                    in.matchesNull() ? Stream.of("NULL") : Stream.<String>empty(),
                                    ranges.stream()
                                            .limit(SHOWN)
                                            .map(range ->
                                                    describe(range, in.column().type())),
                                    ranges.size() > SHOWN
                                            ? Stream.of((ranges.size() - SHOWN) + " more")
                                            : Stream.<String>empty())
                            .flatMap(Function.identity())
                            .collect(Collectors.joining(", ", in.column().name() + " in (", ")"));
                })
                .collect(Collectors.joining(", "));
    }

    private static Filter merged(Filter filter) {
        List<Filter> parts = filter.parts().stream().map(KeyRanges::merged).toList();
        return filter instanceof Filter.In
                ? filter
                : filter instanceof Filter.And ? Filter.and(parts) : Filter.or(parts);
    }

    private static boolean isPoint(ValueSet.Range range) {
        return range.from() != null && Objects.equals(range.from().successor(), range.until());
    }

    private static String describe(ValueSet.Range range, LogicalType type) {
        SortableValue from = range.from();
        SortableValue until = range.until();
        if (from != null && isPoint(range)) {
            return text(from, type);
        }
        String start = from == null
                ? "(-inf"
                : (followsAValue(from) ? "(" + text(before(from), type) : "[" + text(from, type));
        return start + ", "
                + (until == null
                        ? "+inf)"
                        : (followsAValue(until) ? text(before(until), type) + "]" : text(until, type) + ")"));
    }

    /**
     * Whether a bound is the successor of a byte string, which is that string plus a zero byte. For most types a
     * successor is not a valid value, so the original string is shown instead.
     */
    private static boolean followsAValue(SortableValue key) {
        return key instanceof SortableValue.OfBytes
                && key.asBytes().length > 0
                && key.asBytes()[key.asBytes().length - 1] == 0;
    }

    private static SortableValue before(SortableValue key) {
        return SortableValue.of(Arrays.copyOf(key.asBytes(), key.asBytes().length - 1));
    }

    private static String text(SortableValue key, LogicalType type) {
        if (type.is(LogicalTypeFamily.CHARACTER_STRING)) {
            return "'" + new String(key.asBytes(), UTF_8) + "'";
        }
        if (SortableValues.areBytes(type)) {
            return key.toString();
        }
        return switch (type.getTypeRoot()) {
            case DATE -> LocalDate.ofEpochDay(key.asLong()).toString();
            case TINYINT, SMALLINT, INTEGER -> key.toString();
            default ->
                String.valueOf(RowData.createFieldGetter(type, 0)
                        .getFieldOrNull(new VectorRow(List.of(LeafVector.constant(type, key, 1))).at(0)));
        };
    }
}
