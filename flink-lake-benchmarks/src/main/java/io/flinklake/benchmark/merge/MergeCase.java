package io.flinklake.benchmark.merge;

import io.flinklake.benchmark.Contender;
import java.util.List;
import java.util.Map;
import java.util.function.BinaryOperator;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/**
 * One merge engine. Its options are the same for flink-lake and Paimon.
 *
 * @param model merges a stored row with a change. Its rows hold numbers only
 */
record MergeCase(String name, Map<String, String> options, BinaryOperator<Row> model) {
    static final List<MergeCase> ALL = List.of(
            new MergeCase(
                    "sequence-field",
                    Map.of("sequence.field", "version"),
                    (stored, change) -> isNewer(change, stored) ? change : stored),
            new MergeCase("first-row", Map.of("merge-engine", "first-row"), (stored, change) -> stored),
            new MergeCase(
                    "partial-update",
                    Map.of("merge-engine", "partial-update", "fields.version.sequence-group", "a"),
                    MergeCase::updatePartly),
            new MergeCase(
                    "aggregation",
                    Map.of(
                            "merge-engine",
                            "aggregation",
                            "fields.version.aggregate-function",
                            "max",
                            "fields.a.aggregate-function",
                            "sum"),
                    MergeCase::aggregate));

    /** Paimon's {@code first-row} takes no deletion vectors. */
    boolean suits(Contender contender) {
        return contender != Contender.PAIMON_KEYED_VECTORS || !name.equals("first-row");
    }

    private static Row updatePartly(Row stored, Row change) {
        Row group = isNewer(change, stored) ? change : stored;
        return withLastValues(group.getField(MergeRows.VERSION), group.getField(MergeRows.A), stored, change);
    }

    private static Row aggregate(Row stored, Row change) {
        return withLastValues(
                Math.max(number(stored, MergeRows.VERSION), number(change, MergeRows.VERSION)),
                number(stored, MergeRows.A) + number(change, MergeRows.A),
                stored,
                change);
    }

    private static Row withLastValues(@Nullable Object version, @Nullable Object a, Row stored, Row change) {
        Row last = change.getField(MergeRows.B) != null ? change : stored;
        return Row.of(null, version, a, last.getField(MergeRows.B), last.getField(MergeRows.S));
    }

    private static boolean isNewer(Row change, Row stored) {
        return number(change, MergeRows.VERSION) >= number(stored, MergeRows.VERSION);
    }

    private static long number(Row row, int column) {
        return row.<Long>getFieldAs(column);
    }
}
