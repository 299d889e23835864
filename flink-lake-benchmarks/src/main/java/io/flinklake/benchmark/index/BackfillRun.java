package io.flinklake.benchmark.index;

import io.flinklake.benchmark.BytesRead;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.stream.StreamEngine;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.core.execution.JobClient;

/** What one backfill took, from the SQL text to its last row. */
record BackfillRun(double seconds, double bytes) {
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    static BackfillRun measure(Backfill backfill, Contender contender, StreamEngine engine, Tally.Total expected)
            throws Exception {
        Tally tally = Tally.expecting(expected.rows());
        double bytesBefore = BytesRead.soFar();
        long start = System.nanoTime();
        JobClient job = engine.follow(backfill.sql(contender), tally);
        double bytes;
        try {
            // Throws the job's own failure, if it has one.
            CompletableFuture.anyOf(tally.reached(), job.getJobExecutionResult())
                    .completeOnTimeout(false, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                    .get();
            bytes = BytesRead.soFar() - bytesBefore;
        } finally {
            Jobs.stop(job);
        }
        if (!tally.total().equals(expected)) {
            throw new IllegalStateException("Wrong answer to %s from %s within %d s: %s, but the reference has %s"
                    .formatted(backfill.name(), contender.id(), PATIENCE.toSeconds(), tally.total(), expected));
        }
        return new BackfillRun((tally.reached().get() - start) / 1e9, bytes);
    }
}
