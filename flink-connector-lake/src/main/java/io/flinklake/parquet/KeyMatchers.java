package io.flinklake.parquet;

import io.flinklake.predicate.Filter;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/** Keeps the matchers of the last filter, since one for a long list of values costs more than scanning a small file. */
public final class KeyMatchers {
    private final IdentityHashMap<Filter.In, KeyMatcher> matchers = new IdentityHashMap<>();

    void keepOnlyThoseOf(Filter filter) {
        Set<Filter.In> leaves = Collections.newSetFromMap(new IdentityHashMap<>());
        filter.leaves().forEach(leaves::add);
        if (!leaves.isEmpty()) {
            matchers.keySet().retainAll(leaves);
        }
    }

    KeyMatcher of(Filter.In test) {
        return matchers.computeIfAbsent(test, KeyMatcher::new);
    }
}
