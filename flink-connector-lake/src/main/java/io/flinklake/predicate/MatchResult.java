package io.flinklake.predicate;

/** What is known of a group of rows without reading them. {@link #MIGHT_MATCH} is always a true answer. */
public enum MatchResult {
    CANNOT_MATCH,
    MIGHT_MATCH,
    MUST_MATCH;

    public static MatchResult of(boolean matches) {
        return matches ? MUST_MATCH : CANNOT_MATCH;
    }

    /** The verdict on this group of rows together with another. */
    public MatchResult together(MatchResult other) {
        return this == other ? this : MIGHT_MATCH;
    }
}
