package io.flinklake.e2e.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.PlanReference;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Opens the tables, indexes, compiled plan and savepoint that each earlier release has stored. */
class StoredReleasesITCase extends StreamCase {
    @TempDir
    Path folder;

    static Stream<Path> archives() throws IOException {
        return Files.list(Release.ARCHIVES);
    }

    @ParameterizedTest
    @MethodSource("archives")
    void tablesAndIndexesGiveTheSameAnswersAndKeepTheirRules(Path archive) throws IOException {
        try (Release release = Release.unpack(archive, folder)) {
            release.open(sql);
            for (List<String> answer : release.records("answers.txt")) {
                assertThat(sql.rows(answer.get(0)))
                        .as(answer.get(0))
                        .isNotEmpty()
                        .isEqualTo(answer.subList(1, answer.size()));
            }
            assertThatThrownBy(() -> sql.run("DELETE FROM events WHERE id = 1"))
                    .hasStackTraceContaining("behind the waterline");
            assertThatThrownBy(() -> sql.run("DELETE FROM log")).hasStackTraceContaining("append-only");
            // The archives of 0.1.0 have no merging tables.
            if (Files.exists(folder.resolve("writes.txt"))) {
                for (List<String> write : release.records("writes.txt")) {
                    sql.run(write.get(0));
                    assertThat(sql.rows(write.get(1))).as(write.get(0)).isEqualTo(write.subList(2, write.size()));
                }
            }
        }
    }

    @ParameterizedTest
    @MethodSource("archives")
    void aCompiledPlanGoesOnFromItsSavepoint(Path archive) throws IOException {
        try (Release release = Release.unpack(archive, folder)) {
            release.open(sql);
            sql.run("INSERT INTO log VALUES (3)");
            sql.run("UPDATE events SET v = v + 3000 WHERE id BETWEEN 503 AND 520");
            sql.run("DELETE FROM events WHERE id >= 590");
            sql.run("INSERT INTO events VALUES (700, 1, 995, TIMESTAMP '2024-01-01 00:20:00')");

            restoreFrom(release.mount.uri() + "/savepoint");
            JobClient job = release.open(streaming)
                    .set("execution.checkpointing.interval", "200 ms")
                    .environment()
                    .executePlan(PlanReference.fromFile(folder.resolve("plan.json")))
                    .getJobClient()
                    .orElseThrow();
            awaitRunning(job);
            for (List<String> output : release.records("outputs.txt")) {
                List<String> expected = sql.rows(output.get(1).replaceAll("/\\*\\+.*?\\*/", ""));
                Eventually.holds(() -> assertThat(sql.rows("SELECT * FROM " + output.get(0)))
                        .as(output.get(0))
                        .isEqualTo(expected));
            }
            // The first snapshot is the savepoint's pending commit. A job that ignored the savepoint would have
            // committed all four rows at once.
            assertThat(release.mount.table("warehouse/default/copy_of_log").snapshots())
                    .map(snapshot -> snapshot.summary().get("added-records"))
                    .containsExactly("3", "1");
            job.cancel().join();
            job.getJobExecutionResult().exceptionally(cancelled -> null).join();
        }
    }
}
