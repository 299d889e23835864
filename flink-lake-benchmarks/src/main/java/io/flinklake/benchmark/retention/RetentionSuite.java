package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Publication;
import io.flinklake.benchmark.Suite;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** The state of streaming queries as their history grows, with and without a waterline to bound them. */
public final class RetentionSuite implements Suite {
    public static final List<String> DEFAULT_FLAGS = List.of("--rows", "12000");
    static final List<Contender> CONTENDERS = List.of(Contender.LAKE, Contender.FLINK);
    static final int ROCKSDB_MEGABYTES = 512;

    @Override
    public String name() {
        return "retention";
    }

    @Override
    public List<Contender> contenders() {
        return CONTENDERS;
    }

    @Override
    public List<String> caseNames() {
        return RetentionShape.ALL.stream().map(RetentionShape::name).toList();
    }

    @Override
    public List<String> defaultFlags() {
        return DEFAULT_FLAGS;
    }

    @Override
    public String run(Options options) throws Exception {
        Path folder = options.work().resolve(name());
        List<RetentionShape> shapes = RetentionShape.ALL.stream()
                .filter(shape -> options.cases().contains(shape.name()))
                .toList();
        List<Contender> chosen =
                CONTENDERS.stream().filter(options.contenders()::contains).toList();
        long steps = History.wholeMinutes(options.rows());
        Map<RetentionShape, Checksum> answers = HistoryAnswers.after(RetentionResult.LONG * steps, shapes, folder);
        List<RetentionResult> results =
                shapes.stream().map(RetentionResult::new).toList();
        try (MiniCluster cluster = EmbeddedCluster.start(1, ROCKSDB_MEGABYTES + "m")) {
            DirectSubmission.to(cluster);
            for (RetentionResult result : results) {
                for (Contender contender : chosen) {
                    measure(result, contender, steps, Objects.requireNonNull(answers.get(result.shape())), options);
                }
            }
        }
        Path plot = Files.writeString(folder.resolve("state.svg"), StatePlot.svg(results));
        Publication.addChart(options, name(), Files.readString(plot));
        return RetentionReport.markdown(results, options);
    }

    /** A canonical savepoint is the same on every back end, so the first on which the query runs is enough. */
    private static void measure(
            RetentionResult result, Contender contender, long steps, Checksum answer, Options options)
            throws IOException, InterruptedException {
        for (StateBackendKind backend : options.backends()) {
            Set<String> notes = new LinkedHashSet<>();
            boolean ran = RetentionJob.attempt(result.shape(), contender, notes, time -> {
                Map<RetentionResult.Point, Long> bytes = new HashMap<>();
                try (RetentionJob job = new RetentionJob(null, result.shape(), time, contender, backend, options)) {
                    for (int history : RetentionResult.PLOTTED) {
                        job.advanceTo(history * steps);
                        bytes.put(new RetentionResult.Point(contender, history), job.savepointBytes());
                    }
                    job.check(answer);
                }
                result.bytes().putAll(bytes);
            });
            if (ran) {
                return;
            }
            if (backend == options.backends().get(options.backends().size() - 1)) {
                result.notes().addAll(notes);
            }
        }
    }
}
