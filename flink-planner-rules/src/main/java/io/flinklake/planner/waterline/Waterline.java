package io.flinklake.planner.waterline;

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
record Waterline(TimeColumn.Form form, long lag, boolean exact, Set<ImmutableBitSet> keys, Set<Promise> promises) {
    /** The column that a table's promise is about. */
    static Waterline of(Promise promise, Set<ImmutableBitSet> keys) {
        return new Waterline(TimeColumn.Form.TIMESTAMP, 0, true, keys, Set.of(promise));
    }

    Waterline plus(long millis) {
        return new Waterline(form, lag - millis, exact, keys, promises);
    }

    /** Rounded to buckets of at most this length. */
    Waterline floored(long millis) {
        return new Waterline(form, lag + millis - 1, exact && millis == 1, keys, promises);
    }

    Waterline as(TimeColumn.Form other) {
        return new Waterline(other, lag, exact, keys, promises);
    }

    /** For rows that also change when those of another column do, which freeze up to this much later. */
    Waterline heldBack(long millis, Waterline other) {
        return new Waterline(form, lag + Math.max(0, millis), exact, keys, both(promises, other.promises));
    }

    /** That of a union; null if the two do not fit. */
    @Nullable
    Waterline merge(Waterline other) {
        return form != other.form
                ? null
                : new Waterline(
                        form, Math.max(lag, other.lag), exact && other.exact, Set.of(), both(promises, other.promises));
    }

    /** After the columns have moved. The mapping is negative for one that is gone. */
    Waterline renumbered(IntUnaryOperator mapping) {
        Set<ImmutableBitSet> moved = keys.stream()
                .map(key -> key.asList().stream().map(mapping::applyAsInt).toList())
                .filter(key -> key.stream().allMatch(field -> field >= 0))
                .map(ImmutableBitSet::of)
                .collect(Collectors.toSet());
        return new Waterline(form, lag, exact, moved, promises);
    }

    /** Whether it is the very time that one table's promise is about. */
    boolean isPromised() {
        return exact && lag == 0 && form == TimeColumn.Form.TIMESTAMP && promises.size() == 1;
    }

    TimeColumn at(int field) {
        return new TimeColumn(field, form, lag);
    }

    private static Set<Promise> both(Set<Promise> first, Set<Promise> second) {
        return Stream.concat(first.stream(), second.stream()).collect(Collectors.toSet());
    }
}
