package io.flinklake.scan.changelog;

import io.flinklake.scan.SnapshotKinds;
import io.flinklake.schema.Waterline;
import java.io.Serializable;
import java.util.Objects;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * The commits whose removed rows a stream does not retract.
 *
 * @param expiries null to ignore those of a table that has a waterline
 */
public record IgnoredRemovals(@Nullable Boolean expiries, boolean erasures) implements Serializable {
    public static final IgnoredRemovals DEFAULT = new IgnoredRemovals(null, false);

    boolean include(Snapshot commit) {
        return SnapshotKinds.isExpiry(commit)
                ? Objects.requireNonNullElse(expiries, Waterline.storedIn(commit.summary()) != null)
                : erasures && SnapshotKinds.isErasure(commit);
    }
}
