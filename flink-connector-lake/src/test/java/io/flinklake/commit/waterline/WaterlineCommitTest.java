package io.flinklake.commit.waterline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.commit.batch.StatementCommit;
import io.flinklake.commit.stream.PendingCommit;
import io.flinklake.commit.stream.StreamCommitter;
import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.FilePruner;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.DeclaredWaterline;
import io.flinklake.schema.Waterline;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.Inserts;
import io.flinklake.write.TableWriter;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WaterlineRules.Late;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.rowlevel.RowChanges;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The lateness is 10 ms, and each row's id is its time in milliseconds. */
class WaterlineCommitTest {
    private static final DeclaredWaterline DECLARED = new DeclaredWaterline("ts", Duration.ofMillis(10), null);

    @TempDir
    Path table;

    private String timeType = "TIMESTAMP(6)";
    private List<String> partitionKeys = List.of();
    private List<String> primaryKey = List.of();

    @ParameterizedTest
    @ValueSource(strings = {"TIMESTAMP(6)", "TIMESTAMP(9)", "TIMESTAMP_LTZ(6)", "TIMESTAMP_LTZ(9)"})
    void timesAreCutTowardThePastInEveryStoredType(String type) throws Exception {
        timeType = type;
        WritePlan plan = plan(DECLARED, Late.REFUSE);
        Inserts.insert(plan, rows(-100));

        Inserts.insert(plan, rows(-110));

        assertThat(level()).isEqualTo(-110);
        assertThatThrownBy(() -> Inserts.insert(plan, rows(-111)))
                .isInstanceOf(CommitRefusedException.class)
                .hasMessageContaining("1969-12-31 23:59:59.889")
                .hasMessageContaining("behind the waterline, 1969-12-31 23:59:59.890");
    }

    @Test
    void aRetryIsHeldToTheWaterlineOfTheWriterThatWon() throws Exception {
        WritePlan plan = plan(DECLARED, Late.REFUSE);
        Inserts.insert(plan, rows(100));
        StatementCommit commit =
                new StatementCommit(plan, outrunBy(plan, 200), "a", Inserts.write(plan, rows(100)), new RowChanges());

        assertThatThrownBy(commit::run).hasMessageContaining("behind the waterline, 1970-01-01 00:00:00.190");
    }

    @Test
    void aPlanFromBeforeTheWaterlineIsBoundByItAndARivalOneIsRefused() throws Exception {
        Inserts.insert(plan(DeclaredWaterline.NOTHING, Late.REFUSE), rows(100));
        WritePlan unaware = plan(DeclaredWaterline.NOTHING, Late.REFUSE);
        WritePlan rival = plan(new DeclaredWaterline("ts", Duration.ofMillis(99), null), Late.REFUSE);

        Inserts.insert(plan(DECLARED, Late.REFUSE), rows());

        assertThatThrownBy(() -> Inserts.insert(unaware, rows(89))).hasMessageContaining("behind the waterline");
        assertThatThrownBy(() -> Inserts.insert(rival, rows(100)))
                .hasMessageContaining("has stored a waterline with another column or lateness");
    }

    @Test
    void theFirstWriterCountsFilesThatAStreamMayHaveSeenBeforeTheyWent() throws Exception {
        WritePlan plain = plan(DeclaredWaterline.NOTHING, Late.REFUSE);
        Inserts.insert(plain, rows(100));
        Table other = plain.location().load();
        DataFile newest = Inserts.write(plain, rows(200)).get(0).toDataFile(other.spec(), 0);
        other.newAppend().appendFile(newest).commit();
        other.newDelete().deleteFile(newest).commit();

        assertThatThrownBy(() -> Inserts.insert(plan(DECLARED, Late.REFUSE), rows(150)))
                .hasMessageContaining("behind the waterline, 1970-01-01 00:00:00.190");
    }

