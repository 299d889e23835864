package io.flinklake.e2e.tester;

import io.flinklake.e2e.script.Script.Step;
import io.flinklake.e2e.tester.Judge.Finding;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Runs rounds of generated statements. A round has a database of its own, and follows from the seed and its number. */
final class Tester {
    static final String QUERIES = "batch queries";
    static final String CHANGES = "batch DML";
    static final String STREAMS = "streaming";

    private static final int QUERIES_IN_A_JOB = 12;
    private static final int CHANGE_PERCENT = 5;

    private final long seed;
    private final Path folder;
    private final Duration shrinkTime;
    private final TesterReport report;

    Tester(long seed, Path folder, Duration shrinkTime, TesterReport report) {
        this.seed = seed;
        this.folder = folder;
        this.shrinkTime = shrinkTime;
        this.report = report;
    }

    void batchRound(int round, int statements) {
        Dice dice = new Dice(seed * 1_000_003 + 2L * round);
        Database database = new Databases(dice).forBatch();
        QueryHarness harness = new QueryHarness(settings(dice, true));
        int changes = statements * CHANGE_PERCENT / 100;
        try (Engines engines = new Engines(database, folder)) {
            for (int left = statements - changes; left > 0; left -= QUERIES_IN_A_JOB) {
                List<Type> types = dice.times(dice.between(1, 3), () -> Type.any(dice));
                Queries queries = new Queries(dice, database);
                List<Node> job = dice.times(
                        Math.min(left, QUERIES_IN_A_JOB), () -> queries.query(types, dice.percent(15) ? 2 : 1));
                run(QUERIES, "query-%d-%d".formatted(round, left), harness, engines, job);
            }
            for (int change = 0; change < changes; change++) {
                List<Node> job = List.of(new ChangeStatements(dice, database).statement());
                run(CHANGES, "dml-%d-%d".formatted(round, change), new ChangeHarness(harness), engines, job);
            }
        }
    }

    void streamingRound(int round, int statements) {
        Dice dice = new Dice(seed * 1_000_003 + 2L * round + 1);
        Database database = new Databases(dice).forStreaming();
        StreamHarness harness = new StreamHarness(settings(dice, false));
        List<Node> job = dice.times(statements, new StreamQueries(dice, database)::statement);
        try (Engines engines = new Engines(database, folder)) {
            run(STREAMS, "stream-" + round, harness, engines, job);
        }
    }

    private void run(String mode, String name, Harness harness, Engines engines, List<Node> job) {
        Path running = report.noteRunning(name, job);
        List<Finding> findings = new Judge(harness, engines).screen(job);
        running.toFile().delete();
        for (int number = 0; number < findings.size(); number++) {
            if (report.count(mode, findings.get(number))) {
                try (Shrinker shrinker =
                        new Shrinker(harness, engines.database, findings.get(number), folder, shrinkTime)) {
                    shrinker.shrink();
                    report.addFailure(
                            mode, name + "-" + number, shrinker.verdict(), shrinker.statements(), shrinker.script());
                }
            }
        }
    }

    /** Most rounds take the cheapest way to run a job, and some take Flink's defaults at a parallelism of 2. */
    private static List<Step> settings(Dice dice, boolean batch) {
        if (dice.percent(12)) {
            return List.of();
        }
        List<String> settings = new ArrayList<>(List.of(
                "parallelism.default 1",
                // Splitting generated code into short methods takes a fifth of a small query's time.
                "table.generated-code.max-length 1000000",
                // The code for this one compiles only if it is split.
                "table.exec.local-hash-agg.adaptive.enabled false"));
        if (batch) {
            // Some rounds have scans emit partial aggregates, and some leave the joins to Flink.
            settings.addAll(dice.either(6, List::<String>of)
                    .or(2, () -> List.of("table.exec.resource.default-parallelism 2"))
                    .or(2, () -> List.of("lake.vectorization.max-join-size 0"))
                    .roll());
            settings.addAll(
                    List.of("execution.batch-shuffle-mode ALL_EXCHANGES_PIPELINED", "jobmanager.scheduler Default"));
        }
        return settings.stream().map(setting -> Step.of("set", setting, "")).toList();
    }
}
