package io.flinklake.planner.waterline.analysis;

import io.flinklake.retention.TimeColumn;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.util.ImmutableBitSet;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one column of a plan node: after a watermark, every added or removed row has a value whose sum with
 * the lag is greater.
 *
 * @param exact whether the value tells a row's own time, and not only its bucket
 * @param keys sets of the node's columns that no other row shares, once a row with their values is frozen
 */
public record ColumnWaterline(
        TimeColumn.Form form, long lag, boolean exact, Set<ImmutableBitSet> keys, Set<WaterlineGuarantee> promises) {
    /** The column that a table's promise is about. */
    public static ColumnWaterline of(WaterlineGuarantee promise, Set<ImmutableBitSet> keys) {
        return new ColumnWaterline(TimeColumn.Form.TIMESTAMP, 0, true, keys, Set.of(promise));
    }

    public ColumnWaterline plus(long millis) {
        return new ColumnWaterline(form, lag - millis, exact, keys, promises);
    }

    /** Rounded to buckets of at most this length. */
    public ColumnWaterline floored(long millis) {
        return new ColumnWaterline(form, lag + millis - 1, exact && millis == 1, keys, promises);
    }

    ColumnWaterline as(TimeColumn.Form other) {
        return new ColumnWaterline(other, lag, exact, keys, promises);
    }

    /** For rows that also change when those of another column do, which freeze up to this much later. */
    public ColumnWaterline heldBack(long millis, ColumnWaterline other) {
        return new ColumnWaterline(form, lag + Math.max(0, millis), exact, keys, both(promises, other.promises));
    }

    /** That of a union; null if the two do not fit. */
    public @Nullable ColumnWaterline merge(ColumnWaterline other) {
        return form != other.form
                ? null
                : new ColumnWaterline(
                        form, Math.max(lag, other.lag), exact && other.exact, Set.of(), both(promises, other.promises));
    }

    /** After the columns have moved. The mapping is negative for one that is gone. */
    public ColumnWaterline renumbered(IntUnaryOperator mapping) {
        Set<ImmutableBitSet> moved = keys.stream()
                .map(key -> key.asList().stream().map(mapping::applyAsInt).toList())
                .filter(key -> key.stream().allMatch(field -> field >= 0))
                .map(ImmutableBitSet::of)
                .collect(Collectors.toSet());
        return new ColumnWaterline(form, lag, exact, moved, promises);
    }

    /** Whether it is the very time that one table's promise is about. */
    public boolean isPromised() {
        return exact && lag == 0 && form == TimeColumn.Form.TIMESTAMP && promises.size() == 1;
    }

    TimeColumn at(int field) {
        return new TimeColumn(field, form, lag);
    }

    private static Set<WaterlineGuarantee> both(Set<WaterlineGuarantee> first, Set<WaterlineGuarantee> second) {
        return Stream.concat(first.stream(), second.stream()).collect(Collectors.toSet());
    }
}
