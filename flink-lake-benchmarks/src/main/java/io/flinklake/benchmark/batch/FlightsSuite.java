package io.flinklake.benchmark.batch;

import static java.util.Objects.requireNonNull;

import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Options;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/**
 * Single-table and star queries over real US flights of the first half of 2001. The half year is repeated, each time
 * moved on by whole weeks, until the table has its rows. The two dimension tables are derived from the flights.
 */
public final class FlightsSuite implements BatchSuite {
    private static final int DAYS_IN_A_COPY = 182;

    @Override
    public String name() {
        return "flights";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(Contender.LAKE, Contender.FILESYSTEM, Contender.ICEBERG, Contender.PAIMON, Contender.DUCKDB);
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--rows", "6000000", "--warm-ups", "1", "--runs", "3");
    }

    @Override
    public String run(Options options) throws Exception {
        return options.flights() == null
                ? "The flights suite was skipped: --flights does not name its data file.\n"
                : BatchSuite.super.run(options);
    }

    @Override
    public void stage(DuckDbEngine duckDb, Path folder, Options options) {
        duckDb.execute("CREATE VIEW original AS FROM read_parquet(%s)"
                .formatted(DuckDbEngine.literal(requireNonNull(options.flights()))));
        duckDb.execute("""
                CREATE TABLE repeated AS
                SELECT date + to_days((copy * %d)::INT) AS departure, delay, distance, distance * 1.609344::DOUBLE AS km,
                  origin, destination
                FROM original, range((SELECT 1 + (%d - 1) // COUNT(*) FROM original)) copies(copy)
                ORDER BY departure, hash(origin, destination, delay) LIMIT %2$d
                """.formatted(DAYS_IN_A_COPY, options.rows()));
    }

    @Override
    public List<Dataset> datasets(long rows) {
        return List.of(
                new Dataset(
                        "flights",
                        "departure TIMESTAMP(6), delay BIGINT, distance BIGINT, km DOUBLE, origin STRING, destination STRING",
                        List.of(),
                        "FROM repeated"),
                new Dataset("airports", "code STRING, routes BIGINT, traffic STRING", List.of(), """
                        SELECT origin AS code, COUNT(DISTINCT destination) AS routes,
                          CASE WHEN routes >= 60 THEN 'hub' WHEN routes >= 10 THEN 'major' ELSE 'regional' END AS traffic
                        FROM repeated GROUP BY origin ORDER BY origin"""),
                new Dataset("days", "calendar_day DATE, month_name STRING, weekend BOOLEAN", List.of(), """
                        SELECT DISTINCT departure::DATE AS calendar_day, monthname(departure) AS month_name,
                          isodow(departure) >= 6 AS weekend
                        FROM repeated ORDER BY calendar_day"""));
    }

    @Override
    public List<Case> cases(long rows, int parallelism) {
        return QueryFile.read("flights.sql", Map.of());
    }
}
