package io.flinklake.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.Meanwhile;
import io.flinklake.e2e.Sql;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.flink.util.FileUtils;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.io.CloseableIterable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Each kind of commit meets a fault at its steps. Iceberg's reader must always find the old or the new table, and after
 * Flink's restarts or the user's second try, the new one. With {@code -Dlake.test.faults=all}, each step meets each fault.
 */
@ExtendWith(LakeCluster.class)
class CommitFaultsITCase {
    private static final boolean ALL = "all".equals(System.getProperty("lake.test.faults"));
    private static final String KEY = ", PRIMARY KEY (id) NOT ENFORCED";

    enum Commit {
        APPEND("", "INSERT INTO t SELECT * FROM news"),
        MERGE(
                "",
                "MERGE INTO t USING news n ON t.id = n.id WHEN MATCHED THEN UPDATE SET v = t.v + n.v WHEN NOT MATCHED THEN INSERT *"),
        DELETE("", "DELETE FROM t WHERE id = 2"),
        STREAMED_APPEND("", "INSERT INTO t SELECT * FROM news"),
        STREAMED_UPSERT(KEY, "INSERT INTO t SELECT * FROM news"),
        INDEX("", "CREATE INDEX IF NOT EXISTS on_id ON t (id DESC)"),
        COMPACTION("", "CALL lake.sys.compact('mounted://faults/t')"),
        EXPIRY(
                "",
                "CALL lake.sys.expire_snapshots(`table` => 'mounted://faults/t', older_than => '0 s', retain_last => 2)");

        final String key;
        final String statement;

        Commit(String key, String statement) {
            this.key = key;
            this.statement = statement;
        }
    }

    private record State(List<String> rows, int snapshots, long indexes) {}

    @TempDir
    Path folder;

    private final Sql batch = Sql.batch();
    private final Sql streaming = Sql.streaming().set("execution.checkpointing.interval", "20 ms");
    private Mount mount;

    @BeforeEach
    void mount() {
        mount = new Mount("faults", folder.resolve("live"));
    }

    @AfterEach
    void unmount() {
        mount.close();
    }

    @ParameterizedTest
    @EnumSource(Commit.class)
    void theTableIsOldOrNewAndARetryAppliesOnce(Commit commit) throws Exception {
        prepare(commit);
        State before = state();
        run(commit);
        State after = state();
        assertThat(after).isNotEqualTo(before);

        List<Fault> faults = faults(mount.fault.steps());
        int struck = 0;
        for (Fault fault : faults) {
            restore(fault);
            try {
                withstand(commit, fault, before, after);
            } catch (AssertionError | Exception e) {
                throw new AssertionError(fault.toString(), e);
            }
            struck += fault.hasStruck() ? 1 : 0;
        }
        assertThat(struck).isGreaterThan(faults.size() / 2);
        System.out.printf("%s: %d faults%n", commit, struck);
    }

    private void withstand(Commit commit, Fault fault, State before, State after) throws Exception {
        CompletableFuture<Void> ended = new CompletableFuture<>();
        CompletableFuture<State> meanwhile = Meanwhile.call(() -> lookAndHeal(fault, ended));
        Throwable failure = catchThrowable(() -> run(commit));
        ended.complete(null);
        assertThat(meanwhile.get()).isIn(before, after);
        if (failure != null && state().equals(before)) {
            run(commit);
        }
        assertThat(state()).isEqualTo(after);
        assertThat(batch.rows("SELECT * FROM t /*+ OPTIONS('scan.index' = 'on_v') */ WHERE v > 0"))
                .isEqualTo(after.rows());
    }

    private State lookAndHeal(Fault fault, CompletableFuture<Void> ended) throws Exception {
        while (!fault.hasStruck() && !ended.isDone()) {
            Thread.sleep(2);
        }
        // Long enough for the clean-up and the checks of an unknown outcome to fail too.
        ended.completeOnTimeout(null, 100, TimeUnit.MILLISECONDS).get();
        synchronized (fault) {
            try {
                return state();
            } finally {
                fault.heal();
            }
        }
    }

    /** By default each fault meets the first step and the one that publishes, and every third other step meets one. */
    private static List<Fault> faults(List<String> steps) {
        Fault.Kind[] kinds = Fault.Kind.values();
        return IntStream.range(0, steps.size())
                .boxed()
                .flatMap(step -> IntStream.range(0, kinds.length)
                        .filter(kind -> ALL
                                || step == 0
                                || steps.get(step).matches("rename .*metadata.json")
                                || step % (3 * kinds.length) == 3 * kind)
                        .mapToObj(kind -> new Fault(kinds[kind], step)))
                .toList();
    }

    private void prepare(Commit commit) throws IOException {
        for (Sql session : List.of(batch, streaming)) {
            session.set("parallelism.default", "1")
                    .set("restart-strategy.type", "fixed-delay")
                    .set("restart-strategy.fixed-delay.attempts", "100")
                    .set("restart-strategy.fixed-delay.delay", "100 ms");
            session.run(
                    "CREATE TABLE t (id INT, v INT%s) WITH ('connector' = 'lake', 'path' = '%s/t', 'commit.retry.min-wait-ms' = '1')",
                    commit.key, mount.uri());
            session.run(
                    "CREATE TABLE news (id INT, v INT) WITH ('connector' = 'lake', 'path' = '%s')",
                    folder.resolve("news.parquet"));
        }
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run(
                    "COPY (FROM (VALUES (2, 200), (5, 500), (7, 700)) t(id, v)) TO '%s'",
                    folder.resolve("news.parquet"));
        } catch (SQLException e) {
            throw new IOException(e);
        }
        batch.run("CREATE CATALOG lake WITH ('type' = 'lake', 'warehouse' = '%s')", folder.resolve("warehouse"));
        batch.run("CREATE INDEX on_v ON t (v)");
        batch.run("INSERT INTO t VALUES (1, 10), (2, 20), (3, 30)");
        batch.run("INSERT INTO t VALUES (4, 40), (5, 50)");
        batch.run("INSERT INTO t VALUES (6, 60)");
        batch.run("DELETE FROM t WHERE id IN (1, 6)");
        batch.run("UPDATE t SET v = 41 WHERE id = 4");
        copy(mount.folder, folder.resolve("saved"));
        restore(Fault.none());
    }

    private void restore(Fault fault) throws IOException {
        FileUtils.deleteDirectory(mount.folder.toFile());
        copy(folder.resolve("saved"), mount.folder);
        mount.fault = fault;
    }

    private static void copy(Path from, Path to) throws IOException {
        FileUtils.copy(
                new org.apache.flink.core.fs.Path(from.toUri()), new org.apache.flink.core.fs.Path(to.toUri()), false);
    }

    private void run(Commit commit) {
        (commit.name().startsWith("STREAMED") ? streaming : batch).run(commit.statement);
    }

    /** Every snapshot that the table lists must be readable. */
    private State state() throws IOException {
        Table table = mount.table("t");
        List<String> rows = new ArrayList<>();
        int snapshots = 0;
        for (Snapshot snapshot : table.snapshots()) {
            snapshots++;
            try (CloseableIterable<Record> records = IcebergGenerics.read(table)
                    .useSnapshot(snapshot.snapshotId())
                    .build()) {
                for (Record row : records) {
                    if (snapshot.equals(table.currentSnapshot())) {
                        rows.add(row.get(0) + "|" + row.get(1));
                    }
                }
            }
        }
        return new State(
                rows.stream().sorted().toList(),
                snapshots,
                table.properties().keySet().stream()
                        .filter(name -> name.startsWith("lake.index."))
                        .count());
    }
}
