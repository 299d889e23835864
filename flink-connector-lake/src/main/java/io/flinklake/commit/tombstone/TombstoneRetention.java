package io.flinklake.commit.tombstone;

import io.flinklake.metastore.TombstoneFile;
import io.flinklake.write.merge.MergeOptions;
import java.util.Map;
import org.apache.flink.util.TimeUtils;

/** How long a table keeps its tombstones. */
public final class TombstoneRetention {
    /** The table property that holds the option {@code expire.key-retention}. */
    public static final String OF_EXPIRED = "lake.option.expire.key-retention";

    private TombstoneRetention() {}

    /** The time at which the oldest tombstone that still counts was made, in milliseconds since 1970. */
    static long keptSince(TombstoneFile.Kind kind, Map<String, String> properties) {
        if (kind == TombstoneFile.Kind.DELETED) {
            return System.currentTimeMillis()
                    - new MergeOptions(properties).deleteRetention().toMillis();
        }
        String retention = properties.get(OF_EXPIRED);
        return retention == null
                ? Long.MIN_VALUE
                : System.currentTimeMillis()
                        - TimeUtils.parseDuration(retention).toMillis();
    }
}
