package io.flinklake.source.stream;

import io.flinklake.maintenance.expire.ConsumerTag;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.source.step.SplitCursor;
import io.flinklake.source.step.TimeSlice;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The enumerator's state. Its size does not depend on the size of the table.
 *
 * @param slice the step's part of the snapshot range; null if the stream has no waterline, or has not planned the step
 *     yet
 * @param scan identifies what the stream emitted; null in state that release 0.1.0 wrote, and before the start
 */
record StreamState(
        long step,
        SnapshotRange range,
        Assignment assignment,
        Watermarks watermarks,
        @Nullable TimeSlice slice,
        @Nullable ScanFingerprint scan) {

    /**
     * Which of the step's splits have been assigned and emitted.
     *
     * @param cursor the step's splits up to this position have been assigned
     * @param returned splits before the cursor that no reader holds, such as those of failed readers
     * @param emitted whether every reader has emitted all its rows of the step
     */
    record Assignment(SplitCursor cursor, List<StreamSplit.Work> returned, boolean emitted) {}

    /**
     * How far event time has advanced.
     *
     * @param watermark the greatest watermark that rows produced up to the end of step {@code watermarkStep}
     * @param seenWatermark the greatest watermark that any row has produced
     */
    record Watermarks(long watermarkStep, long watermark, long seenWatermark) {}

    static StreamState startingWith(SnapshotRange span) {
        boolean emitted = span.kind() == SnapshotRange.Kind.NOTHING;
        return new StreamState(
                0,
                span,
                new Assignment(SplitCursor.START, List.of(), emitted),
                new Watermarks(-1, Long.MIN_VALUE, Long.MIN_VALUE),
                null,
                null);
    }

    /**
     * Resets the watermarks if the scan's waterline differs from the state's. A watermark of another kind, or from
     * another column, may lie ahead of the waterline, and so cannot be carried over.
     */
    StreamState adaptedTo(StreamSpec spec) {
        return hasWaterlineOf(spec)
                ? this
                : new StreamState(
                        step, range, assignment, new Watermarks(-1, Long.MIN_VALUE, Long.MIN_VALUE), null, scan);
    }

    /** Whether this state and the scan have a waterline on the same column, or neither has one. */
    boolean hasWaterlineOf(StreamSpec spec) {
        StreamWaterline waterline = spec.eventTime().waterline();
        return slice == null
                ? waterline == null
                : waterline != null && waterline.waterline().fieldId() == slice.fieldId();
    }

    /** Whether no split has been handed out yet. */
    boolean isUnstarted() {
        return step == 0 && assignment.cursor().equals(SplitCursor.START);
    }

    /** Whether all rows up to a snapshot have been emitted, and none after it. */
    boolean isBetweenRanges() {
        return assignment.emitted() && (slice == null || slice.isLast());
    }

    boolean isInsideSlicedRange() {
        return slice != null && !slice.isWhole() && !isBetweenRanges();
    }

    /** The snapshots that a restore from this state would read. */
    ConsumerTag.Needs needs() {
        return isBetweenRanges()
                ? new ConsumerTag.Needs(range.to(), null)
                : new ConsumerTag.Needs(range.from(), range.to());
    }
}
