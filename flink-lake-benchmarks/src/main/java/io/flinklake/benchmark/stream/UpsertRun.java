package io.flinklake.benchmark.stream;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.FlinkEngine;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Workspace;
import io.flinklake.benchmark.batch.ScanSuite;
import io.flinklake.benchmark.stream.StreamEngine.Written;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.FileUtils;

/** One contender's run: a job that loads a new table, a job that updates it, and a batch scan. */
record UpsertRun(Written load, Written updates, Scan scan) {
    /** A scan that was stopped has the limit as its time, and no answer to check. */
    record Scan(double seconds, boolean stopped) {}

    static UpsertRun measure(MiniCluster cluster, Contender contender, Upserts input, Answer expected, Options options)
            throws Exception {
        Path folder = options.work().resolve("stream").resolve(contender.id());
        FileUtils.deleteDirectory(folder.toFile());
        Files.createDirectories(folder);
        Written load = new StreamEngine(cluster, contender, folder, options).upsert(input.load());
        Written updates = new StreamEngine(cluster, contender, folder, options).upsert(input.changes());
        Workspace.dropHadoopChecksums(folder);
        return new UpsertRun(load, updates, scan(contender, folder, expected, options));
    }

    private static Scan scan(Contender contender, Path folder, Answer expected, Options options) throws Exception {
        FlinkEngine engine = new FlinkEngine(contender, folder, StreamSuite.DATASETS, options);
        Duration limit = options.streaming().scanLimit();
        Jobs.settle();
        long start = System.nanoTime();
        Optional<Answer> answer = engine.query(ScanSuite.FULL_AGGREGATE, limit);
        double seconds = (System.nanoTime() - start) / 1e9;
        if (answer.isEmpty()) {
            return new Scan(limit.toMillis() / 1e3, true);
        }
        if (!answer.get().agreesWith(expected)) {
            throw new IllegalStateException("Wrong answer after the upserts from %s: %s, but the reference has %s"
                    .formatted(contender.id(), answer.get(), expected));
        }
        return new Scan(seconds, false);
    }
}
