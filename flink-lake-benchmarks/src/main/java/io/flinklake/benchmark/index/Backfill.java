package io.flinklake.benchmark.index;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Tables;
import io.flinklake.benchmark.batch.ScanSuite;
import java.util.Map;

/** A streaming query for {@code id}, {@code k} and {@code v}, which is followed to the end of the table's snapshot. */
record Backfill(String name, String table, String filter) {
    /** A job that reads no table, which shows the fixed cost of any job. */
    static final Backfill EMPTY_JOB = new Backfill(
            "empty-job",
            "(VALUES (CAST(1 AS BIGINT), CAST(2 AS BIGINT), CAST(3 AS DOUBLE))) AS single_row (id, k, v)",
            "TRUE");

    private static final String EVENTS = "events";

    /** Keeps a range in the middle of {@code k}. At either end, page statistics would do much of an index's work. */
    static Backfill keeping(String percent) {
        long width = Math.round(ScanSuite.PRIME * Double.parseDouble(percent) / 100);
        long from = (ScanSuite.PRIME - width) / 2;
        return new Backfill("backfill-" + percent + "%", EVENTS, "k >= %d AND k < %d".formatted(from, from + width));
    }

    String sql(Contender contender) {
        Map<String, String> options = table.equals(EVENTS) ? fromCurrentSnapshot(contender) : Map.of();
        return "SELECT id, k, v FROM %s %s WHERE %s"
                .formatted(table, options.isEmpty() ? "" : Tables.hint(options), filter);
    }

    /** The options that start a stream with the current snapshot. Only Iceberg's connector needs any. */
    private static Map<String, String> fromCurrentSnapshot(Contender contender) {
        return contender.isIceberg()
                ? Map.of("streaming", "true", "starting-strategy", "TABLE_SCAN_THEN_INCREMENTAL")
                : Map.of();
    }
}
