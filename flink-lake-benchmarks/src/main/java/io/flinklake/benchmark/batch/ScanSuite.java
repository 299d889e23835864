package io.flinklake.benchmark.batch;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.Case;
import io.flinklake.benchmark.Contender;
import io.flinklake.benchmark.Dataset;
import java.util.List;
import java.util.Random;

/** Scans and look-ups on a sorted id, an unsorted bigint, a double and a string. */
public final class ScanSuite implements BatchSuite {
    // Multiplying modulo a prime gives each id its own k, and spreads every page's k over the whole range.
    private static final long MULTIPLIER = 2_654_435_761L;
    public static final long PRIME = 4_294_967_291L;

    public static final String FULL_AGGREGATE =
            "SELECT COUNT(*), SUM(id), SUM(k), SUM(v), SUM(CAST(CHAR_LENGTH(s) AS BIGINT)) FROM events";

    @Override
    public String name() {
        return "scan";
    }

    @Override
    public List<Contender> contenders() {
        return List.of(
                Contender.LAKE,
                Contender.LAKE_INDEXED,
                Contender.LAKE_FILES,
                Contender.FILESYSTEM,
                Contender.ICEBERG,
                Contender.PAIMON,
                Contender.DUCKDB);
    }

    @Override
    public List<String> defaultFlags() {
        return List.of("--warm-ups", "2", "--runs", "5");
    }

    @Override
    public List<Dataset> datasets(long rows) {
        return List.of(events(rows));
    }

    public static Dataset events(long rows) {
        String generator = """
                SELECT id, id * %d %% %d AS k, (hash(id) %% 1000000)::DOUBLE / 100 AS v, md5(id::VARCHAR) AS s
                FROM range(%d) numbers(id)
                """.formatted(MULTIPLIER, PRIME, rows);
        return new Dataset("events", "id BIGINT, k BIGINT, v DOUBLE, s STRING", List.of("id"), generator);
    }

    @Override
    public List<Case> cases(long rows, int parallelism) {
        String scattered = new Random(1)
                .longs(0, rows)
                .distinct()
                .limit(Math.min(100, rows))
                .mapToObj(Long::toString)
                .collect(joining(", "));
        return List.of(
                new Case.Query("full-aggregate", FULL_AGGREGATE),
                new Case.Gross(new Case.Query("point-on-id", "SELECT * FROM events WHERE id = " + rows / 2)),
                new Case.Query("in-100-ids", "SELECT * FROM events WHERE id IN (" + scattered + ")"),
                new Case.Query("equality-unsorted", "SELECT * FROM events WHERE k = " + rows / 3 * MULTIPLIER % PRIME),
                Case.Gross.EMPTY_JOB);
    }
}
