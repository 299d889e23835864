package io.flinklake.commit.stream;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.scan.FilePruner;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.write.Inserts;
import io.flinklake.write.TableWriter;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class StreamCommitterTest {
    private static final DeclaredTable KEYED =
            new DeclaredTable("t", Inserts.row("id BIGINT NOT NULL, v BIGINT"), List.of(), List.of("id"));

    @TempDir
    Path table;

    private WritePlan plan;

    @BeforeEach
    void createTable() {
        plan = Inserts.plan(
                table, KEYED, List.of(), Map.of("commit.retry.min-wait-ms", "1", "commit.retry.max-wait-ms", "1"));
        committer();
    }

    @Test
    void aCommitWhoseReplyIsLostIsAppliedOnceByTheRestoredJob() throws Exception {
        StreamCommitter first = committer(Inserts.intercept(plan, 1, commit -> {
            commit.run();
            throw new IllegalStateException("the process dies");
        }));
        PendingCommit pending = seal(first, "a", 1, rows(0, 3, 0), List.of());
        assertThatThrownBy(() -> first.commit(pending)).hasMessage("the process dies");
        commit("other", 1, rows(1, 2, 7), rows(2, 3, 0));

        committer().commit(pending);

        assertThat(read()).containsExactly("0=0", "1=7");
    }

    @Test
    void anUnknownOutcomeIsLookedUp() throws Exception {
        StreamCommitter committer = committer(Inserts.intercept(plan, 1, commit -> {
            commit.run();
            throw new CommitStateUnknownException(new IOException("no reply"));
        }));

        committer.commit(seal(committer, "a", 1, rows(0, 1, 0), List.of()));

        assertThat(plan.location().load().snapshots()).hasSize(1);
    }

    @Test
    void positionsAreLookedUpAgainAfterACompactionWinsTheRace() throws Exception {
        commit("a", 1, rows(0, 5, 0), List.of());

        List<RowData> backwards = new ArrayList<>(rows(0, 5, 0));
        Collections.reverse(backwards);
        DataFile output = Inserts.write(plan, backwards).get(0).toDataFile(PartitionSpec.unpartitioned(), 0);
        StreamCommitter committer = committer(Inserts.intercept(plan, 1, commit -> {
            Table other = plan.location().load();
            DataFile input = other.newScan().planFiles().iterator().next().file();
            other.newRewrite().deleteFile(input).addFile(output).commit();
            commit.run();
        }));

        committer.commit(seal(committer, "a", 2, rows(0, 1, 9), rows(1, 2, 0)));

        assertThat(read()).containsExactly("0=9", "2=0", "3=0", "4=0");
        assertThat(plan.location().load().currentSnapshot().summary())
                .containsAllEntriesOf(
                        Map.of("lake.rows-inserted", "0", "lake.rows-updated", "1", "lake.rows-deleted", "1"));
    }

    @Test
    void icebergsOwnExpiryKeepsTheDeletionVectorsThatAreInUse() throws Exception {
        commit("a", 1, rows(0, 3, 0), List.of());
        commit("a", 2, rows(3, 6, 0), List.of());
        commit("a", 3, List.of(), rows(2, 4, 0));
        // This replaces one of the two vectors that the commit before it wrote.
        commit("a", 4, List.of(), rows(4, 5, 0));
        commit("a", 5, rows(5, 6, 1), List.of());

        plan.location().load().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();

        assertThat(read()).containsExactly("0=0", "1=0", "5=1");
    }

    @Test
    void deletingAbsentKeysMakesNoSnapshotAndIsNotRepeated() throws Exception {
        PendingCommit nothing = commit("a", 1, List.of(), rows(0, 1, 0));
        assertThat(plan.location().load().snapshots()).isEmpty();
        commit("b", 1, rows(0, 1, 5), List.of());

        committer().commit(nothing);

        assertThat(read()).containsExactly("0=5");
    }

    @Test
    void aRunThatTheLedgerHasDroppedIsFoundByItsSnapshotOrElseRefused() throws Exception {
        PendingCommit old = commit("old", 1, rows(0, 1, 0), List.of());
        fillLedger();
        commit("new", 1, rows(0, 1, 5), List.of());
        assertThat(plan.location()
                        .load()
                        .properties()
                        .get(CommitLedger.PROPERTY)
                        .split(","))
                .hasSize(CommitLedger.MAX_RUNS);

        committer().commit(old);
        plan.location()
                .load()
                .expireSnapshots()
                .expireOlderThan(Long.MAX_VALUE)
                .retainLast(1)
                .commit();

        assertThatThrownBy(() -> committer().commit(old))
                .hasMessageContaining("no longer records whether it holds commit old:1");
        assertThat(read()).containsExactly("0=5");
    }

    @Test
    void aSinkThatWasQuietWhileTheLedgerFilledStillCommits() throws Exception {
        StreamCommitter quiet = committer();
        fillLedger();

        quiet.commit(seal(quiet, "quiet", 1, rows(0, 1, 0), List.of()));

        assertThat(read()).containsExactly("0=0");
    }

    @Test
    void filesWrittenBeforeAColumnBecameRequiredAreRefusedUnderANewPlanToo() throws Exception {
        PendingCommit pending = seal(committer(), "a", 1, List.of(GenericRowData.of(1L, null)), List.of());
        plan.location()
                .load()
                .updateSchema()
                .allowIncompatibleChanges()
                .requireColumn("v")
                .commit();
        plan = Inserts.plan(table, KEYED, List.of(), Map.of());

        assertThatThrownBy(() -> committer().commit(pending)).hasMessageContaining("column 'v' has become required");
    }

    @Test
    void aCommitOpensOnlyFilesThatMayHoldItsKeys() throws Exception {
        StreamCommitter committer = committer();
        List<PendingCommit> loads = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            loads.add(seal(committer, "a", i + 1, rows(i * 100, i * 100 + 100, 0), List.of()));
            committer.commit(loads.get(i));
        }
        PendingCommit update = seal(committer, "a", 11, rows(555, 556, 1), List.of());
        Map<Path, byte[]> hidden = new HashMap<>();
        for (PendingCommit load : loads) {
            Path file = Inserts.path(load.files().get(0));
            if (load != loads.get(5)) {
                hidden.put(file, Files.readAllBytes(file));
                Files.delete(file);
            }
        }

        committer.commit(update);

        for (Map.Entry<Path, byte[]> file : hidden.entrySet()) {
            Files.write(file.getKey(), file.getValue());
        }
        assertThat(read()).hasSize(1000).contains("555=1").doesNotContain("555=0");
    }

    /** Enough commits that Iceberg merges manifests, which moves the entries that the committer holds. */
    @Test
    void randomUpsertsAndDeletesOfTwoJobsEndAsAMapDoes() throws Exception {
        plan.location()
                .load()
                .updateProperties()
                .set(TableProperties.MANIFEST_MIN_MERGE_COUNT, "4")
                .commit();
        Random random = new Random(4);
        List<StreamCommitter> jobs = List.of(committer(), committer());
        Map<Long, Long> model = new TreeMap<>();
        for (long round = 1; round <= 40; round++) {
            List<RowData> upserts = new ArrayList<>();
            List<RowData> deletes = new ArrayList<>();
            for (long id :
                    random.longs(1 + random.nextInt(30), 0, 100).distinct().toArray()) {
                boolean stays = random.nextInt(4) > 0;
                (stays ? upserts : deletes).add(GenericRowData.of(id, round));
                model.put(id, stays ? round : null);
            }
            int job = random.nextInt(2);
            jobs.get(job).commit(seal(jobs.get(job), "job" + job, round, upserts, deletes));
        }

        model.values().removeIf(Objects::isNull);
        assertThat(read())
                .containsExactlyInAnyOrderElementsOf(
                        model.entrySet().stream().map(String::valueOf).toList());
    }

    private StreamCommitter committer() {
        return committer(plan.location().operations());
    }

    private PendingCommit commit(String run, long number, List<RowData> upserts, List<RowData> deletes)
            throws Exception {
        StreamCommitter committer = committer();
        PendingCommit pending = seal(committer, run, number, upserts, deletes);
        committer.commit(pending);
        return pending;
    }

    private PendingCommit seal(
            StreamCommitter committer, String run, long number, List<RowData> upserts, List<RowData> deletes)
            throws IOException {
        try (TableWriter keys = plan.newKeyWriter()) {
            for (RowData row : deletes) {
                keys.write(row);
            }
            return committer.seal(run, number, Inserts.write(plan, upserts), keys.complete());
        }
    }

    private static List<RowData> rows(long from, long to, long value) {
        return LongStream.range(from, to)
                .<RowData>mapToObj(id -> GenericRowData.of(id, value))
                .toList();
    }

    private List<String> read() throws IOException {
        return Inserts.read(table).stream()
                .map(row -> row.get(0) + "=" + row.get(1))
                .sorted()
                .toList();
    }

    private void fillLedger() {
        String crowded = IntStream.range(0, CommitLedger.MAX_RUNS)
                .mapToObj(i -> "run" + i + ":1:" + (1000 - i))
                .collect(Collectors.joining(","));
        plan.location()
                .load()
                .updateProperties()
                .set(CommitLedger.PROPERTY, crowded)
                .commit();
    }

    private StreamCommitter committer(TableOperations operations) {
        return new StreamCommitter(plan, operations, (keys, lookup) -> lookup.apply(FilePruner.NONE));
    }
}
