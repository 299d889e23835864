package io.flinklake.source.stream;

import io.flinklake.store.scan.Span;
import org.jspecify.annotations.Nullable;

/**
 * What all readers emit before any goes on: a span, or a slice of one.
 *
 * @param slice null if the stream has no waterline, or has not planned the step yet
 */
record Step(long number, Span span, @Nullable TimeSlice slice) {
    boolean endsSpan() {
        return slice == null || slice.isLast();
    }

    boolean isInFirstSpan() {
        return number == (slice == null ? 0 : slice.number());
    }

    boolean isBackfill() {
        return isInFirstSpan() && span.kind() == Span.Kind.SNAPSHOT;
    }
}
