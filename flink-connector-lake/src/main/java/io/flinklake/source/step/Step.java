package io.flinklake.source.step;

import io.flinklake.scan.changelog.SnapshotRange;
import org.jspecify.annotations.Nullable;

/**
 * The unit of work that all readers must finish before any of them moves on: a snapshot range, or a time slice of one.
 *
 * @param slice null if the stream has no waterline, or has not planned the step yet
 */
public record Step(
        long number, SnapshotRange range, @Nullable TimeSlice slice) {
    public boolean endsRange() {
        return slice == null || slice.isLast();
    }

    public boolean isInFirstRange() {
        return number == (slice == null ? 0 : slice.number());
    }

    public boolean isBackfill() {
        return isInFirstRange() && range.kind() == SnapshotRange.Kind.SNAPSHOT;
    }
}
