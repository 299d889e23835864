package io.flinklake.e2e.foreign;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.catalog.Backend;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * flink-lake and Iceberg's library take turns at random on table {@code t}. Table {@code u} keeps its rows in the data
 * folder of {@code t}. After each step both engines must read the model's rows, each retained snapshot must open, and a
 * running stream must add up to the table. docs/reliability.md has the command for a long run.
 */
@ExtendWith(LakeCluster.class)
class TakingTurnsITCase {
    private static final long SEED = Long.getLong("lake.test.seed", 1);
    private static final int STEPS = Integer.getInteger("lake.test.steps", 60);
    /** Each round has a new table. Formats and kinds of catalog alternate. */
    private static final int STEPS_PER_ROUND = Math.min(250, STEPS / 2);

    private static final Schema COLUMNS = new Schema(
            Types.NestedField.required(1, "id", Types.LongType.get()),
            Types.NestedField.optional(2, "v", Types.StringType.get()));

    private record Turn(String name, int weight, BooleanSupplier change) {}

    private final Map<Long, List<String>> rowsBySnapshot = new HashMap<>();
    private final List<String> log = new ArrayList<>();
    private Backend backend;
    private Sql sql;
    private Model model;
    private Model besideModel;
    private IcebergTable table;
    private IcebergTable beside;
    private LiveQuery stream;

    static IntStream rounds() {
        return IntStream.range(Integer.getInteger("lake.test.first-round", 0), STEPS / STEPS_PER_ROUND);
    }

    @ParameterizedTest
    @MethodSource("rounds")
    void bothEnginesAgreeAfterEveryStep(int round, @TempDir Path folder) throws Exception {
        start(round, folder);
        List<Turn> turns = turns().stream()
                .flatMap(turn -> Collections.nCopies(turn.weight(), turn).stream())
                .toList();
        try {
            while (log.size() < STEPS_PER_ROUND) {
                Turn turn = model.pick(turns);
                log.add(turn.name());
                if (turn.change().getAsBoolean()) {
                    check();
                } else {
                    log.remove(log.size() - 1);
                }
            }
        } catch (RuntimeException | AssertionError e) {
            throw new AssertionError("Seed %s, round %s, step %s, after %s".formatted(SEED, round, log.size(), log), e);
        } finally {
            backend.stop();
        }
    }

    private void start(int round, Path folder) throws Exception {
        model = new Model(new Random(new SplittableRandom(SEED * 1000 + round).nextLong()));
        besideModel = new Model(model.random);
        backend = new Backend(round % 4 == 0 || round % 4 == 3 ? Backend.Type.FILESYSTEM : Backend.Type.JDBC, folder);
        sql = open(Sql.batch());
        Map<String, String> format = Map.of("format-version", String.valueOf(2 + round % 2));
        table = IcebergTable.of(backend.iceberg.createTable(
                TableIdentifier.of("db", "t"), COLUMNS, PartitionSpec.unpartitioned(), format));
        beside = IcebergTable.of(backend.iceberg.createTable(
                TableIdentifier.of("db", "u"),
                COLUMNS,
                PartitionSpec.unpartitioned(),
                Map.of("write.data.path", table.path + "/data")));
        stream = new LiveQuery(open(Sql.streaming())
                .environment()
                .executeSql("SELECT id, v FROM t /*+ OPTIONS('scan.discovery-interval' = '50 ms') */"));
    }

    private Sql open(Sql session) {
        session.set("parallelism.default", "1");
        session.run("CREATE CATALOG lake WITH ('type' = 'lake', %s)", Backend.sql(backend.options));
        session.run("CREATE DATABASE IF NOT EXISTS lake.db");
        session.run("USE lake.db");
        return session;
    }

