package io.flinklake.e2e.change;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.TableCase;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Changes one table, {@code t}, with SQL. Each look at its rows also holds Iceberg's own reader to the same answer. */
abstract class ChangeCase extends TableCase {
    /** Declares {@code numbers}, whose column {@code n} counts from 0. */
    void numbers(int count) {
        sql.run(
                "CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence', 'fields.n.start' = '0',"
                        + " 'fields.n.end' = '%s', 'number-of-rows' = '%s', 'rows-per-second' = '100000000', 'scan.parallelism' = '1')",
                count - 1, count);
    }

    List<String> rows() {
        List<String> rows = DuckDb.asRows(sql.collect("SELECT * FROM t"));
        assertThat(iceberg().rows()).as("by Iceberg's reader").isEqualTo(rows);
        return rows;
    }

    /** The last snapshot's rows inserted, updated and deleted. */
    List<Integer> summary() {
        Map<String, String> summary = iceberg().table().currentSnapshot().summary();
        return Stream.of("inserted", "updated", "deleted")
                .map(kind -> Integer.valueOf(summary.get("lake.rows-" + kind)))
                .toList();
    }

    void assertRefused(String statement, String... phrases) {
        long before = iceberg().table().currentSnapshot().snapshotId();
        Throwable failure = catchThrowable(() -> sql.run(statement));
        assertThat(failure).as(statement).isNotNull();
        for (String phrase : phrases) {
            assertThat(failure).hasStackTraceContaining(phrase);
        }
        assertThat(iceberg().table().currentSnapshot().snapshotId()).isEqualTo(before);
    }

    /** A counter of the lake scans in the job that ran a statement. */
    long counted(String metric, String statement) {
        String job = sql.run(statement).getJobClient().orElseThrow().getJobID().toString();
        return LakeCluster.scanCounts(job).get(metric);
    }
}
