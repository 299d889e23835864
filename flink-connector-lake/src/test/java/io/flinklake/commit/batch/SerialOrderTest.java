package io.flinklake.commit.batch;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.commit.stream.StreamCommitter;
import io.flinklake.maintenance.compact.Compactor;
import io.flinklake.maintenance.compact.FileGroups;
import io.flinklake.maintenance.compact.RewritePlan;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.value.SortableValue;
import io.flinklake.vector.Batch;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.Inserts;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.OverwriteScope;
import io.flinklake.write.plan.SortColumn;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.rowlevel.CommitValidation;
import io.flinklake.write.rowlevel.FilePositions;
import io.flinklake.write.rowlevel.KeySearch;
import io.flinklake.write.rowlevel.RowChanges;
import io.flinklake.write.rowlevel.StatementKind;
import io.flinklake.write.rowlevel.TableRead;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.flink.runtime.operators.testutils.MockEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.iceberg.SortDirection;
import org.apache.iceberg.Table;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Interleaves statements, streaming commits and compactions at random, on real tables. Iceberg's reader must then find
 * what some serial order of the successful writes gives in a model.
 */
class SerialOrderTest {
    private static final int KEYS = 8;

    private static final KeySearch WITHOUT_INDEX = (keys, lookup) -> lookup.apply(FilePruner.NONE);

    private record Row(long id, long v) {}

    /** A write as a function from the rows before it to the rows after it. Null means that it is refused. */
    private interface Write extends UnaryOperator<List<Row>> {}

    /**
     * A statement that reads the rows with some ids.
     *
     * @param change gives each row's new version; null deletes the row
     * @param inserts whether ids without a row get one
     */
    private record Statement(
            StatementKind kind, Set<Long> ids, UnaryOperator<Row> change, boolean inserts, boolean bringsKeys) {
        List<Row> newRows(List<Row> read) {
            Stream<Row> changed =
                    read.stream().filter(this::changes).map(change).filter(Objects::nonNull);
            Stream<Row> inserted = ids.stream()
                    .filter(id -> inserts && read.stream().noneMatch(row -> row.id() == id))
                    .map(id -> new Row(id, 7));
            return Stream.concat(changed, inserted).toList();
        }

        boolean changes(Row row) {
            return ids.contains(row.id()) && (kind == StatementKind.INSERT || !row.equals(change.apply(row)));
        }
    }

    private record Running(Write write, StatementCommit commit) {}

    @TempDir
    Path path;

    private Random random;
    private boolean keyed;
    private WritePlan plan;
    private StreamCommitter stream;
    private long checkpoints;

    @ParameterizedTest
    @CsvSource({"true, 3", "true, 2", "false, 3"})
    void everyHistoryEqualsASerialOrder(boolean hasKey, int version) throws Exception {
        long seed = Long.getLong("lake.test.seed", 1);
        random = new Random(seed + version);
        keyed = hasKey;
        createTable(version);
        int rebased = 0;
        try (MockEnvironment task = MockEnvironment.builder().build()) {
            for (int round = 0; round < Integer.getInteger("lake.test.rounds", 20); round++) {
                rebased += playRound(new SortSpace(task, 0), "seed %s, round %s".formatted(seed, round));
            }
        }
        assertThat(rebased).as("statements that committed after a blind write").isGreaterThan(5);
    }

    /** A key that is deleted without ever having had a row leaves no trace in the table's files. */
    @Test
    void aMergeDoesNotInsertAKeyThatALaterCheckpointDeleted() throws Exception {
        keyed = true;
        createTable(3);
        commitCheckpoint(List.of(new Row(1, 1)), List.of());
        Running merge = begin(new Statement(StatementKind.MERGE, Set.of(1L, 2L), row -> new Row(1, 5), true, true));

        commitCheckpoint(List.of(new Row(1, 9)), List.of(2L));
        merge.commit().run();

        assertThat(stored()).containsExactly(new Row(1, 9));
    }

