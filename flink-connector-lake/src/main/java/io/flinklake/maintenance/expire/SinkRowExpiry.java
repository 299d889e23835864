package io.flinklake.maintenance.expire;

import java.io.Serializable;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.apache.flink.util.TimeUtils;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/**
 * The expiry of rows that a streaming sink runs.
 *
 * @param followsTable whether the age is the stored table's, so that ALTER TABLE changes it for the running job too
 */
public record SinkRowExpiry(RowExpiry planned, boolean followsTable) implements Serializable {
    private static final Duration LONGEST_PAUSE = Duration.ofHours(1);
    private static final int RUNS_PER_AGE = 20;

    /** The expiry to run on a table; null if it has been turned off. */
    public @Nullable RowExpiry in(Table table) {
        if (!followsTable) {
            return planned;
        }
        String age = table.properties().get(RowExpiry.AGE);
        return age == null
                ? null
                : new RowExpiry(
                        table.properties().getOrDefault(RowExpiry.COLUMN, planned.column()),
                        TimeUtils.parseDuration(age),
                        planned.zone());
    }

    /** The time between two runs. Each run deletes a few more rows of the same files, so more runs would mostly add commits. */
    public static Duration pause(RowExpiry expiry) {
        return Collections.min(List.of(LONGEST_PAUSE, expiry.age().dividedBy(RUNS_PER_AGE)));
    }
}
