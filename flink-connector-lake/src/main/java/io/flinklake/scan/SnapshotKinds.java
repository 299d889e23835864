package io.flinklake.scan;

import java.util.List;
import java.util.Map;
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

    /** The snapshot summary key that each of our statements and streaming commits sets. */
    public static final String ROWS_INSERTED = "lake.rows-inserted";

    /** The snapshot summary key that marks a commit which only removes expired rows. */
    public static final String EXPIRY = "lake.expiry";

    /** The snapshot summary key that marks a commit which only removes erased rows. */
    public static final String ERASURE = "lake.erasure";

    /** The snapshot summary key that marks an insert through a merge engine. Such an insert has read the table. */
    public static final String MERGE = "lake.merge";

    private static final String BLIND_WRITE = "lake.blind-write";
    private static final String UPSERT = "upsert";

    private static final List<String> REMOVALS = List.of(
            SnapshotSummary.DELETED_FILES_PROP,
            SnapshotSummary.ADDED_DELETE_FILES_PROP,
            SnapshotSummary.REMOVED_DELETE_FILES_PROP);

    private SnapshotKinds() {}

    /** Whether a snapshot is one of our compactions, which are certain to change no row. */
    public static boolean isOwnCompaction(Snapshot commit) {
        return claimsCompaction(commit) && commit.summary().containsKey(REWRITE_ID);
    }

    /** Whether flink-lake made a snapshot, and so has kept the primary key unique. */
    public static boolean isOwn(Snapshot commit) {
        return has(commit, ROWS_INSERTED) || isOwnCompaction(commit);
    }

    public static boolean isExpiry(Snapshot commit) {
        return has(commit, EXPIRY);
    }

    public static boolean isErasure(Snapshot commit) {
        return has(commit, ERASURE);
    }

    public static boolean claimsCompaction(Snapshot commit) {
        return DataOperations.REPLACE.equals(commit.operation());
    }

    /** Whether a snapshot is an append, and its summary confirms that it removed no file and changed no deletes. */
    public static boolean isAppend(Snapshot commit) {
        return DataOperations.APPEND.equals(commit.operation())
                && REMOVALS.stream().allMatch(count -> PropertyUtil.propertyAsLong(commit.summary(), count, 0) == 0);
    }

    /** The summary entry of a blind write: one that appends, or upserts and deletes by key, without reading the table. */
    public static Map<String, String> blindWrite(List<Integer> keyIds) {
        return Map.of(BLIND_WRITE, keyIds.isEmpty() ? DataOperations.APPEND : UPSERT);
    }

    /** Whether a snapshot is one of our {@link #blindWrite blind writes}, or another writer's append. */
    public static boolean isBlindWrite(Snapshot commit) {
        return has(commit, BLIND_WRITE) || (isAppend(commit) && !has(commit, ROWS_INSERTED));
    }

    /** Whether a snapshot is a blind write by primary key. Its sidecars hold the keys that it deleted. */
    public static boolean isBlindUpsert(Snapshot commit) {
        return has(commit, BLIND_WRITE) && UPSERT.equals(commit.summary().get(BLIND_WRITE));
    }

    /** Whether every file that a snapshot adds was written for it, so that no earlier snapshot can have that file. */
    public static boolean addsOnlyNewFiles(Snapshot commit) {
        return has(commit, BLIND_WRITE) || has(commit, MERGE) || isOwnCompaction(commit) || isExpiry(commit);
    }

    private static boolean has(Snapshot commit, String key) {
        return commit.summary() != null && commit.summary().containsKey(key);
    }
}