    private int playRound(SortSpace space, String name) throws Exception {
        List<Row> before = stored();
        List<Write> committed = new ArrayList<>();
        int statements = random.nextInt(3) == 0 ? 2 : 1;
        List<Running> running = new ArrayList<>();
        int blind = 0;
        int rebased = 0;
        for (int unstarted = statements; unstarted > 0 || !running.isEmpty(); ) {
            int action = running.isEmpty() ? 0 : random.nextInt(6);
            if (action == 0 && unstarted > 0) {
                running.add(begin(randomStatement(statements == 1)));
                unstarted--;
            } else if (action == 1) {
                compact(space);
            } else if (action < 5 && blind < 3) {
                committed.add(randomCheckpoint());
                blind++;
            } else {
                Running statement = running.remove(random.nextInt(running.size()));
                try {
                    statement.commit().run();
                    committed.add(statement.write());
                    rebased += Math.min(1, blind);
                } catch (CommitRefusedException e) {
                    // Beside blind writes alone, a statement may fail only as it would have failed by itself.
                    assertThat(statements == 2 || statement.write().apply(before) == null)
                            .as("%s: %s", name, e.getMessage())
                            .isTrue();
                }
            }
        }
        assertThat(outcomes(before, committed)).as(name).contains(stored());
        return rebased;
    }

    /** The rows after each order of the writes. */
    private static Set<List<Row>> outcomes(List<Row> rows, List<Write> writes) {
        Set<List<Row>> found = new HashSet<>(writes.isEmpty() ? Set.of(sorted(rows.stream())) : Set.of());
        for (int first = 0; first < writes.size(); first++) {
            List<Write> rest = new ArrayList<>(writes);
            List<Row> after = rest.remove(first).apply(rows);
            if (after != null) {
                found.addAll(outcomes(after, rest));
            }
        }
        return found;
    }

    private Statement randomStatement(boolean mayOverwrite) {
        Set<Long> ids = someIds(5);
        long shift = 1 + random.nextInt(KEYS - 1);
        UnaryOperator<Row> update = row -> new Row(row.id(), (row.v() * 31 + shift) % 1000);
        return switch (random.nextInt(mayOverwrite ? 5 : 4)) {
            case 0 -> new Statement(StatementKind.DELETE, ids, row -> row.v() % 3 > 0 ? null : row, false, false);
            case 1 ->
                new Statement(
                        StatementKind.UPDATE, ids, row -> row.v() % 3 > 0 ? update.apply(row) : row, false, false);
            case 2 ->
                new Statement(
                        StatementKind.UPDATE, ids, row -> new Row((row.id() + shift) % KEYS, row.v()), false, true);
            case 3 ->
                new Statement(StatementKind.MERGE, ids, row -> row.v() % 4 == 0 ? null : update.apply(row), true, true);
            default ->
                new Statement(
                        StatementKind.INSERT,
                        LongStream.range(0, KEYS).boxed().collect(Collectors.toSet()),
                        row -> row.v() % 2 == 0 ? null : new Row((row.id() + shift) % KEYS, row.v()),
                        false,
                        true);
        };
    }

    /** Does what the job of a statement does before its commit. An INSERT is an overwrite from the table itself. */
    private Running begin(Statement statement) throws IOException {
        Table table = plan.location().load();
        SnapshotScan scan = SnapshotScan.ofFields(plan.location(), table, List.of(1, 2));
        Filter filter = Filter.in(
                scan.leafColumns().get(0),
                ValueSet.of(statement.ids().stream().map(SortableValue::of).toList()));
        RowChanges changes = new RowChanges();
        List<Row> read = read(scan, filter, statement, changes.removed());
        List<Integer> keyIds = keyed && statement.bringsKeys() ? List.of(1) : List.of();
        boolean overwrites = statement.kind() == StatementKind.INSERT;
        CommitValidation validation = new CommitValidation(
                statement.kind(),
                overwrites ? List.of() : List.of(new TableRead(scan, filter, true)),
                keyIds,
                keyIds.isEmpty() ? null : SnapshotScan.ofFields(plan.location(), table, keyIds),
                false);
        OverwriteScope scope = overwrites
                ? new OverwriteScope.AsRead(new OverwriteScope.WrittenPartitions(), scan.snapshotId())
                : new OverwriteScope.Nothing();
        WritePlan write = new WritePlan(
                "t",
                plan.location(),
                plan.target(),
                plan.layout(),
                new WritePlan.Partitions(scope, true),
                validation,
                plan.waterline());
        List<WrittenFile> files = Inserts.write(plan, asData(statement.newRows(read)));
        changes.rowsWithSameKeys().addAll(validation.rowsWithSameKeys(files, WITHOUT_INDEX, 0));
        Write model = rows -> {
            List<Row> after = Stream.concat(
                            rows.stream().filter(row -> !statement.changes(row)), statement.newRows(rows).stream())
                    .toList();
            return keyed && after.stream().map(Row::id).distinct().count() < after.size() ? null : after;
        };
        return new Running(
                model,
                new StatementCommit(
                        write, plan.location().operations(), UUID.randomUUID().toString(), files, changes));
    }

