package io.flinklake.commit.batch;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Comparison;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.TimeTravel;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.write.Inserts;
import io.flinklake.write.Race;
import io.flinklake.write.plan.ChangePlan;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.rowlevel.ChangeRequest;
import io.flinklake.write.rowlevel.RowChanges;
import io.flinklake.write.rowlevel.StatementKind;
import io.flinklake.write.rowlevel.TableRead;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeleteCommitTest {
    private static final int ROUNDS = 12;
    private static final int SHARED_ROWS = 100;
    private static final DeclaredTable DECLARED =
            new DeclaredTable("t", Inserts.row("id BIGINT"), List.of(), List.of());
    private static final Map<String, String> EAGER = Map.of(
            "commit.retry.min-wait-ms", "0", "commit.retry.max-wait-ms", "5", "commit.retry.num-retries", "1000");

    @TempDir
    Path table;

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void twoProcessesThatRaceAppendsAndDeletesLoseNoCommitAndReviveNoRow(int version, @TempDir Path logs)
            throws Exception {
        Inserts.insert(
                WritePlan.of(TableLocation.ofPath(table.toString()), request(version)), Inserts.ids(0, SHARED_ROWS));

        List<String> acknowledged = Race.run(Racer.class, table, logs);

        Set<Long> expected = LongStream.range(0, SHARED_ROWS).boxed().collect(Collectors.toCollection(TreeSet::new));
        acknowledged.stream().filter(line -> line.startsWith("+")).forEach(line -> expected.add(Long.valueOf(line)));
        acknowledged.stream()
                .filter(line -> line.startsWith("-"))
                .forEach(line -> expected.remove(-Long.parseLong(line)));
        assertThat(acknowledged).hasSize(2 * ROUNDS * 4);
        assertThat(Inserts.readIds(table)).containsExactlyElementsOf(expected);
    }

    @Test
    void aDeleteThatIsRunAgainCommitsOnce() throws Exception {
        Inserts.insert(Inserts.plan(table, "id BIGINT", Map.of()), Inserts.ids(0, 3));
        StatementCommit delete = delete(table, 1);
        delete.run();
        Inserts.insert(Inserts.plan(table, "id BIGINT", Map.of()), Inserts.ids(1, 2));
        delete.run();
        assertThat(Inserts.readIds(table)).containsExactly(0L, 1L, 2L);
        assertThat(TableLocation.ofPath(table.toString()).load().snapshots()).hasSize(3);
    }

    /** Appends rows and deletes one of them, and deletes from the one file that both racers share. */
    static final class Racer {
        public static void main(String[] arguments) throws Exception {
            Path table = Path.of(arguments[0]);
            int racer = Integer.parseInt(arguments[1]);
            WritePlan append = Inserts.plan(table, "id BIGINT", EAGER);
            Race.awaitStart();
            for (int round = 0; round < ROUNDS; round++) {
                long first = 1000L * (racer + 1) + 2L * round;
                Inserts.insert(append, Inserts.ids(first, first + 2));
                System.out.printf("+%s%n+%s%n", first, first + 1);
                for (long id : new long[] {first, 1 + 2L * round + racer}) {
                    delete(table, id).run();
                    System.out.println(-id);
                }
            }
        }
    }

    /** What the job of {@code DELETE FROM t WHERE id = ...} hands to its committer. */
    private static StatementCommit delete(Path table, long id) {
        TableLocation location = TableLocation.ofPath(table.toString());
        SnapshotScan snapshot =
                (SnapshotScan) ScanTarget.open(location, DECLARED, TimeTravel.NOW, TimeOptions.AS_STORED);
        Filter filter =
                Comparison.EQUAL.of(ColumnRef.of(DECLARED.rowType(), 0), id).whenTrue();
        RowChanges changes = new RowChanges();
        try (TaskReader reader = new TaskReader(snapshot, new ScanCounts())) {
            snapshot.plan(filter, new ScanCounts())
                    .forEach(file -> changes.removed().of(file.path()).or(reader.positions(file, filter)));
        }
        ChangeRequest delete = new ChangeRequest(StatementKind.DELETE, RowType.of(), List.of());
        ChangePlan plan = ChangePlan.of(location, request(3), delete, List.of(new TableRead(snapshot, filter, true)));
        return new StatementCommit(
                plan.write(), location.operations(), UUID.randomUUID().toString(), List.of(), changes);
    }

    private static WriteRequest request(int version) {
        return new WriteRequest(
                DECLARED,
                version,
                Optional.empty(),
                EAGER,
                new WriteRequest.Insert(WriteRequest.Mode.APPEND, Map.of(), Set.of(), ZoneOffset.UTC),
                WaterlineRules.Request.DEFAULT,
                List.of());
    }
}
