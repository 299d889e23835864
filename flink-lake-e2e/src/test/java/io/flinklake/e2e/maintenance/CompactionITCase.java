package io.flinklake.e2e.maintenance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.maintenance.Compaction;
import io.flinklake.maintenance.JobRunner;
import io.flinklake.maintenance.compact.Compactor;
import io.flinklake.metastore.TableLocation;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.graph.StreamGraph;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CompactionITCase extends MaintenanceCase {
    private static final Schema SCHEMA = new Schema(
            Types.NestedField.required(1, "id", Types.LongType.get()),
            Types.NestedField.optional(2, "v", Types.StringType.get()));

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void itPacksEachPartitionInItsOrderAndAStreamSeesNothing(int version) {
        numbers(300);
        declare(
                "(id BIGINT, p STRING, ts TIMESTAMP(6), tags ARRAY<STRING>) PARTITIONED BY (p)",
                "sort-by=id DESC",
                "format-version=" + version);
        for (int part = 0; part < 3; part++) {
            sql.run(
                    "INSERT INTO t SELECT n, NULLIF(CAST(MOD(n, 2) AS STRING), '1'), TIMESTAMP '2026-01-01 00:00:00.123456', ARRAY['a', NULL] FROM numbers WHERE MOD(n, 3) = %s",
                    part);
        }
        sql.run("DELETE FROM t WHERE id < 30");
        sql.run("CREATE INDEX by_id ON t (id)");
        List<String> before = iceberg().rows();
        LiveQuery stream = stream("SELECT id FROM t").awaitRows(batch("SELECT id FROM t"));
        int files = iceberg().files().size();

        assertThat(call("compact")).containsExactly(files + "|2|270|0");
        assertThat(iceberg().rows()).isEqualTo(before);
        assertThat(summary("total-delete-files")).isEqualTo("0");
        assertThat(sql.set("parallelism.default", "1").collect("SELECT id FROM t WHERE p = '0'"))
                .map(row -> row.<Long>getFieldAs(0))
                .isSortedAccordingTo(Comparator.reverseOrder());
        assertThat(sql.rows("SHOW INDEXES FROM t").get(0)).matches("by_id\\|id\\|\\|1\\|2\\|2\\|\\d+");
        assertThat(stored("_lake/indexes")).hasSize(2);
        assertThat(call("compact")).containsExactly("0|0|0|0");

        sql.run("DELETE FROM t WHERE id = 299");
        assertThat(stream.awaitRows(batch("SELECT id FROM t")).log()).hasSize(271);
    }

    @Test
    void rowsKeepTheirLineage() {
        declare(KEYED);
        sql.run("INSERT INTO t VALUES (3, 'c'), (1, 'a')");
        sql.run("INSERT INTO t VALUES (2, 'b'), (4, 'd')");
        sql.run("UPDATE t SET v = 'x' WHERE id = 3");
        List<String> before = lineage();
        assertThat(before).map(row -> row.split("\\|")[2]).containsExactly("1", "2", "3", "2");

        call("compact");
        assertThat(iceberg().files()).hasSize(1);
        assertThat(lineage()).isEqualTo(before);
    }

    @Test
    void aFilterLimitsItToTheFilesWithSuchRows() {
        declare("(id BIGINT, p STRING) PARTITIONED BY (p)");
        for (int id = 0; id < 2; id++) {
            sql.run("INSERT INTO t VALUES (%s, 'it''s'), (%<s, 'other')", id);
        }
        assertThat(call("compact", "`filter` => 'UPPER(p) = ''IT''''S'''")).containsExactly("2|1|2|0");
        assertThat(iceberg().files()).hasSize(3);
        assertThatThrownBy(() -> call("compact", "`filter` => 'nope = 1'"))
                .hasStackTraceContaining("Column 'nope' not found");
    }

    @Test
    void itAppliesAnotherWritersEqualityDeletes() {
        IcebergTable table = IcebergTable.create(path, SCHEMA, PartitionSpec.unpartitioned(), 2);
        table.append(List.of(table.row(1L, "a"), table.row(2L, "b")));
        table.deleteEqual(List.of("id"), table.row(1L, "a"));
        table.append(List.of(table.row(1L, "again")));

        assertThat(call("compact")).containsExactly("2|1|2|0");
        assertThat(table.rows()).containsExactly("1|again", "2|b");
        assertThat(summary("total-delete-files")).isEqualTo("0");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void deletesThatArriveMeanwhileMoveToTheNewFiles(int version) {
        declare("(id BIGINT NOT NULL, v STRING)", "sort-by=id DESC", "format-version=" + version);
        sql.run("INSERT INTO t VALUES (1, 'a'), (3, 'c'), (5, 'e')");
        sql.run("INSERT INTO t VALUES (2, 'b'), (4, 'd'), (6, 'f')");
        sql.run("DELETE FROM t WHERE id = 5");

        Compactor.Result done = compactAround(() -> {
            sql.run("DELETE FROM t WHERE id = 1");
            sql.run("UPDATE t SET v = 'new' WHERE id = 4");
            iceberg().deleteEqual(List.of("id"), iceberg().row(6L, "f"));
        });
        assertThat(done).isEqualTo(new Compactor.Result(2, 1, 5, 0));
        assertThat(iceberg().rows()).containsExactly("2|b", "3|c", "4|new").isEqualTo(sql.rows("SELECT * FROM t"));
    }

    @Test
    void anEqualityDeleteThatArrivesMeanwhileOutlivesAllItsFiles() {
        declare("(id BIGINT NOT NULL, v STRING)");
        sql.run("INSERT INTO t VALUES (1, 'a')");
        sql.run("INSERT INTO t VALUES (2, 'b')");

        compactAround(() -> {
            iceberg().deleteEqual(List.of("id"), iceberg().row(1L, "a"));
            sql.run("INSERT INTO t VALUES (3, 'c')");
        });
        assertThat(iceberg().rows()).containsExactly("2|b", "3|c");
        assertThat(call("compact")).containsExactly("3|1|2|0");
    }

    @Test
    void itGivesWayToARollbackAndToAnotherCompaction() {
        declare("(id BIGINT, v STRING)");
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        long whole = snapshotId();
        sql.run("DELETE FROM t WHERE id = 1");
        List<String> files = stored("data");

        assertThat(compactAround(() -> call("`rollback`", "snapshot_id => " + whole)))
                .isEqualTo(new Compactor.Result(0, 0, 0, 1));
        assertThat(iceberg().rows()).containsExactly("1|a", "2|b");
        assertThat(stored("data")).containsExactlyInAnyOrderElementsOf(files);

        sql.run("INSERT INTO t VALUES (3, 'c')");
        assertThat(compactAround(() -> call("compact"))).isEqualTo(new Compactor.Result(0, 0, 0, 2));
        assertThat(iceberg().rows()).containsExactly("1|a", "2|b", "3|c");
    }

    /** Lets something happen after a compaction has been planned, and before its job. */
    private Compactor.Result compactAround(Runnable meanwhile) {
        JobRunner jobs = new JobRunner() {
            @Override
            public int parallelism() {
                return 2;
            }

            @Override
            public StreamExecutionEnvironment newEnvironment() {
                return StreamExecutionEnvironment.getExecutionEnvironment();
            }

            @Override
            public JobClient submit(StreamGraph job) throws Exception {
                meanwhile.run();
                return newEnvironment().executeAsync(job);
            }
        };
        return Compaction.run(TableLocation.ofPath(path.toString()), jobs, any -> true);
    }

    /** By Iceberg's reader: the id, the row id and the sequence number of its last change. */
    private List<String> lineage() {
        org.apache.iceberg.Table table = iceberg().table();
        List<String> rows = new ArrayList<>();
        IcebergGenerics.read(table)
                .project(MetadataColumns.schemaWithRowLineage(table.schema()))
                .build()
                .forEach(row -> rows.add(row.get(0) + "|" + row.get(2) + "|" + row.get(3)));
        return rows.stream().sorted().toList();
    }
}
