package io.flinklake.benchmark.index;

import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Engine;
import io.flinklake.benchmark.FlinkEngine;
import io.flinklake.benchmark.Jobs;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Workspace;
import io.flinklake.benchmark.batch.ScanSuite;
import io.flinklake.benchmark.stream.StreamSuite;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.flink.types.Row;
import org.apache.flink.util.FileUtils;

/** Writes the index suite's tables, one folder for each contender, and measures what that costs. */
public final class IndexTables {
    private static final String COMPLETE = "_complete";
    public static final Map<Contender, String> CREATE_INDEX = Map.of(
            Contender.LAKE_COVERING, "CREATE INDEX ix ON events (k) INCLUDE (id, v)",
            Contender.LAKE_INDEXED, "CREATE INDEX ix ON events (k)");

    private final DuckDbEngine duckDb;
    private final Options options;
    private final Path root;

    IndexTables(DuckDbEngine duckDb, Options options) {
        this.duckDb = duckDb;
        this.options = options;
        this.root = options.work()
                .resolve("index-rows-%d-page-%d-parallelism-%d"
                        .formatted(options.rows(), options.pageRows(), options.parallelism()));
    }

    Path folder(Contender contender) {
        return root.resolve(contender.id());
    }

    /** Writes each contender's table, declares the table in DuckDB, and returns the costs of those not reused. */
    Map<Contender, TableCost> provide(List<Contender> contenders) throws Exception {
        Dataset events = ScanSuite.events(options.rows());
        Path origin = folder(Contender.DUCKDB).resolve(events.name());
        if (isMissing(Contender.DUCKDB)) {
            FileUtils.deleteDirectory(folder(Contender.DUCKDB).toFile());
            duckDb.generate(events, origin);
            Files.createFile(folder(Contender.DUCKDB).resolve(COMPLETE));
        }
        duckDb.declare(events, origin);
        List<Contender> missing = contenders.stream().filter(this::isMissing).toList();
        if (options.warmUps() > 0) {
            warmUp(missing);
        }
        Map<Contender, TableCost> costs = new EnumMap<>(Contender.class);
        for (Contender contender : missing) {
            TableCost cost = write(contender, folder(contender), events, origin);
            System.err.printf("Wrote %s: %s%n", folder(contender), cost);
            Files.createFile(folder(contender).resolve(COMPLETE));
            costs.put(contender, cost);
        }
        return costs;
    }

    private boolean isMissing(Contender contender) {
        return !options.reuse() || !Files.exists(folder(contender).resolve(COMPLETE));
    }

    /** Warms up every writer. Otherwise the first would pay for the JIT compilation of the code that they share. */
    private void warmUp(List<Contender> contenders) throws Exception {
        Path scratch = root.resolve("warm-up");
        Path origin = scratch.resolve(Contender.DUCKDB.id());
        Dataset few = ScanSuite.events(Math.max(1, options.rows() / StreamSuite.WARM_UP_DIVISOR));
        duckDb.generate(few, origin);
        for (Contender contender : contenders) {
            System.err.println("Warming up the writer of " + contender.id());
            write(contender, scratch.resolve(contender.id()), few, origin);
        }
        FileUtils.deleteDirectory(scratch.toFile());
    }

    private TableCost write(Contender contender, Path folder, Dataset events, Path origin) throws Exception {
        FileUtils.deleteDirectory(folder.toFile());
        Files.createDirectories(folder);
        FlinkEngine engine = new FlinkEngine(contender, folder, List.of(events), options);
        String createIndex = CREATE_INDEX.get(contender);
        if (createIndex != null) {
            engine.execute(createIndex);
        }
        double insertSeconds = seconds(() -> engine.load(events, origin));
        Workspace.dropHadoopChecksums(folder);
        long bytes = bytesIn(folder);
        return new TableCost(
                insertSeconds,
                bytes,
                createIndex == null ? Optional.empty() : Optional.of(rebuild(engine, createIndex)));
    }

    private static TableCost.Index rebuild(Engine engine, String createIndex) throws InterruptedException {
        TableCost.Size inserted = indexSize(engine);
        engine.execute("DROP INDEX ix ON events");
        double buildSeconds = seconds(() -> engine.execute(createIndex));
        return new TableCost.Index(inserted, buildSeconds, indexSize(engine));
    }

    private static TableCost.Size indexSize(Engine engine) {
        // The columns are name, key, include, segments, covered_files, total_files and bytes.
        Row index = engine.query("SHOW INDEXES FROM events").rows().get(0);
        return new TableCost.Size(
                index.<Long>getFieldAs(3),
                index.<Long>getFieldAs(4),
                index.<Long>getFieldAs(5),
                index.<Long>getFieldAs(6));
    }

    private static double seconds(Runnable work) throws InterruptedException {
        Jobs.settle();
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    private static long bytesIn(Path folder) throws IOException {
        try (Stream<Path> all = Files.walk(folder)) {
            return all.filter(Files::isRegularFile)
                    .mapToLong(file -> file.toFile().length())
                    .sum();
        }
    }
}
