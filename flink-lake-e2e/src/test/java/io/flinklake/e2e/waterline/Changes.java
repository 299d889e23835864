package io.flinklake.e2e.waterline;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.types.RowKind;

/** A seeded history of a table {@link #COLUMNS} that keeps to a lateness of 20 seconds, and the rows that it leaves. */
final class Changes {
    static final String COLUMNS = "id BIGINT, k INT, v BIGINT, s STRING, ts TIMESTAMP(3)";
    static final String WATERMARK = "WATERMARK FOR ts AS ts - INTERVAL '20' SECOND";

    private static final long LATENESS = 20_000;
    private static final long START = Instant.parse("2023-12-31T21:00:00Z").toEpochMilli();

    /** What a history may hold. */
    enum Kind {
        INSERTS,
        KEYED,
        WITH_DUPLICATES
    }

    final Kind kind;
    final List<GenericRowData> log = new ArrayList<>();
    final List<GenericRowData> rows = new ArrayList<>();

    private final Random random;
    private long newest = START;
    private long ids;

    Changes(long seed, Kind kind, int count) {
        this.kind = kind;
        this.random = new Random(seed);
        for (int step = 0; step < count; step++) {
            // For a while time stands still, so that lists grow past a page and shrink again.
            boolean burst = step > count / 2 && step < count * 3 / 4;
            List<GenericRowData> unfrozen =
                    rows.stream().filter(row -> time(row) >= newest - LATENESS).toList();
            int choice = kind == Kind.INSERTS || unfrozen.isEmpty() ? 9 : random.nextInt(burst ? 24 : 10);
            GenericRowData picked = unfrozen.isEmpty() ? null : unfrozen.get(random.nextInt(unfrozen.size()));
            if (choice < 2) {
                record(RowKind.DELETE, picked);
            } else if (choice < 4) {
                record(RowKind.UPDATE_BEFORE, picked);
                record(
                        RowKind.UPDATE_AFTER,
                        row(picked.getLong(0), random.nextBoolean() ? time(picked) : time(true), step, burst));
            } else if (choice == 4 && kind == Kind.WITH_DUPLICATES) {
                record(RowKind.INSERT, picked);
            } else {
                record(RowKind.INSERT, row(ids++, time(burst), step, burst));
            }
            if (kind != Kind.INSERTS && !burst && random.nextInt(60) == 0) {
                // What is behind the waterline must come back.
                List.copyOf(rows).stream()
                        .filter(row -> time(row) >= newest - LATENESS)
                        .forEach(row -> record(RowKind.DELETE, row));
            }
        }
    }

    /** Mostly whole seconds, for ties. Some lie exactly on the waterline. */
    private long time(boolean still) {
        return switch (random.nextInt(still ? 4 : 10)) {
            case 0 -> newest - LATENESS;
            case 1, 2 -> newest - 1000L * random.nextInt(20);
            case 3 -> newest - random.nextInt(3);
            default -> newest + (random.nextInt(80) == 0 ? 3_600_000 : 1000L * random.nextInt(5));
        };
    }

    /** Key 4 falls silent after the first rows, and returns only now and then. */
    private GenericRowData row(long id, long time, int step, boolean burst) {
        int key = burst && random.nextInt(4) > 0 ? 0 : random.nextInt(step % 300 < 30 ? 5 : 4);
        return GenericRowData.of(
                id,
                key == 3 ? null : key,
                random.nextInt(8) == 0 ? null : (long) random.nextInt(40) - 10,
                random.nextInt(8) == 0
                        ? null
                        : StringData.fromString("é".repeat(random.nextInt(6)) + random.nextInt(5)),
                TimestampData.fromEpochMillis(time));
    }

    private void record(RowKind change, GenericRowData row) {
        log.add(GenericRowData.ofKind(
                change,
                IntStream.range(0, row.getArity()).mapToObj(row::getField).toArray()));
        if (change == RowKind.INSERT || change == RowKind.UPDATE_AFTER) {
            rows.add(row);
            newest = Math.max(newest, time(row));
        } else {
            rows.remove(row);
        }
    }

    private static long time(RowData row) {
        return row.getTimestamp(4, 3).getMillisecond();
    }
}
