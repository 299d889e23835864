package io.flinklake.e2e.longrun;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.StreamCase;
import io.flinklake.e2e.faults.Mount;
import java.util.List;
import java.util.Set;
import java.util.stream.LongStream;
import java.util.stream.StreamSupport;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** What a streaming sink keeps of a table's history, and what an idle stream costs. */
class HistoryITCase extends StreamCase {
    private static final String COLUMNS = "(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)";

    @Test
    void metadataStaysSmallOnTheDefaults() throws Exception {
        declare(COLUMNS);

        JobClient job = upserts(400);

        Table table = iceberg().table();
        assertThat(table.currentSnapshot().sequenceNumber()).isGreaterThan(380);
        assertThat(table.snapshots()).hasSize((int) table.currentSnapshot().sequenceNumber());
        assertThat(iceberg().rows()).hasSize(1000);
        assertThat(Disk.bytesIn(path.resolve("metadata"))).isLessThan(15_000_000);
        String id = job.getJobID().toString();
        assertThat(LakeCluster.scanCounts(id))
                .containsEntry("rowsCommitted", 4000L)
                .containsEntry("rowsRemoved", 3000L)
                .hasEntrySatisfying(
                        "bytesCommitted",
                        bytes -> assertThat(bytes).isBetween(400 * 500L, committed(table, "added-files-size")))
                .containsEntry("filesCommitted", committed(table, "added-data-files"));
    }

    @Test
    void theOldestSnapshotsGoBeyondTheMaximumExceptTaggedOnes() throws Exception {
        declare(COLUMNS, "sink.expire-snapshots.retain-max=10");
        sql.run("INSERT INTO t VALUES (-1, -1)");
        long tagged = snapshotId();
        iceberg().table().manageSnapshots().createTag("first", tagged).commit();

        upserts(45);

        assertThat(iceberg().table().snapshots()).hasSizeBetween(10, 30);
        assertThat(sql.rows("SELECT * FROM t /*+ OPTIONS('scan.tag' = 'first') */"))
                .containsExactly("-1|-1");
        assertThat(iceberg().rows()).hasSize(451);
    }

    @Test
    void anExistingTableKeepsItsMetadataFilesUntilItOptsIn() throws Exception {
        Schema schema = new Schema(
                List.of(
                        Types.NestedField.required(1, "id", Types.LongType.get()),
                        Types.NestedField.optional(2, "v", Types.LongType.get())),
                Set.of(1));
        IcebergTable.create(path, schema, PartitionSpec.unpartitioned(), 2);
        declare(COLUMNS);
        upserts(25);
        assertThat(path.resolve("metadata/v1.metadata.json")).exists();
        assertThat(iceberg().table().properties()).doesNotContainKey("write.metadata.delete-after-commit.enabled");

        declare(COLUMNS, "sink.expire-snapshots.enabled=true");
        upserts(25);

        assertThat(path.resolve("metadata/v1.metadata.json")).doesNotExist();
        assertThat(iceberg().table().properties()).containsEntry("lake.expire-snapshots", "true");
    }

    @Test
    void anIdleStreamOpensNoFileAndListsNoFolder() throws Exception {
        try (Mount mount = new Mount("idle", path.getParent())) {
            String ddl =
                    "CREATE TABLE t %s WITH ('connector' = 'lake', 'path' = '%s/t', 'scan.discovery-interval' = '10 ms')";
            sql.run(ddl, COLUMNS, mount.uri());
            streaming.run(ddl, COLUMNS, mount.uri());
            sql.run("INSERT INTO t VALUES (1, 1)");
            LiveQuery query = stream("SELECT * FROM t").awaitRows("1|1");

            Eventually.holds(() -> {
                long opened = mount.filesOpened();
                long listed = mount.foldersListed();
                long probed = mount.filesProbed();
                Eventually.holds(() -> assertThat(mount.filesProbed()).isGreaterThan(probed + 200));
                assertThat(mount.foldersListed()).isEqualTo(listed);
                assertThat(mount.filesOpened()).isEqualTo(opened);
            });

            sql.run("INSERT INTO t VALUES (1, 2)");
            query.awaitRows("1|2");
        }
    }

    /** Runs a job that upserts ten of a thousand keys in each checkpoint. */
    private JobClient upserts(int checkpoints) throws Exception {
        checkpointEvery("10 ms");
        List<RowData> rows = LongStream.range(0, 10L * checkpoints)
                .<RowData>mapToObj(n -> GenericRowData.of(n * 7 % 1000, n))
                .toList();
        streaming.set("parallelism.default", "1").run("DROP TABLE IF EXISTS changes");
        streaming.run("CREATE TABLE changes (id BIGINT, v BIGINT) %s", ScriptedTables.paced(rows, 10));
        JobClient job = job("INSERT INTO t SELECT * FROM changes");
        job.getJobExecutionResult().get();
        return job;
    }

    /** The sum of a count in the summaries of the checkpoints' snapshots. */
    private static long committed(Table table, String count) {
        return StreamSupport.stream(table.snapshots().spliterator(), false)
                .filter(snapshot -> !snapshot.operation().equals("replace"))
                .mapToLong(snapshot -> Long.parseLong(snapshot.summary().get(count)))
                .sum();
    }
}
