package io.flinklake.commit.tombstone;

import io.flinklake.metastore.TombstoneFile;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.util.TimeUtils;

/** How long a table keeps its tombstones. */
public final class TombstoneRetention {
    /** The table properties that hold the options {@code sequence.delete-retention} and {@code expire.key-retention}. */
    private static final String OF_DELETED = "lake.option.sequence.delete-retention";

    public static final String OF_EXPIRED = "lake.option.expire.key-retention";

    public static final Duration DEFAULT_OF_DELETED = Duration.ofDays(7);

    private TombstoneRetention() {}

    /** The time at which the oldest tombstone that still counts was made, in milliseconds since 1970. */
    static long keptSince(TombstoneFile.Kind kind, Map<String, String> properties) {
        String retention = properties.get(kind == TombstoneFile.Kind.DELETED ? OF_DELETED : OF_EXPIRED);
        if (retention == null && kind == TombstoneFile.Kind.EXPIRED) {
            return Long.MIN_VALUE;
        }
        return System.currentTimeMillis()
                - (retention == null ? DEFAULT_OF_DELETED : TimeUtils.parseDuration(retention)).toMillis();
    }
}
