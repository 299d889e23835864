package io.flinklake.benchmark.retention;

import java.time.Instant;
import java.util.function.Consumer;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;

/**
 * An endless changelog that never touches a row behind its waterline. Each step inserts a row, a little out of time
 * order, and every tenth also updates or deletes an earlier one. No two rows share a time, so no result has ties.
 */
final class History {
    static final String COLUMNS = "id BIGINT, side BIGINT, k BIGINT, v BIGINT, ts TIMESTAMP(3)";
    static final int KEYS = 1_000;
    static final int UNFROZEN_STEPS = 4_000;
    static final int STEPS_PER_WATERMARK = 2_000;

    /** Each step emits one change. Every 20 steps also add one delete and the two rows of one update. */
    static final double CHANGES_PER_STEP = 23 / 20.0;

    private static final long START = Instant.parse("2024-01-01T00:00:00Z").toEpochMilli();
    private static final int MILLIS_PER_STEP = 10;
    private static final int STEPS_PER_MINUTE = 60_000 / MILLIS_PER_STEP;
    private static final int SHUFFLED_STEPS = 1_000;
    private static final int AGE_AT_CHANGE = 2_000;

    private History() {}

    /** Rounds up, so that a history and its multiples end equally far into a bucket, and on a watermark. */
    static long wholeMinutes(long steps) {
        return (steps + STEPS_PER_MINUTE - 1) / STEPS_PER_MINUTE * STEPS_PER_MINUTE;
    }

    static void emit(long step, Consumer<RowData> changes) {
        changes.accept(row(RowKind.INSERT, step, 0));
        if (step % 10 == 0 && step >= AGE_AT_CHANGE) {
            long id = step - AGE_AT_CHANGE + Math.floorMod(Checksum.mix(-step), 10);
            if (step % 20 == 0) {
                changes.accept(row(RowKind.DELETE, id, 0));
            } else {
                changes.accept(row(RowKind.UPDATE_BEFORE, id, 0));
                changes.accept(row(RowKind.UPDATE_AFTER, id, 1));
            }
        }
    }

    static long waterlineAfter(long steps) {
        return START + (steps - UNFROZEN_STEPS) * MILLIS_PER_STEP;
    }

    /**
     * The number of steps that are complete at a watermark. An operator may have delayed the watermark by less than the
     * gap between two watermarks.
     */
    static long stepsBefore(long watermark) {
        long gap = (long) STEPS_PER_WATERMARK * MILLIS_PER_STEP;
        return -Math.floorDiv(waterlineAfter(0) - watermark, gap) * STEPS_PER_WATERMARK;
    }

    private static RowData row(RowKind kind, long id, int version) {
        long random = Checksum.mix(id);
        // The factor is coprime with the modulus, so this permutes the steps.
        long place = id - id % SHUFFLED_STEPS + id * 387 % SHUFFLED_STEPS;
        return GenericRowData.ofKind(
                kind,
                id,
                random & 1,
                (random >>> 1) % KEYS,
                (Checksum.mix(random + version) >>> 1) % 1_000_000,
                TimestampData.fromEpochMillis(START + place * MILLIS_PER_STEP));
    }
}
