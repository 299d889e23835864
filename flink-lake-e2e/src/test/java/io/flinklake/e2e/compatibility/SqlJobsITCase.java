package io.flinklake.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A savepoint of release 0.1.0 restores under the same SQL, unless that release planned the query wrongly. */
class SqlJobsITCase extends StreamCase {
    @TempDir
    Path folder;

    @Test
    void aJobWithARightPlanGoesOnWithItsState() throws IOException {
        try (Release release = Release.unpack(SqlJob.ARCHIVE, folder)) {
            release.open(sql);
            sql.run("INSERT INTO orders VALUES (2, 2, 1), (5, 3, 7)");
            sql.run("DELETE FROM orders WHERE id = 3");
            sql.run("INSERT INTO caps VALUES (1, 6), (5, 9)");
            sql.run("INSERT INTO payments VALUES (1, -9), (3, 1), (3, 1), (4, 1)");

            for (SqlJob each : jobs(SqlJob.Plan.RIGHT)) {
                JobClient job = restore(release, each);
                List<String> expected = sql.rows(each.query);
                Eventually.holds(() -> assertThat(sql.rows("SELECT * FROM " + each.table()))
                        .as(each.name())
                        .isEqualTo(expected));
                job.cancel().join();
                job.getJobExecutionResult().exceptionally(cancelled -> null).join();
            }
        }
    }

    @Test
    void aJobWithAWrongPlanIsRefusedWithTheUpgradeStep() throws IOException {
        try (Release release = Release.unpack(SqlJob.ARCHIVE, folder)) {
            for (SqlJob each : jobs(SqlJob.Plan.WRONG)) {
                assertThatThrownBy(() -> restore(release, each), each.name())
                        .hasMessageContainingAll("Cannot restore this job", "0.1.0", "without the savepoint");
            }
        }
    }

    private static List<SqlJob> jobs(SqlJob.Plan plan) {
        return Stream.of(SqlJob.values()).filter(job -> job.plan == plan).toList();
    }

    private static JobClient restore(Release release, SqlJob job) {
        return release.open(Sql.streaming())
                .set("execution.checkpointing.interval", "200 ms")
                // From 2.3 on, Flink asks for an ON CONFLICT clause unless it can derive the table's key.
                .set("table.exec.sink.require-on-conflict", "false")
                .set("execution.state-recovery.path", release.mount.uri() + "/" + job.name())
                .environment()
                .executeSql(job.insert())
                .getJobClient()
                .orElseThrow();
    }
}
