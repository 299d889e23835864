package io.flinklake.predicate;

import io.flinklake.value.SortableValue;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A set of sortable values, stored as the cut points at which membership flips.
 *
 * <pre>
 * x &lt; 3 OR x = 7      startsInside, cuts 3 7 8      =====)-----[)------
 * </pre>
 *
 * @param startsInside whether values below the first cut belong to the set
 * @param cuts ascending and distinct; a cut belongs to the interval that it starts
 */
public record ValueSet(boolean startsInside, List<SortableValue> cuts) implements Serializable {
    public static final ValueSet ALL = new ValueSet(true, List.of());
    public static final ValueSet NONE = new ValueSet(false, List.of());

    /** The values from {@code from} (inclusive) to {@code until} (exclusive); null means unbounded. */
    public record Range(
            @Nullable SortableValue from, @Nullable SortableValue until) {}

    public ValueSet {
        cuts = List.copyOf(cuts);
    }

    public static ValueSet atLeast(SortableValue key) {
        return new ValueSet(false, List.of(key));
    }

    public static ValueSet greaterThan(SortableValue key) {
        SortableValue next = key.successor();
        return next == null ? NONE : atLeast(next);
    }

    public static ValueSet of(SortableValue key) {
        return between(key, key);
    }

    /** The set of the given values, which may be unsorted and may repeat. */
    public static ValueSet of(List<SortableValue> keys) {
        List<SortableValue> cuts = new ArrayList<>();
        for (SortableValue key : keys.stream().sorted().distinct().toList()) {
            if (!cuts.isEmpty() && cuts.get(cuts.size() - 1).equals(key)) {
                cuts.remove(cuts.size() - 1);
            } else {
                cuts.add(key);
            }
            Stream.ofNullable(key.successor()).forEach(cuts::add);
        }
        return new ValueSet(false, cuts);
    }

    /** The values from {@code lower} to {@code upper}, both inclusive. */
    public static ValueSet between(SortableValue lower, SortableValue upper) {
        return atLeast(lower).intersect(greaterThan(upper).complement());
    }

    public static ValueSet startingWith(byte[] prefix) {
        int last = prefix.length - 1;
        while (last >= 0 && prefix[last] == (byte) 0xff) {
            last--;
        }
        if (last < 0) {
            return atLeast(SortableValue.of(prefix));
        }
        byte[] until = Arrays.copyOf(prefix, last + 1);
        until[last]++;
        return new ValueSet(false, List.of(SortableValue.of(prefix), SortableValue.of(until)));
    }

    /** The union of many sets. It merges them pairwise, so that thousands of values cost O(n log n). */
    public static ValueSet union(List<ValueSet> sets) {
        int half = sets.size() / 2;
        return switch (sets.size()) {
            case 0 -> NONE;
            case 1 -> sets.get(0);
            default -> union(sets.subList(0, half)).union(union(sets.subList(half, sets.size())));
        };
    }

    public ValueSet complement() {
        return new ValueSet(!startsInside, cuts);
    }

    public ValueSet intersect(ValueSet other) {
        return complement().union(other.complement()).complement();
    }

    public ValueSet union(ValueSet other) {
        List<SortableValue> merged = new ArrayList<>();
        boolean inThis = startsInside;
        boolean inOther = other.startsInside;
        int i = 0;
        int j = 0;
        while (i < cuts.size() || j < other.cuts.size()) {
            int order = i == cuts.size()
                    ? 1
                    : j == other.cuts.size() ? -1 : cuts.get(i).compareTo(other.cuts.get(j));
            SortableValue cut = order <= 0 ? cuts.get(i) : other.cuts.get(j);
            boolean before = inThis || inOther;
            if (order <= 0) {
                inThis = !inThis;
                i++;
            }
            if (order >= 0) {
                inOther = !inOther;
                j++;
            }
            if (before != (inThis || inOther)) {
                merged.add(cut);
            }
        }
        return new ValueSet(startsInside || other.startsInside, merged);
    }

    public boolean contains(SortableValue key) {
        return isInside(stretchOf(key));
    }

    /**
     * Whether the range from {@code lower} to {@code upper} lies inside this set, outside it, or perhaps partly inside.
     * Both ends are inclusive, and null means unbounded.
     */
    public MatchResult match(@Nullable SortableValue lower, @Nullable SortableValue upper) {
        int first = lower == null ? 0 : stretchOf(lower);
        int last = upper == null ? cuts.size() : stretchOf(upper);
        return first == last ? MatchResult.of(isInside(first)) : MatchResult.MIGHT_MATCH;
    }

    public List<Range> ranges() {
        List<Range> ranges = new ArrayList<>();
        for (int stretch = startsInside ? 0 : 1; stretch <= cuts.size(); stretch += 2) {
            ranges.add(new Range(
                    stretch == 0 ? null : cuts.get(stretch - 1), stretch == cuts.size() ? null : cuts.get(stretch)));
        }
        return ranges;
    }

    /** Every value in the set, or null if there are more than {@code limit}. */
    public @Nullable List<SortableValue> points(int limit) {
        List<SortableValue> points = new ArrayList<>();
        for (Range range : ranges()) {
            SortableValue key = range.from();
            SortableValue until = range.until();
            if (key == null || until == null) {
                return null;
            }
            // A range of byte strings is taken to be infinite unless it is a single value.
            if (key instanceof SortableValue.OfBytes && !until.equals(key.successor())) {
                return null;
            }
            for (; key != null && !key.equals(until); key = key.successor()) {
                if (points.size() == limit) {
                    return null;
                }
                points.add(key);
            }
        }
        return points;
    }

    private int stretchOf(SortableValue key) {
        int found = Collections.binarySearch(cuts, key);
        return found >= 0 ? found + 1 : -found - 1;
    }

    private boolean isInside(int stretch) {
        return startsInside == (stretch % 2 == 0);
    }

    /**
     * Serializes the cuts as arrays. A runtime filter can hold hundreds of thousands of join keys, and Java would
     * otherwise write an object for each.
     */
    private Object writeReplace() {
        return new Packed(this);
    }

    private static final class Packed implements Serializable {
        private static final long serialVersionUID = 1L;

        private final boolean startsInside;
        private final long[] longs;
        private final byte[][] bytes;

        Packed(ValueSet set) {
            startsInside = set.startsInside;
            longs = set.cuts.stream()
                    .filter(SortableValue.OfLong.class::isInstance)
                    .mapToLong(SortableValue::asLong)
                    .toArray();
            bytes = set.cuts.stream()
                    .filter(SortableValue.OfBytes.class::isInstance)
                    .map(SortableValue::asBytes)
                    .toArray(byte[][]::new);
        }

        private Object readResolve() {
            Stream<SortableValue> keys = Stream.concat(
                    Arrays.stream(longs).mapToObj(SortableValue::of),
                    Arrays.stream(bytes).map(SortableValue::of));
            return new ValueSet(startsInside, keys.toList());
        }
    }
}
