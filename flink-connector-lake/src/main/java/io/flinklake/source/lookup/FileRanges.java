package io.flinklake.source.lookup;

import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.value.SortableValue;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Finds the files whose bounds allow a key, without testing every file. A table may have thousands that no lookup ever
 * needs. The files are sorted by the lower bound of one key column.
 */
final class FileRanges {
    private record Range(String path, ZoneMap zone, SortableValue lower, SortableValue upper) {}

    private final ColumnRef column;
    private final List<Range> sorted = new ArrayList<>();

    /** For each file in {@link #sorted}, the greatest upper bound up to it. */
    private final List<SortableValue> reach = new ArrayList<>();

    private final Map<String, ZoneMap> unbounded = new HashMap<>();

    FileRanges(ColumnRef column, Collection<String> paths, Function<String, ZoneMap> zones) {
        this.column = column;
        for (String path : paths) {
            ZoneMap zone = zones.apply(path);
            Bounds bounds = zone.column(column).bounds();
            if (bounds.lower() == null || bounds.upper() == null || bounds.mayHoldNan()) {
                unbounded.put(path, zone);
            } else {
                sorted.add(new Range(path, zone, bounds.lower(), bounds.upper()));
            }
        }
        sorted.sort(Comparator.comparing(Range::lower));
        SortableValue greatest = null;
        for (Range range : sorted) {
            greatest = greatest == null || range.upper().compareTo(greatest) > 0 ? range.upper() : greatest;
            reach.add(greatest);
        }
    }

    /** Returns the files that might hold a row which passes a key's filter. */
    List<String> matches(Filter key) {
        List<String> paths = new ArrayList<>();
        BiConsumer<String, ZoneMap> test = (path, zone) -> {
            if (!zone.residual(key).equals(Filter.none())) {
                paths.add(path);
            }
        };
        unbounded.forEach(test);
        SortableValue value = value(key);
        for (int i = value == null ? 0 : firstReaching(value); i < sorted.size(); i++) {
            Range range = sorted.get(i);
            if (value != null && range.lower().compareTo(value) > 0) {
                break;
            }
            test.accept(range.path(), range.zone());
        }
        return paths;
    }

    /** The one value that a key's filter allows in the column; null if it allows more. */
    private @Nullable SortableValue value(Filter key) {
        for (Filter part : key instanceof Filter.And ? key.parts() : List.of(key)) {
            if (part instanceof Filter.In in && in.column().equals(column) && !in.matchesNull()) {
                List<SortableValue> points = in.values().points(1);
                return points == null || points.isEmpty() ? null : points.get(0);
            }
        }
        return null;
    }

    private int firstReaching(SortableValue value) {
        // The comparator never reports a match, so the result gives the first position that is not below the value.
        return -Collections.binarySearch(reach, value, (one, other) -> one.compareTo(other) < 0 ? -1 : 1) - 1;
    }
}
