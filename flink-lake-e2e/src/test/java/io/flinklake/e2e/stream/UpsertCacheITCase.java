package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.ScriptedTables;
import io.flinklake.e2e.StreamCase;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Upserts whose writers look up their own keys. The model is a map, and Iceberg's reader gives the table. */
class UpsertCacheITCase extends StreamCase {
    private static final int KEYS = 2000;

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "PRIMARY KEY (id) NOT ENFORCED); ; key-cache.size=10 gb",
                "PRIMARY KEY (name, id) NOT ENFORCED); ; sort-by=id DESC, name",
                "PRIMARY KEY (name) NOT ENFORCED) PARTITIONED BY (p); ; key-cache.size=30 kb",
                "PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (p); PARTITION (p = 1); format-version=2"
            })
    void eachWriterFindsTheRowsThatItsKeysReplace(String key, String partition, String option) throws Exception {
        declare("(id BIGINT, name STRING, v BIGINT, p BIGINT, " + key, option);
        Random random = new Random(1);
        List<RowData> log = new ArrayList<>();
        Map<Long, String> model = new HashMap<>();
        for (long version = 0; version < 12 * 500; version++) {
            long id = version % 10 == 0 ? 7 : random.nextInt(KEYS);
            long p = partition == null ? random.nextInt(3) : 1;
            log.add(GenericRowData.of(id, StringData.fromString("n" + id), version, p));
            model.put(id, "%s|n%s|%s|%s".formatted(id, id, version, p));
        }
        streaming.run(
                "CREATE TABLE changes (id BIGINT, name STRING, v BIGINT, p BIGINT) %s", ScriptedTables.paced(log, 500));
        checkpointEvery("50 ms");
        streaming.set("parallelism.default", "1");

        JobClient job = job("INSERT INTO t /*+ OPTIONS('sink.parallelism' = '3') */ %s FROM changes"
                .formatted(partition == null ? "SELECT *" : partition + " SELECT id, name, v"));
        job.getJobExecutionResult().get();

        assertHolds(job, path, List.copyOf(model.values()));
        String id = job.getJobID().toString();
        assertThat(LakeCluster.values(id, "keyCacheHits")).hasSize(3).allMatch(hits -> hits > 0);
        // A writer that gives up leaves its keys to the committer, and does not count them.
        assertThat(LakeCluster.values(id, "keyCacheHits").sum()
                        + LakeCluster.values(id, "keyCacheMisses").sum())
                .isEqualTo(LakeCluster.values(id, "rowsCommitted").sum());
    }

    @Test
    void aBatchUpsertOfManyKeysAcrossPartitionsReplacesEachOnce() {
        numbers(800_000);
        declare("(id STRING, v BIGINT, p BIGINT, PRIMARY KEY (id) NOT ENFORCED) PARTITIONED BY (p)");
        sql.set("parallelism.default", "1");
        sql.run("INSERT INTO t SELECT CAST(n AS STRING), 0, MOD(n, 3) FROM numbers WHERE n < 30000");
        sql.run("DELETE FROM t WHERE id = '15'");

        sql.run("INSERT INTO t SELECT CAST(n AS STRING), 1, MOD(n, 7) FROM numbers WHERE n >= 10");

        assertThat(batch("SELECT v, COUNT(*) FROM t GROUP BY v")).containsExactly("0|10", "1|799990");
    }
}