    private List<Turn> turns() {
        OurTurns we = new OurTurns(sql, model, table);
        TheirTurns they = new TheirTurns(table, model, rowsBySnapshot);
        return List.of(
                new Turn("we insert", 6, we::insert),
                new Turn("we delete", 4, we::delete),
                new Turn("we update", 2, we::update),
                new Turn("we merge", 2, we::merge),
                new Turn("we add a column", 2, we::addColumn),
                new Turn("we drop a column", 1, we::dropColumn),
                new Turn("we change the partitioning", 1, we::changePartitioning),
                new Turn("we compact", 2, we::compact),
                new Turn("we expire", 3, () -> streamIsAtTheEnd(they) && we.expire()),
                new Turn("we remove orphans", 3, we::removeOrphans),
                new Turn("we write the other table", 1, this::replaceBeside),
                new Turn("they append", 5, they::append),
                new Turn("they delete a position", 4, they::deletePosition),
                new Turn("they delete by key", 6, they::deleteOrUpsertByKey),
                new Turn("they rewrite", 2, they::rewrite),
                new Turn("they rewrite manifests", 1, they::rewriteManifests),
                new Turn("they add a column", 3, they::addColumn),
                new Turn("they rename or widen a column", 2, they::renameOrWidenColumn),
                new Turn("they drop a column", 3, they::dropColumn),
                new Turn("they change the partitioning", 5, they::changePartitioning),
                new Turn("they change the sort order", 1, they::changeSortOrder),
                new Turn("they move a tag or branch", 2, they::moveRef),
                new Turn("they expire", 2, () -> streamIsAtTheEnd(they) && they.expire()),
                new Turn("they write the other table", 1, new TheirTurns(beside, besideModel, Map.of())::append));
    }

    /** The last commits may have changed no row, so only a new row shows that the stream needs none of them any more. */
    private boolean streamIsAtTheEnd(TheirTurns they) {
        they.append();
        stream.awaitRows(model.stableRows());
        return true;
    }

    private boolean replaceBeside() {
        List<Model.Entry> rows = besideModel.newRows();
        sql.run("INSERT OVERWRITE u VALUES "
                + rows.stream().map(besideModel::sql).collect(Collectors.joining(", ")));
        besideModel.rows.clear();
        besideModel.put(rows);
        return true;
    }

    private void check() {
        Table state = table.table();
        if (state.currentSnapshot() != null) {
            rowsBySnapshot.put(state.currentSnapshot().snapshotId(), model.stableRows());
        }
        assertThat(table.rows()).as("Iceberg's reader").isEqualTo(model.wholeRows());
        assertThat(beside.rows()).as("Iceberg's reader, other table").isEqualTo(besideModel.wholeRows());
        List<Long> known = new ArrayList<>();
        for (Snapshot snapshot : state.snapshots()) {
            checkFilesExist(state, snapshot);
            if (rowsBySnapshot.containsKey(snapshot.snapshotId())) {
                known.add(snapshot.snapshotId());
            }
        }
        checkOurRows(known.isEmpty() ? null : model.pick(known));
        stream.awaitRows(model.stableRows());
    }

    private static void checkFilesExist(Table state, Snapshot snapshot) {
        for (FileScanTask file : IcebergTable.listOf(
                state.newScan().useSnapshot(snapshot.snapshotId()).planFiles())) {
            Stream.concat(
                            Stream.of(file.file().location()),
                            file.deletes().stream().map(DeleteFile::location))
                    .forEach(location -> assertThat(Path.of(location.replaceFirst("^file:", "")))
                            .exists());
        }
    }

    /** One job reads the table, the other table and a past snapshot. The first column tells them apart. */
    private void checkOurRows(Long pastSnapshot) {
        String nulls = model.extras.stream()
                .map(extra -> ", CAST(NULL AS " + extra.sqlType() + ")")
                .collect(Collectors.joining());
        String query = "SELECT 0, * FROM t UNION ALL SELECT 1, id, v" + nulls + " FROM u";
        String padding = "|NULL".repeat(model.extras.size());
        List<String> expected = new ArrayList<>();
        model.wholeRows().forEach(row -> expected.add("0|" + row));
        besideModel.stableRows().forEach(row -> expected.add("1|" + row + padding));
        if (pastSnapshot != null) {
            query += " UNION ALL SELECT 2, id, v%s FROM t /*+ OPTIONS('scan.snapshot-id' = '%s') */"
                    .formatted(nulls, pastSnapshot);
            rowsBySnapshot.get(pastSnapshot).forEach(row -> expected.add("2|" + row + padding));
        }
        assertThat(DuckDb.asRows(sql.collect(query))).as("our reader").containsExactlyInAnyOrderElementsOf(expected);
    }
}
