package io.flinklake.benchmark.index;

import io.flinklake.benchmark.DuckDbEngine;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Counts and checksums rows of {@code id}, {@code k} and {@code v} inside a job, so that no client has to poll. */
final class Tally implements MapFunction<Row, Row> {
    private static final long serialVersionUID = 1L;

    /** Static, because the job runs a copy of this function. */
    private static volatile Progress progress = new Progress(0);

    /** The checksum mixes a row's columns, so that values in the wrong rows change it. */
    record Total(long rows, long checksum) {
        static Total of(String sql, DuckDbEngine duckDb) {
            Row total = duckDb.query("""
                            SELECT count(*), coalesce(sum(xor(id + round(v * 100)::BIGINT, k)), 0)::BIGINT FROM (%s)
                            """.formatted(sql)).rows().get(0);
            return new Total(total.<Long>getFieldAs(0), total.<Long>getFieldAs(1));
        }
    }

    private record Progress(long expected, AtomicLong rows, AtomicLong checksum, CompletableFuture<Long> reached) {
        Progress(long expected) {
            this(expected, new AtomicLong(), new AtomicLong(), new CompletableFuture<>());
        }
    }

    private Tally() {}

    /** Forgets the earlier job's rows. */
    static Tally expecting(long rows) {
        progress = new Progress(rows);
        return new Tally();
    }

    @Override
    public Row map(Row row) {
        if (row.getKind() != RowKind.INSERT) {
            throw new IllegalStateException("Invalid row " + row + ": a backfill only inserts");
        }
        long cents = Math.round(row.<Double>getFieldAs(2) * 100);
        Progress current = progress;
        current.checksum().addAndGet((row.<Long>getFieldAs(0) + cents) ^ row.<Long>getFieldAs(1));
        if (current.rows().incrementAndGet() == current.expected()) {
            current.reached().complete(System.nanoTime());
        }
        return row;
    }

    /** Completes with the {@link System#nanoTime} at which the last expected row arrived. */
    CompletableFuture<Long> reached() {
        return progress.reached();
    }

    Total total() {
        return new Total(progress.rows().get(), progress.checksum().get());
    }
}
