package io.flinklake.e2e.longrun;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.AbstractList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Statements and compaction beside a sink that commits as fast as it can. */
class BesideAStreamITCase extends StreamCase {
    /** The table's size. {@code -Dlake.test.rows=1000000} is the full-size run. */
    private static final int ROWS = Integer.getInteger("lake.test.rows", 50_000);

    /** Upserts of random even keys, with negative values. */
    private static final class Upserts extends AbstractList<RowData> {
        @Override
        public RowData get(int index) {
            return GenericRowData.of(2 * new SplittableRandom(index).nextLong(ROWS / 2), -1L - index);
        }

        @Override
        public int size() {
            return Integer.MAX_VALUE;
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 3})
    void everyStatementSucceeds(int version) throws Exception {
        numbers(ROWS);
        declare("(id BIGINT, v BIGINT, PRIMARY KEY (id) NOT ENFORCED)", "format-version=" + version);
        sql.run("INSERT INTO t SELECT n, 0 FROM numbers");
        checkpointEvery("10 ms");
        streaming.run("CREATE TABLE changes (id BIGINT, v BIGINT) %s", ScriptedTables.paced(new Upserts(), ROWS / 500));
        JobClient job = job("INSERT INTO t SELECT * FROM changes");
        Eventually.holds(() -> assertThat(count(job, "filesCompacted")).isPositive());

        int rounds = Integer.getInteger("lake.test.rounds", 1);
        for (int round = 0; round < rounds; round++) {
            sql.run("DELETE FROM t WHERE MOD(id, 2000) / 2 = %s", round);
            sql.run("UPDATE t SET v = v + 1 WHERE MOD(id, 200) IN (50, 51)");
            sql.run("MERGE INTO t USING (SELECT n FROM numbers WHERE MOD(n, 200) IN (60, 61)) s ON id = n"
                    + " WHEN MATCHED THEN UPDATE SET v = v + 1 WHEN NOT MATCHED THEN INSERT VALUES (n, 0)");
        }
        job.cancel().get();

        // The stream leaves the odd keys alone, so they show the statements' own effects.
        assertThat(sql.rows("SELECT COUNT(*), SUM(v) FROM t WHERE MOD(id, 2) = 1"))
                .containsExactly((ROWS / 2 - rounds * ROWS / 2000) + "|" + rounds * ROWS / 100);
        assertThat(sql.rows("SELECT COUNT(*) - COUNT(DISTINCT id) FROM t")).containsExactly("0");
    }

    @Test
    void writersShareTheCompactionWhichNeitherALargeRowNorADamagedFileStops() throws Exception {
        declare("(id INT, p INT, v STRING) PARTITIONED BY (p)", "sort-by=id");
        sql.run("INSERT INTO t VALUES (0, 0, REPEAT('x', 9000000)), (0, 1, 'a')");
        String damaged = iceberg().files().stream()
                .filter(file -> file.partition().get(0, Integer.class) == 1)
                .findFirst()
                .orElseThrow()
                .file()
                .location();
        Files.writeString(Path.of(damaged.substring("file:".length())), "no Parquet");
        checkpointEvery("10 ms");
        List<RowData> rows = new AbstractList<>() {
            @Override
            public RowData get(int index) {
                return GenericRowData.of(index + 1, index % 10, StringData.fromString("b"));
            }

            @Override
            public int size() {
                return Integer.MAX_VALUE;
            }
        };
        streaming.run("CREATE TABLE changes (id INT, p INT, v STRING) %s", ScriptedTables.paced(rows, 20));

        JobClient job = job("INSERT INTO t /*+ OPTIONS('sink.parallelism' = '3') */ SELECT * FROM changes");

        Eventually.holds(() -> {
            assertThat(compactedPartitions()).hasSize(10);
            assertThat(count(job, "compactionTasks")).isPositive();
        });
        Map<String, Object> gauges = LakeCluster.gauges(job.getJobID().toString());
        assertThat(count(job, "upkeepFailures")).isPositive();
        assertThat((Long) gauges.get("liveFiles")).isBetween(10L, 400L);
        assertThat((Long) gauges.get("snapshots")).isGreaterThan(10);
        assertThat(sql.rows("SELECT CHAR_LENGTH(v) FROM t WHERE p = 0 AND id = 0"))
                .containsExactly("9000000");
        assertThat(iceberg().files())
                .filteredOn(file -> file.partition().get(0, Integer.class) == 0)
                .noneMatch(file -> file.file().recordCount() == 1 && file.file().fileSequenceNumber() == 1);
    }

    private Set<Integer> compactedPartitions() {
        return IcebergTable.besideOtherWriters(path).files().stream()
                .filter(file -> file.file().recordCount() > 10)
                .map(file -> file.partition().get(0, Integer.class))
                .collect(Collectors.toSet());
    }

    private static long count(JobClient job, String counter) {
        return LakeCluster.values(job.getJobID().toString(), counter).sum();
    }
}