    private static List<Row> read(SnapshotScan scan, Filter filter, Statement statement, FilePositions changed) {
        List<Row> rows = new ArrayList<>();
        try (TaskReader reader = new TaskReader(scan, new ScanCounts())) {
            for (FileTask file : scan.plan(filter, new ScanCounts())) {
                try (FileScan batches = reader.scan(file, RowScope.WHOLE_FILE, scan.leafColumns(), filter)) {
                    for (Batch batch = batches.next(); batch != null; batch = batches.next()) {
                        for (int i = 0; i < batch.size(); i++) {
                            List<SortableValue> values = batch.sortableValues(i);
                            Row row = new Row(
                                    values.get(0).asLong(), values.get(1).asLong());
                            rows.add(row);
                            if (statement.changes(row)) {
                                changed.of(file.path()).add((int) batch.position(i));
                            }
                        }
                    }
                }
            }
        }
        return rows;
    }

    private Write randomCheckpoint() throws Exception {
        Map<Boolean, List<Long>> deletes =
                someIds(3).stream().collect(Collectors.partitioningBy(id -> keyed && random.nextInt(3) == 0));
        List<Row> upserts = deletes.get(false).stream()
                .map(id -> new Row(id, random.nextInt(1000)))
                .toList();
        commitCheckpoint(upserts, deletes.get(true));
        return rows -> Stream.concat(
                        rows.stream()
                                .filter(row ->
                                        !keyed || deletes.values().stream().noneMatch(ids -> ids.contains(row.id()))),
                        upserts.stream())
                .toList();
    }

    private void commitCheckpoint(List<Row> upserts, List<Long> deletes) throws Exception {
        List<WrittenFile> keys = List.of();
        if (!deletes.isEmpty()) {
            try (TableWriter writer = plan.newKeyWriter()) {
                for (long id : deletes) {
                    writer.write(GenericRowData.of(id, 0L));
                }
                keys = writer.complete();
            }
        }
        stream.commit(stream.seal("run", ++checkpoints, Inserts.write(plan, asData(upserts)), keys));
    }

    private void compact(SortSpace space) throws Exception {
        RewritePlan rewrite = RewritePlan.of(
                plan.location(),
                plan.location().load(),
                Map.of(),
                (files, table, bytes) -> FileGroups.forCompaction(files, table, bytes));
        try (Compactor compactor = new Compactor(rewrite, space, new ReentrantLock())) {
            for (RewritePlan.Group group : rewrite.groups()) {
                compactor.rewrite(group);
            }
            compactor.commit();
            assertThat(compactor.failures()).isEmpty();
        }
    }

    private void createTable(int version) {
        WriteRequest request = new WriteRequest(
                new DeclaredTable(
                        "t", Inserts.row("id BIGINT NOT NULL, v BIGINT"), List.of(), keyed ? List.of("id") : List.of()),
                version,
                Optional.of(List.of(SortColumn.of("v", SortDirection.DESC))),
                Map.of(),
                new WriteRequest.Insert(WriteRequest.Mode.APPEND, Map.of(), Set.of(), ZoneOffset.UTC),
                WaterlineRules.Request.DEFAULT,
                List.of());
        plan = WritePlan.of(TableLocation.ofPath(path.toString()), request);
        stream = new StreamCommitter(plan, plan.location().operations(), WITHOUT_INDEX);
    }

    private Set<Long> someIds(int most) {
        return random.longs(most, 0, KEYS).boxed().collect(Collectors.toCollection(TreeSet::new));
    }

    private List<Row> stored() throws IOException {
        return sorted(Inserts.read(path).stream().map(row -> new Row(row.get(0, Long.class), row.get(1, Long.class))));
    }

    private static List<Row> sorted(Stream<Row> rows) {
        return rows.sorted(Comparator.comparingLong(Row::id).thenComparingLong(Row::v))
                .toList();
    }

    private static List<GenericRowData> asData(List<Row> rows) {
        return rows.stream().map(row -> GenericRowData.of(row.id(), row.v())).toList();
    }
}
