package io.flinklake.parquet.prune;

import io.flinklake.predicate.Filter;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;

/**
 * Caches the matchers of the most recent filter. Building one for a long IN list costs more than scanning a small file.
 */
public final class ValueMatcherCache {
    private final IdentityHashMap<Filter.In, ValueMatcher> matchers = new IdentityHashMap<>();

    public void keepOnlyThoseOf(Filter filter) {
        Set<Filter.In> leaves = Collections.newSetFromMap(new IdentityHashMap<>());
        filter.leaves().forEach(leaves::add);
        if (!leaves.isEmpty()) {
            matchers.keySet().retainAll(leaves);
        }
    }

    public ValueMatcher of(Filter.In test) {
        return matchers.computeIfAbsent(test, ValueMatcher::new);
    }
}
