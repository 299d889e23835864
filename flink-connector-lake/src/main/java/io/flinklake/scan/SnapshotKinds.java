package io.flinklake.scan;

import java.util.List;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.util.PropertyUtil;

/**
 * What a snapshot's metadata proves about its rows. Its operation alone does not: Paimon, for one, publishes upserts as
 * "replace".
 */
public final class SnapshotKinds {
    /** The snapshot summary key that marks each of our compactions. */
    public static final String REWRITE_ID = "lake.rewrite-id";

    private static final List<String> REMOVALS = List.of(
            SnapshotSummary.DELETED_FILES_PROP,
            SnapshotSummary.ADDED_DELETE_FILES_PROP,
            SnapshotSummary.REMOVED_DELETE_FILES_PROP);

    private SnapshotKinds() {}

    /** Whether a snapshot is one of our compactions, which are certain to change no row. */
    public static boolean isOwnCompaction(Snapshot commit) {
        return claimsCompaction(commit) && commit.summary().containsKey(REWRITE_ID);
    }

    public static boolean claimsCompaction(Snapshot commit) {
        return DataOperations.REPLACE.equals(commit.operation());
    }

    /** Whether a snapshot is an append, and its summary confirms that it removed no file and changed no deletes. */
    public static boolean isAppend(Snapshot commit) {
        return DataOperations.APPEND.equals(commit.operation())
                && REMOVALS.stream().allMatch(count -> PropertyUtil.propertyAsLong(commit.summary(), count, 0) == 0);
    }
}
