package io.flinklake.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.Sql;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.core.execution.SavepointFormatType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Writes the archive for {@link SqlJobsITCase}. It must run on the main classes of release 0.1.0. */
@EnabledIfSystemProperty(named = "lake.test.store-sql-jobs", matches = "true")
class StoreSqlJobsITCase extends StreamCase {
    @Test
    void store(@TempDir Path folder) throws Exception {
        try (Release release = new Release(folder)) {
            release.open(sql);
            String polled = "'scan.discovery-interval' = '50 ms'";
            sql.run("CREATE TABLE orders (id INT PRIMARY KEY NOT ENFORCED, k INT, v INT) WITH (%s)", polled);
            sql.run("CREATE TABLE caps (id INT PRIMARY KEY NOT ENFORCED, cap INT) WITH (%s)", polled);
            sql.run("CREATE TABLE payments (k INT, v INT) WITH ('append-only' = 'true', %s)", polled);
            sql.run("INSERT INTO orders VALUES (1, 1, 1), (2, 1, 2), (3, 2, 3), (4, 4, 4)");
            sql.run("INSERT INTO caps VALUES (1, 5), (2, 5), (3, 5)");
            sql.run("INSERT INTO payments VALUES (1, 10), (1, 1), (2, 5), (3, 3)");
            for (SqlJob each : SqlJob.values()) {
                sql.run("CREATE TABLE %s (id INT PRIMARY KEY NOT ENFORCED, v INT)", each.table());
                JobClient job = release.open(Sql.streaming())
                        .set("execution.checkpointing.interval", "200 ms")
                        .environment()
                        .executeSql(each.insert())
                        .getJobClient()
                        .orElseThrow();
                Eventually.holds(() ->
                        assertThat(sql.rows("SELECT * FROM " + each.table())).isEqualTo(sql.rows(each.query)));
                String savepoint = job.stopWithSavepoint(
                                false, release.mount.uri() + "/", SavepointFormatType.CANONICAL)
                        .get();
                Files.move(
                        folder.resolve(savepoint.substring(savepoint.lastIndexOf('/') + 1)),
                        folder.resolve(each.name()));
            }
            release.pack(SqlJob.ARCHIVE);
        }
    }
}
