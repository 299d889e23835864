package io.flinklake.scan.changelog;

import static java.util.Objects.requireNonNull;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.StreamBrokenException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.Table;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** An immutable view of a table's current snapshot and its ancestors, as far back as they have not expired. */
public final class SnapshotHistory {
    /** Appends are combined into one range up to about this many files, so that a lagging stream uses all readers. */
    private static final int FILES_PER_SPAN = 1000;

    /** Oldest first. */
    private final List<Snapshot> line = new ArrayList<>();

    private final Map<Long, Integer> indexOfChild = new HashMap<>();
    private final Map<Long, Snapshot> kept = new HashMap<>();
    private final TableLocation location;

    SnapshotHistory(TableLocation location, Table table) {
        this.location = location;
        table.snapshots().forEach(snapshot -> kept.put(snapshot.snapshotId(), snapshot));
        for (Snapshot each = table.currentSnapshot(); each != null; each = kept.get(each.parentId())) {
            line.add(each);
        }
        Collections.reverse(line);
        for (int i = 0; i < line.size(); i++) {
            indexOfChild.put(line.get(i).parentId(), i);
        }
        indexOfChild.put(line.isEmpty() ? null : line.get(line.size() - 1).snapshotId(), line.size());
    }

    /** The commits after a position, oldest first; all unexpired commits if the position lies further back. */
    public List<Snapshot> after(@Nullable Long position) {
        return line.subList(indexOfChild.getOrDefault(position, 0), line.size());
    }

    public boolean endsAt(@Nullable Long position) {
        return indexOfChild.getOrDefault(position, -1) == line.size();
    }

    /**
     * The snapshot range that follows a position, or null if there is no later commit.
     *
     * @param tagged whether tags keep both ends of a range from expiring. Expired commits between the ends are then
     *     read as one difference. Appends are not combined, since a restore would need each of their snapshots
     */
    @Nullable
    SnapshotRange next(@Nullable Long position, boolean tagged, IgnoredRemovals ignored) {
        if (position == null) {
            // No row has been emitted yet, so the oldest unexpired snapshot serves as well as the table's first.
            return line.isEmpty() ? null : SnapshotRange.allOf(line.get(0).snapshotId());
        }
        if (!indexOfChild.containsKey(position)) {
            return acrossGap(position, tagged);
        }
        List<Snapshot> later = after(position);
        if (later.isEmpty()) {
            return null;
        }
        int taken = 0;
        for (long files = 0;
                taken < later.size()
                        && files < (tagged ? 1 : FILES_PER_SPAN)
                        && (onlyAdds(later.get(taken)) || ignored.include(later.get(taken)));
                taken++) {
            Map<String, String> summary = requireNonNull(later.get(taken).summary());
            files += Math.max(1, PropertyUtil.propertyAsLong(summary, SnapshotSummary.ADDED_FILES_PROP, 1));
        }
        return taken == 0
                ? new SnapshotRange(
                        SnapshotRange.Kind.DIFFERENCE, position, later.get(0).snapshotId())
                : new SnapshotRange(
                        SnapshotRange.Kind.APPENDS,
                        position,
                        later.get(taken - 1).snapshotId());
    }

    /** The commit that follows a position, or null if there is none yet. Fails if it has expired, or the position was rolled back. */
    public @Nullable Snapshot commitAfter(@Nullable Long position) {
        if (position != null && !indexOfChild.containsKey(position)) {
            throw gapAfter(position);
        }
        return after(position).stream().findFirst().orElse(null);
    }

    public Snapshot snapshot(@Nullable Long id) {
        Snapshot snapshot = kept.get(id);
        if (snapshot == null) {
            throw StreamBrokenException.expired(location, "snapshot " + id + ", which the stream still needs,");
        }
        return snapshot;
    }

    List<Snapshot> appendsIn(SnapshotRange span) {
        List<Snapshot> appends = new ArrayList<>();
        for (Long id = span.to();
                !Objects.equals(id, span.from());
                id = snapshot(id).parentId()) {
            if (DataOperations.APPEND.equals(snapshot(id).operation())) {
                appends.add(snapshot(id));
            }
        }
        return appends;
    }

    private SnapshotRange acrossGap(long position, boolean bridgesGaps) {
        if (!bridgesGaps || !kept.containsKey(position) || !liesBefore(position)) {
            throw gapAfter(position);
        }
        return new SnapshotRange(
                SnapshotRange.Kind.DIFFERENCE, position, line.get(0).snapshotId());
    }

    private StreamBrokenException gapAfter(long position) {
        return liesBefore(position)
                ? StreamBrokenException.expired(location, "the snapshot after " + position)
                : StreamBrokenException.rolledBack(location, position);
    }

    /** Whether a snapshot that is not in the line comes before its unexpired part. */
    private boolean liesBefore(long position) {
        Snapshot last = kept.get(position);
        boolean isCutShort = !line.isEmpty() && line.get(0).parentId() != null;
        return isCutShort && (last == null || precedes(last, line.get(0)));
    }

    /** Orders snapshots by sequence number, or by timestamp in format version 1, which has no sequence numbers. */
    private static boolean precedes(Snapshot first, Snapshot second) {
        return second.sequenceNumber() > 0
                ? first.sequenceNumber() < second.sequenceNumber()
                : first.timestampMillis() < second.timestampMillis();
    }

    private static boolean onlyAdds(Snapshot commit) {
        return SnapshotKinds.isAppend(commit) || SnapshotKinds.isOwnCompaction(commit);
    }
}
