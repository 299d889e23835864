package io.flinklake.source.stream;

import org.jspecify.annotations.Nullable;

/** Decides whether a scan can go on from a stored position without a wrong, repeated or missing row. */
final class RestoreCheck {
    private static final String WHEN_CAUGHT_UP = " Restore it with the earlier query, take a savepoint while no commit"
            + " is being read ('snapshotLag' is 0), and change the query then. Or start the job without its state, as an INSERT OVERWRITE that rebuilds its target.";

    private RestoreCheck() {}

    /** Returns why the restore is refused, with the remedy, or null if it is allowed. */
    static @Nullable String refusal(StreamState state, StreamSpec spec) {
        ScanFingerprint stored = state.scan();
        String refusal =
                stored == null ? spec.refusalOfOldState() : refusalOfChange(state, stored, ScanFingerprint.of(spec));
        if (refusal == null && state.isInsideSlicedRange() && !state.hasWaterlineOf(spec)) {
            return "its state was taken during a backfill in the order of a waterline that the DDL no longer declares."
                    + " Declare SOURCE_WATERMARK() as before, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target.";
        }
        return refusal;
    }

    private static @Nullable String refusalOfChange(StreamState state, ScanFingerprint stored, ScanFingerprint now) {
        if (state.isUnstarted()) {
            return null;
        }
        if (stored.appendOnly() != now.appendOnly()) {
            return "its state was taken with 'append-only' = '%s', and the operators that follow were planned for that. Read the table with that setting, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target."
                    .formatted(stored.appendOnly());
        }
        boolean otherFilter = !stored.filter().equals(now.filter());
        if (otherFilter && !now.appendOnly()) {
            return "its state was taken with another filter, so it would retract rows that it never emitted, or never"
                    + " retract rows that it did. Restore it with the earlier filter, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target.";
        }
        if (state.isBetweenRanges()) {
            return null;
        }
        // The splits in the state were pruned with the old filter.
        if (otherFilter) {
            return "its state was taken with another filter, in the middle of a commit or of the backfill."
                    + WHEN_CAUGHT_UP;
        }
        // A row's old and new image must have the same columns to be paired. An append-only stream pairs nothing, so
        // its columns may change.
        if (!now.appendOnly() && !stored.columns().equals(now.columns())) {
            return "its state was taken with other columns or another primary key, in the middle of a commit or of the"
                    + " backfill." + WHEN_CAUGHT_UP;
        }
        return null;
    }
}
