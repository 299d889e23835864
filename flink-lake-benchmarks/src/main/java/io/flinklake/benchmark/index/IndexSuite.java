package io.flinklake.benchmark.index;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Suite;
import io.flinklake.benchmark.stream.StreamEngine;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.flink.runtime.minicluster.MiniCluster;

/** Streaming backfills with a filter on the unsorted column, with and without indexes, and what the indexes cost. */
public final class IndexSuite implements Suite {
    /** Each writer keeps its own page size. Checkpointing is on, as in production, but none falls inside a run. */
    public static final List<String> DEFAULT_FLAGS =
            List.of("--page-rows", "0", "--warm-ups", "2", "--runs", "3", "--checkpoint-ms", "3600000");

    private static final List<Backfill> CASES =
            List.of(Backfill.keeping("0.01"), Backfill.keeping("0.1"), Backfill.keeping("1"), Backfill.keeping("30"));

    @Override
    public String name() {
        return "index";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(
                Contender.LAKE,
                Contender.LAKE_COVERING,
                Contender.LAKE_INDEXED,
                Contender.ICEBERG,
                Contender.PAIMON,
                Contender.PAIMON_INDEXED);
    }

    @Override
    public List<String> caseNames() {
        return CASES.stream().map(Backfill::name).toList();
    }

    @Override
    public List<String> defaultFlags() {
        return DEFAULT_FLAGS;
    }

    @Override
    public String run(Options options) throws Exception {
        List<Contender> contenders =
                contenders().stream().filter(options.contenders()::contains).toList();
        try (MiniCluster cluster = EmbeddedCluster.start(options.parallelism(), "1g");
                DuckDbEngine duckDb = new DuckDbEngine(options.parallelism())) {
            DirectSubmission.to(cluster);
            IndexTables tables = new IndexTables(duckDb, options);
            Map<Contender, TableCost> costs = tables.provide(contenders);
            Map<Contender, StreamEngine> engines = new EnumMap<>(Contender.class);
            for (Contender contender : contenders) {
                Path folder = tables.folder(contender);
                engines.put(contender, new StreamEngine(cluster, contender, folder, options));
            }
            List<BackfillRuns> results = new ArrayList<>();
            for (Backfill backfill : CASES) {
                if (options.cases().contains(backfill.name())) {
                    results.add(BackfillRuns.measure(backfill, engines, duckDb, options));
                }
            }
            // The empty job reads no table, so it is measured in only one session.
            Contender any = contenders.get(0);
            BackfillRuns empty = BackfillRuns.measure(
                    Backfill.EMPTY_JOB, Map.of(any, Objects.requireNonNull(engines.get(any))), duckDb, options);
            BackfillRun emptyJob =
                    new BackfillRun(empty.median(any, BackfillRun::seconds), empty.median(any, BackfillRun::bytes));
            return IndexReport.backfills(options, results, emptyJob) + IndexReport.costs(costs);
        }
    }
}
