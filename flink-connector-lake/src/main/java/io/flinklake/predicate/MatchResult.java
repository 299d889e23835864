package io.flinklake.predicate;

/** Whether a group of rows matches a filter, judged without reading them. {@link #MIGHT_MATCH} is always safe. */
public enum MatchResult {
    CANNOT_MATCH,
    MIGHT_MATCH,
    MUST_MATCH;

    public static MatchResult of(boolean matches) {
        return matches ? MUST_MATCH : CANNOT_MATCH;
    }

    /** The result for the union of this group of rows and another. */
    public MatchResult together(MatchResult other) {
        return this == other ? this : MIGHT_MATCH;
    }
}
