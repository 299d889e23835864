package io.flinklake.commit;

import java.io.IOException;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** A change that {@link TableCommitter} makes to a table, in one commit and at most once. */
public interface TableUpdate {
    /**
     * Makes all checks against one state of the table, and then at most one commit on exactly that state, through a
     * {@link CommitAttempt}. It is called again with a newer state if that commit does not succeed.
     *
     * @param base null if the table does not exist yet
     */
    void applyTo(@Nullable TableMetadata base) throws IOException;

    /**
     * Whether the table holds this update already, from an attempt whose reply was lost or from an earlier run of the
     * job.
     */
    default boolean isAppliedIn(TableMetadata state) {
        return false;
    }

    /**
     * Whether it is safe to try again after an attempt whose outcome is unknown, given that {@link #isAppliedIn} has
     * not found the update in the state.
     *
     * @param sequenceNumber the table's last sequence number before that attempt
     */
    default boolean canRepeatAfter(long sequenceNumber, TableMetadata state) {
        return true;
    }

    /** What the user should do if the outcome stays unknown. */
    default String adviceOnUnknownOutcome() {
        return "The table is whole either way; run it again.";
    }
}
