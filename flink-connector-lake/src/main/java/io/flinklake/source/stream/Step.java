package io.flinklake.source.stream;

import io.flinklake.scan.changelog.SnapshotRange;
import org.jspecify.annotations.Nullable;

/**
 * The unit of work that all readers must finish before any of them moves on: a snapshot range, or a time slice of one.
 *
 * @param slice null if the stream has no waterline, or has not planned the step yet
 */
record Step(long number, SnapshotRange span, @Nullable TimeSlice slice) {
    boolean endsSpan() {
        return slice == null || slice.isLast();
    }

    boolean isInFirstSpan() {
        return number == (slice == null ? 0 : slice.number());
    }

    boolean isBackfill() {
        return isInFirstSpan() && span.kind() == SnapshotRange.Kind.SNAPSHOT;
    }
}
