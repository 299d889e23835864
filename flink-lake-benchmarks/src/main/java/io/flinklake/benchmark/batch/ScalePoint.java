package io.flinklake.benchmark.batch;

import static java.util.stream.Collectors.joining;

import io.flinklake.benchmark.Answer;
import io.flinklake.benchmark.Dataset;
import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.Samples;
import io.flinklake.benchmark.Tables;
import io.flinklake.e2e.DirectSubmission;
import io.flinklake.e2e.EmbeddedCluster;
import io.flinklake.e2e.QueryResults;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.util.FileUtils;

/**
 * One size of one case of {@link ScaleSuite}, in a JVM of its own. The arguments are the case, the multiple of its base
 * size, a folder and --rows. It prints a name, a tab and a number for each figure.
 */
public final class ScalePoint {
    static final int FILES = 10_000;
    static final int COMMITS = 50;

    private static final int ROWS_IN_A_FILE = 10;
    private static final int RUNS = 3;
    private static final int PARALLEL_RUNS = 9;
    private static final int LAST_COMMITS = 21;
    private static final String SCAN = ScanSuite.FULL_AGGREGATE;

    private final TableEnvironment session = TableEnvironment.create(EnvironmentSettings.inBatchMode());
    private final DuckDbEngine reference;
    private final Path folder;

    private ScalePoint(DuckDbEngine reference, Path folder) {
        this.reference = reference;
        this.folder = folder;
        session.getConfig().set("table.dml-sync", "true").set("restart-strategy.type", "none");
        useParallelism(1);
    }

    public static void main(String[] arguments) {
        Locale.setDefault(Locale.ROOT);
        int multiple = Integer.parseInt(arguments[1]);
        Path folder = Path.of(arguments[2]);
        long rows = Long.parseLong(arguments[3]);
        HeapPeak heap = new HeapPeak();
        int status = 0;
        try (MiniCluster cluster = EmbeddedCluster.start(2, "1g");
                DuckDbEngine reference = new DuckDbEngine(2)) {
            DirectSubmission.to(cluster);
            FileUtils.deleteDirectory(folder.toFile());
            ScalePoint point = new ScalePoint(reference, folder);
            switch (arguments[0]) {
                case ScaleSuite.ROWS -> point.rows(rows, multiple);
                case ScaleSuite.FILES -> point.files(FILES * multiple);
                case ScaleSuite.COMMITS -> point.commits(COMMITS * multiple);
                default -> point.parallelism(rows);
            }
            print("Heap, MB", heap.megabytes());
            FileUtils.deleteDirectory(folder.toFile());
        } catch (Exception e) {
            e.printStackTrace(System.err);
            status = 1;
        }
        System.exit(status);
    }

    private void rows(long rows, int copies) throws Exception {
        origin(rows);
        String all = LongStream.range(0, copies)
                .mapToObj(copy -> "SELECT id + %d AS id, k, v, s FROM origin".formatted(copy * rows))
                .collect(joining(" UNION ALL "));
        print("Insert, s", fill(all, "", ""));
        read(rows / 2);
        delete("k < " + ScanSuite.PRIME / 100, "1%");
    }

    private void files(int files) throws Exception {
        origin((long) files * ROWS_IN_A_FILE);
        String all = "SELECT id, k, v, s, id - MOD(id, %d) AS p FROM origin".formatted(ROWS_IN_A_FILE);
        print("Insert, s", fill(all, ", p BIGINT", "PARTITIONED BY (p)"));
        read(files);
        delete("id = " + files, "one row");
    }

    private void commits(int commits) throws Exception {
        origin(commits);
        fill("SELECT * FROM origin WHERE id = 0", "", "");
        reference.execute("CREATE OR REPLACE VIEW events AS FROM origin");
        List<Double> times = IntStream.range(1, commits)
                .mapToObj(id -> seconds("INSERT INTO events SELECT * FROM origin WHERE id = " + id))
                .toList();
        print(
                "One of the last inserts, s",
                new Samples(times.subList(times.size() - LAST_COMMITS, times.size())).median());
        read(commits / 2);
    }

    private void parallelism(long rows) throws Exception {
        origin(rows);
        fill("SELECT * FROM origin", "", "");
        List<List<Double>> times = List.of(new ArrayList<>(), new ArrayList<>());
        for (int round = -RUNS; round < PARALLEL_RUNS; round++) {
            for (int parallelism = 1; parallelism <= times.size(); parallelism++) {
                useParallelism(parallelism);
                double net = checkedSeconds(SCAN) - checkedSeconds("SELECT 1");
                if (round >= 0) {
                    times.get(parallelism - 1).add(net);
                }
            }
        }
        print("1", new Samples(times.get(0)).median());
        print("2", new Samples(times.get(1)).median());
    }

    private void origin(long rows) throws Exception {
        Dataset events = ScanSuite.events(rows);
        Dataset origin = new Dataset("origin", events.columns(), events.key(), events.generator());
        reference.generate(origin, folder.resolve("origin"));
        reference.declare(origin, folder.resolve("origin"));
        declare("origin", "", "");
    }

    private double fill(String query, String furtherColumns, String partitioning) {
        reference.execute("CREATE VIEW events AS " + query);
        declare("events", furtherColumns, partitioning);
        return seconds("INSERT INTO events " + query);
    }

    private void declare(String table, String furtherColumns, String partitioning) {
        session.executeSql("CREATE TABLE %s (%s%s) %s %s"
                .formatted(
                        table,
                        ScanSuite.events(1).columns(),
                        furtherColumns,
                        partitioning,
                        Tables.with(Map.of(
                                "connector",
                                "lake",
                                "path",
                                folder.resolve(table).toString()))));
    }

    private void read(long id) {
        print("Full scan, s", median(SCAN));
        print("Point on id, s", median("SELECT id, k, v, s FROM events WHERE id = " + id));
    }

    private void delete(String condition, String title) {
        print("Delete " + title + ", s", seconds("DELETE FROM events WHERE " + condition));
        String left = "SELECT COUNT(*), SUM(id) FROM events";
        check(left, query(left), reference.query(left + " WHERE NOT " + condition));
    }

    private double median(String sql) {
        Answer expected = reference.query(sql);
        return new Samples(IntStream.range(0, RUNS)
                        .mapToObj(run -> checkedSeconds(sql, expected))
                        .toList())
                .median();
    }

    private double checkedSeconds(String sql) {
        return checkedSeconds(sql, reference.query(sql));
    }

    private double checkedSeconds(String sql, Answer expected) {
        long start = System.nanoTime();
        Answer answer = query(sql);
        double seconds = (System.nanoTime() - start) / 1e9;
        check(sql, answer, expected);
        return seconds;
    }

    private double seconds(String statement) {
        long start = System.nanoTime();
        session.executeSql(statement);
        return (System.nanoTime() - start) / 1e9;
    }

    private Answer query(String sql) {
        return new Answer(QueryResults.fetch(session.executeSql(sql), Duration.ofHours(1)));
    }

    private void useParallelism(int parallelism) {
        session.getConfig()
                .set("parallelism.default", String.valueOf(parallelism))
                .set("table.exec.resource.default-parallelism", String.valueOf(parallelism));
    }

    private static void check(String sql, Answer answer, Answer expected) {
        if (!answer.agreesWith(expected)) {
            throw new IllegalStateException(
                    "Wrong answer to %s: %s, but DuckDB has %s".formatted(sql, answer, expected));
        }
    }

    private static void print(String name, double value) {
        System.err.printf("%s: %.3f%n", name, value);
        System.out.println(name + "\t" + value);
    }
}