    @Test
    void aRetryDropsByTheNewWaterlineAndLeavesNoFileBehind() throws Exception {
        partitionKeys = List.of("part");
        primaryKey = List.of("id");
        WritePlan plan = plan(DECLARED, Late.DROP);
        Inserts.insert(plan, rows(100));
        StreamCommitter committer = committer(plan, outrunBy(plan, 200));

        StreamCommitter.Counts counts =
                committer.commit(committer.seal("a", 1, Inserts.write(plan, rows(89, 189, 190, 300)), List.of()));

        assertThat(Inserts.readIds(table)).containsExactlyInAnyOrder(100L, 190L, 200L, 300L);
        assertThat(Inserts.read(table)).allMatch(row -> row.getField("part").equals(7));
        assertThat(counts.lateRows()).isEqualTo(2);
        assertThat(level()).isEqualTo(290);
        try (Stream<Path> files = Files.list(table.resolve("data"))) {
            assertThat(files.filter(file -> file.toString().endsWith(".parquet")))
                    .hasSize(3);
        }
    }

    @Test
    void aCommitThatDroppedRowsIsAppliedOnceThoughItsReplyIsLost() throws Exception {
        WritePlan plan = plan(DECLARED, Late.DROP);
        Inserts.insert(plan, rows(100));
        StreamCommitter committer = committer(plan, Inserts.intercept(plan, 1, commit -> {
            commit.run();
            throw new CommitStateUnknownException(new IOException("no reply"));
        }));
        PendingCommit pending = committer.seal("a", 1, Inserts.write(plan, rows(89, 90)), List.of());

        committer.commit(pending);
        committer(plan, plan.location().operations()).commit(pending);

        assertThat(Inserts.readIds(table)).containsExactlyInAnyOrder(90L, 100L);
    }

    @Test
    void aStreamCannotDeleteAFrozenKey() throws Exception {
        primaryKey = List.of("id");
        WritePlan plan = plan(DECLARED, Late.REFUSE);
        Inserts.insert(plan, rows(50, 100));
        StreamCommitter committer = committer(plan, plan.location().operations());
        try (TableWriter keys = plan.newKeyWriter()) {
            keys.write(rows(50).get(0));
            PendingCommit pending = committer.seal("a", 1, List.of(), keys.complete());

            assertThatThrownBy(() -> committer.commit(pending))
                    .hasMessageContaining("Cannot change or remove a row of table t with 1970-01-01 00:00:00.050");
        }
    }

    private WritePlan plan(DeclaredWaterline waterline, Late late) {
        DeclaredTable declared = new DeclaredTable(
                "t", Inserts.row("id BIGINT NOT NULL, ts %s, part INT".formatted(timeType)), partitionKeys, primaryKey);
        return WritePlan.of(
                TableLocation.ofPath(table.toString()),
                new WriteRequest(
                        declared,
                        3,
                        Optional.empty(),
                        Map.of(),
                        new WriteRequest.Insert(WriteRequest.Mode.APPEND, Map.of(), Set.of(), ZoneOffset.UTC),
                        new WaterlineRules.Request(waterline, late),
                        List.of()));
    }

    /** Another writer commits a row just ahead of the first attempt. */
    private static TableOperations outrunBy(WritePlan plan, long time) {
        return Inserts.intercept(plan, 1, commit -> {
            Inserts.insert(plan, rows(time));
            commit.run();
        });
    }

    private static StreamCommitter committer(WritePlan plan, TableOperations operations) {
        return new StreamCommitter(plan, operations, (keys, lookup) -> lookup.apply(FilePruner.NONE));
    }

    private long level() {
        TableLocation location = TableLocation.ofPath(table.toString());
        Table stored = location.load();
        return new WaterlineLevels(location, Waterline.storedIn(stored.properties())).current(stored);
    }

    /** Each lies just before the end of its millisecond. */
    private static List<RowData> rows(long... times) {
        List<RowData> rows = new ArrayList<>();
        for (long time : times) {
            rows.add(GenericRowData.of(time, TimestampData.fromEpochMillis(time, 999_000), 7));
        }
        return rows;
    }
}
