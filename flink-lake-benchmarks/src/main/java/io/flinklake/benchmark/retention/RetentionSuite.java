package io.flinklake.benchmark.retention;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Publication;
import io.flinklake.benchmark.Suite;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** State and speed of streaming queries as their history grows, with and without a waterline to bound them. */
public final class RetentionSuite implements Suite {
    public static final List<String> DEFAULT_FLAGS =
            List.of("--rows", "90000", "--warm-ups", "1", "--runs", "3", "--run-limit-ms", "4000");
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
        Map<RetentionShape, Map<Integer, Checksum>> expected = new HashMap<>();
        for (int history : RetentionResult.TIMED) {
            HistoryAnswers.after(history * History.wholeMinutes(options.rows()), shapes, folder)
                    .forEach((shape, answer) -> expected.computeIfAbsent(shape, first -> new HashMap<>())
                            .put(history, answer));
        }
        List<RetentionResult> results = new ArrayList<>();
        try (MiniCluster cluster = EmbeddedCluster.start(1, ROCKSDB_MEGABYTES + "m")) {
            DirectSubmission.to(cluster);
            for (RetentionShape shape : shapes) {
                Map<Integer, Checksum> answers = Objects.requireNonNull(expected.get(shape));
                results.add(new RetentionRuns(cluster, shape, answers, options).measure(chosen));
            }
        }
        Path plot = Files.writeString(folder.resolve("state.svg"), StatePlot.svg(results));
        Publication.addChart(options, name(), Files.readString(plot));
        return RetentionReport.markdown(results, options);
    }
}
