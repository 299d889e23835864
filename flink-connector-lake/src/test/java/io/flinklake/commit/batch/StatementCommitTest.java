package io.flinklake.commit.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.write.Inserts;
import io.flinklake.write.Race;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.flink.util.function.RunnableWithException;
import org.apache.flink.util.function.ThrowingConsumer;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.hadoop.HadoopTables;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StatementCommitTest {
    private static final int COMMITS_PER_PROCESS = 40;
    private static final CommitStateUnknownException NO_REPLY =
            new CommitStateUnknownException(new IOException("timed out"));

    @TempDir
    Path table;

    @Test
    void theTableAppearsWithItsFirstSnapshot() throws Exception {
        Inserts.insert(plan(), Inserts.ids(0, 2));

        Table first = new HadoopTables().load(table + "/metadata/v1.metadata.json");
        assertThat(first.currentSnapshot().summary()).containsEntry("total-records", "2");
        assertThat(table.resolve("metadata/v2.metadata.json")).doesNotExist();
    }

    @Test
    void aCommitWhoseReplyIsLostCountsOnce() throws Exception {
        commitOnce(commit -> {
            commit.run();
            Inserts.insert(plan(), Inserts.ids(1, 2));
            throw NO_REPLY;
        });

        assertThat(Inserts.readIds(table)).containsExactly(0L, 1L);
    }

    @Test
    void aCommitWhoseRequestIsLostIsMadeAgain() throws Exception {
        commitOnce(commit -> {
            Inserts.insert(plan(), Inserts.ids(1, 2));
            throw NO_REPLY;
        });

        assertThat(Inserts.readIds(table)).containsExactly(0L, 1L);
    }

    @Test
    void aCommitInDoubtIsNotRepeatedOnceItsSnapshotMayHaveExpired() throws Exception {
        assertThatThrownBy(() -> commitOnce(commit -> {
                    commit.run();
                    Inserts.insert(plan(), Inserts.ids(1, 2));
                    plan().location()
                            .load()
                            .expireSnapshots()
                            .expireOlderThan(Long.MAX_VALUE)
                            .commit();
                    throw NO_REPLY;
                }))
                .hasMessageContainingAll("Cannot tell whether the commit", "lake.statement-id = s");

        assertThat(Inserts.readIds(table)).containsExactly(0L, 1L);
    }

    @Test
    void aRestartedTaskDoesNotRepeatACommitWhoseSnapshotHasExpired() throws Exception {
        WritePlan plan = plan();
        StatementCommit commit = new StatementCommit(
                plan, plan.location().operations(), "s", Inserts.write(plan, Inserts.ids(0, 1)), new RowChanges());
        commit.runAgain();
        Inserts.insert(plan(), Inserts.ids(1, 2));
        commit.runAgain();
        plan.location().load().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();

        assertThatThrownBy(commit::runAgain).hasMessageContaining("Cannot tell whether the job committed");

        assertThat(Inserts.readIds(table)).containsExactly(0L, 1L);
    }

    @Test
    void losingTheRaceToCreateTheTableAppendsToIt() throws Exception {
        commitOnce(commit -> {
            Inserts.insert(plan(), Inserts.ids(1, 2));
            commit.run();
        });

        assertThat(Inserts.readIds(table)).containsExactly(0L, 1L);
        // A manifest and a manifest list for each snapshot, and none of the lost attempt.
        assertThat(table.resolve("metadata").toFile().list())
                .filteredOn(name -> name.endsWith(".avro"))
                .hasSize(4);
    }

    @Test
    void retriesEndWhereTheOptionsSay() throws Exception {
        WritePlan plan = Inserts.plan(table, "id BIGINT", Map.of("commit.retry.num-retries", "2"));
        TableOperations outrun = Inserts.intercept(plan, Integer.MAX_VALUE, commit -> {
            Inserts.insert(plan(), Inserts.ids(1, 2));
            commit.run();
        });

        assertThatThrownBy(new StatementCommit(
                        plan, outrun, "s", Inserts.write(plan, Inserts.ids(0, 1)), new RowChanges())::run)
                .hasMessageContaining("Raise 'commit.retry.num-retries'");
        assertThat(Inserts.readIds(table)).containsExactly(1L, 1L, 1L);
    }

    @Test
    void aMissingFileIsNotCommitted() throws Exception {
        WritePlan plan = plan();
        List<WrittenFile> files = Inserts.write(plan, Inserts.ids(0, 1));
        Files.delete(Inserts.path(files.get(0)));

        assertThatThrownBy(new StatementCommit(plan, plan.location().operations(), "s", files, new RowChanges())::run)
                .hasMessageContaining(files.get(0).location() + " is gone");
        assertThat(new HadoopTables().exists(table.toString())).isFalse();
    }

    @Test
    void twoProcessesThatRaceFromAnAbsentTableLoseNoCommit(@TempDir Path logs) throws Exception {
        Race.run(Racer.class, table, logs);

        assertThat(Inserts.readIds(table))
                .isEqualTo(LongStream.range(0, 2 * COMMITS_PER_PROCESS).boxed().toList());
    }

    /** Writes its files, waits for its input to end, and then does nothing but commit. */
    static final class Racer {
        public static void main(String[] arguments) throws Exception {
            WritePlan plan = Inserts.plan(
                    Path.of(arguments[0]),
                    "id BIGINT",
                    Map.of(
                            "commit.retry.min-wait-ms",
                            "0",
                            "commit.retry.max-wait-ms",
                            "5",
                            "commit.retry.num-retries",
                            "1000"));
            List<StatementCommit> commits = new ArrayList<>();
            for (long id = Long.parseLong(arguments[1]) * COMMITS_PER_PROCESS;
                    commits.size() < COMMITS_PER_PROCESS;
                    id++) {
                List<WrittenFile> files = Inserts.write(plan, Inserts.ids(id, id + 1));
                commits.add(new StatementCommit(plan, plan.location().operations(), "s" + id, files, new RowChanges()));
            }
            Race.awaitStart();
            for (StatementCommit commit : commits) {
                commit.run();
            }
        }
    }

    private WritePlan plan() {
        return Inserts.plan(table, "id BIGINT", Map.of());
    }

    /** Inserts id 0, with trouble around the first try to commit. */
    private void commitOnce(ThrowingConsumer<RunnableWithException, Exception> trouble) throws Exception {
        WritePlan plan = plan();
        new StatementCommit(
                        plan,
                        Inserts.intercept(plan, 1, trouble),
                        "s",
                        Inserts.write(plan, Inserts.ids(0, 1)),
                        new RowChanges())
                .run();
    }
}
