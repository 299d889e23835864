package io.flinklake.benchmark.batch;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Engine;
import io.flinklake.benchmark.Options;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.Suite;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import io.flinklake.e2e.storage.S3Proxy;
import io.flinklake.e2e.storage.S3Server;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.util.FileUtils;

/** Batch queries on S3, through a proxy that counts their requests and bytes and delays each request. */
public final class S3Suite implements Suite {
    public static final List<String> DEFAULT_FLAGS = List.of("--rows", "2000000", "--warm-ups", "2", "--runs", "5");

    private static final Duration LATENCY = Duration.ofMillis(30);

    private record Query(String name, String sql) {}

    @Override
    public String name() {
        return "s3";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE, Contender.LAKE_INDEXED, Contender.LAKE_COVERING, Contender.ICEBERG);
    }

    @Override
    public List<String> caseNames() {
        return queries(1).stream().map(Query::name).toList();
    }

    @Override
    public List<String> defaultFlags() {
        return DEFAULT_FLAGS;
    }

    @Override
    public String run(Options options) throws Exception {
        if (S3Server.program().isEmpty()) {
            return "The s3 suite was skipped: " + S3Server.MISSING + ".\n";
        }
        Path folder = options.work().resolve(name());
        FileUtils.deleteDirectory(folder.toFile());
        try (S3Server server = S3Server.start(folder.resolve("store"));
                S3Proxy proxy = new S3Proxy(server);
                MiniCluster cluster = EmbeddedCluster.start(options.parallelism(), "1g");
                DuckDbEngine duckDb = new DuckDbEngine(options.parallelism())) {
            DirectSubmission.to(cluster);
            Dataset events = events(options.rows());
            duckDb.generate(events, folder.resolve("origin"));
            duckDb.declare(events, folder.resolve("origin"));
            duckDb.execute("CREATE VIEW parts AS " + S3Tables.PARTS.formatted(events.name()));
            Map<Contender, Engine> engines = new EnumMap<>(Contender.class);
            for (Contender contender : contenders()) {
                if (options.contenders().contains(contender)) {
                    System.err.println("Writing " + contender.id());
                    engines.put(contender, S3Tables.write(contender, events, folder, proxy.port(), options));
                }
            }
            proxy.delay(LATENCY);
            StringBuilder report = new StringBuilder("""
                    ## Queries on S3

                    %,d rows. Each request takes %d ms longer. Megabytes are those of the first run, and seconds the median of the repeated runs.

                    | Case | Engine | Requests, first run | Requests, repeated | MB | Seconds |
                    |---|---|---:|---:|---:|---:|
                    """.formatted(options.rows(), LATENCY.toMillis()));
            for (Query query : queries(options.rows())) {
                if (options.cases().contains(query.name())) {
                    Answer expected = duckDb.query(query.sql());
                    engines.forEach((contender, engine) ->
                            report.append(measure(query, contender, engine, expected, proxy, options)));
                }
            }
            return report.toString();
        }
    }

    private static String measure(
            Query query, Contender contender, Engine engine, Answer expected, S3Proxy proxy, Options options) {
        List<List<S3Proxy.Exchange>> seen = new ArrayList<>();
        List<Double> seconds = new ArrayList<>();
        for (int run = -options.warmUps(); run < options.runs(); run++) {
            proxy.drain();
            long start = System.nanoTime();
            Answer answer = engine.query(query.sql());
            if (run >= 0) {
                seconds.add((System.nanoTime() - start) / 1e9);
            }
            if (!answer.agreesWith(expected)) {
                throw new IllegalStateException("Invalid answer of %s to %s: %s, where DuckDB has %s"
                        .formatted(contender.id(), query.name(), answer, expected));
            }
            seen.add(proxy.drain());
        }
        return "| %s | %s | %d | %d | %.2f | %.2f |\n"
                .formatted(
                        query.name(),
                        contender.title(),
                        seen.get(0).size(),
                        seen.get(seen.size() - 1).size(),
                        seen.get(0).stream().mapToLong(S3Proxy.Exchange::bytes).sum() / 1e6,
                        new Samples(seconds).median());
    }

    /** A table that is sorted by {@code id}, with {@code k} scattered. */
    private static Dataset events(long rows) {
        return new Dataset(
                "events",
                "id BIGINT, k BIGINT, v DOUBLE, s STRING",
                List.of(),
                ("SELECT range AS id, (hash(range) %% %d)::BIGINT AS k, (hash(range, 1) %% 100000)::DOUBLE / 100 AS v,"
                                + " md5(range::VARCHAR) AS s FROM range(%d)")
                        .formatted(rows, rows));
    }

    private static List<Query> queries(long rows) {
        String ids = LongStream.range(0, 10)
                .mapToObj(i -> String.valueOf((2 * i + 1) * rows / 20))
                .collect(Collectors.joining(", "));
        String some = "SELECT id, v FROM events WHERE k >= %d AND k < %d";
        return List.of(
                new Query("s3-point", "SELECT * FROM events WHERE id = " + rows / 3),
                new Query("s3-full-scan", "SELECT SUM(id), SUM(k), SUM(v), MAX(s) FROM events"),
                new Query("s3-100-partitions", "SELECT MOD(part, 7), SUM(v) FROM parts GROUP BY MOD(part, 7)"),
                new Query("s3-in", "SELECT * FROM events WHERE id IN (" + ids + ")"),
                new Query("s3-filter-5", some.formatted(rows / 2, rows / 2 + 5)),
                new Query("s3-filter-200", some.formatted(rows / 2, rows / 2 + 200)));
    }
}
