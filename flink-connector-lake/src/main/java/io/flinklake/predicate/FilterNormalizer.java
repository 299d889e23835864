package io.flinklake.predicate;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Keeps filters in a normal form. */
final class FilterNormalizer {
    private FilterNormalizer() {}

    static Filter leaf(ColumnRef column, ValueSet values, boolean matchesNull) {
        if (values.equals(matchesNull ? ValueSet.ALL : ValueSet.NONE)) {
            return matchesNull ? Filter.all() : Filter.none();
        }
        return new Filter.In(column, values, matchesNull);
    }

    static Filter or(List<Filter> parts) {
        Map<ColumnRef, List<Filter.In>> byColumn = new LinkedHashMap<>();
        Set<Filter> others = new LinkedHashSet<>();
        for (Filter part : parts) {
            for (Filter arm : part instanceof Filter.Or ? part.parts() : List.of(part)) {
                if (arm instanceof Filter.In in) {
                    byColumn.computeIfAbsent(in.column(), column -> new ArrayList<>())
                            .add(in);
                } else {
                    others.add(arm);
                }
            }
        }
        List<Filter> arms = new ArrayList<>();
        byColumn.forEach((column, tests) -> arms.add(leaf(
                column,
                ValueSet.union(tests.stream().map(Filter.In::values).toList()),
                tests.stream().anyMatch(Filter.In::matchesNull))));
        arms.addAll(others);
        if (arms.contains(Filter.all())) {
            return Filter.all();
        }
        return arms.size() == 1 ? arms.get(0) : new Filter.Or(List.copyOf(arms));
    }
}
