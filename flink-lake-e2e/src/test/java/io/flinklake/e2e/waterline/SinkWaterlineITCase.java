package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LakeCluster;
import io.flinklake.e2e.StreamCase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.table.api.TableResult;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SinkWaterlineITCase extends StreamCase {
    private static final String COLUMNS = "id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK()";
    private static final String KEYED_EVENTS = "(" + COLUMNS + ", PRIMARY KEY (id) NOT ENFORCED)";
    private static final String LATENESS = "waterline.lateness=1 h";
    private static final String DROP = "waterline.on-late=drop";

    @ParameterizedTest
    @CsvSource({"waterline.on-late=drop, 2, 1", "waterline.enforce=false, 3, 0"})
    void aJobThatFailedOnALateRowIsRestoredAsItsMessageSays(String cure, int rows, long dropped) throws IOException {
        declare("(" + COLUMNS + ")", LATENESS, "append-only=true");
        declareOther("input", "(id BIGINT, ts TIMESTAMP(3))", "append-only=true");
        sql.run("INSERT INTO t VALUES (1, %s)", at(12));
        sql.run("INSERT INTO input VALUES (2, %s), (3, %s)", at(10), at(11));
        checkpointEvery("100 ms");
        streaming.set("execution.checkpointing.externalized-checkpoint-retention", "RETAIN_ON_CANCELLATION");

        awaitFailure(
                job("INSERT INTO t SELECT * FROM input"),
                "2026-01-01 10:00:00.000 in column 'ts': it lies behind the waterline, 2026-01-01 11:00:00.000",
                "Restore the job from its last checkpoint with 'waterline.on-late' = 'divert' or 'drop'");
        assertThat(iceberg().rows()).hasSize(1);

        restoreFrom(lastCheckpoint());
        declare("(" + COLUMNS + ")", LATENESS, "append-only=true", cure);
        JobClient restored = job("INSERT INTO t SELECT * FROM input");

        Eventually.holds(() -> {
            assertThat(iceberg().rows()).hasSize(rows);
            assertThat(dropped(restored)).isEqualTo(dropped);
        });
    }

    @Test
    void aDroppedRowDisplacesNoOtherAndAFrozenRowIsNotReplaced() {
        declare(KEYED_EVENTS, LATENESS, DROP);
        sql.run("INSERT INTO t VALUES (1, %s), (2, %s)", at(1), at(12));
        streaming.set("parallelism.default", "1");

        TableResult result = streaming.run(
                "INSERT INTO t VALUES (1, %s), (2, %s), (3, %s), (3, %s), (4, %s)",
                at(13), at(2), at(11), at(3), at(14));

        assertThat(sql.rows("SELECT id, HOUR(ts) FROM t")).containsExactly("1|1", "2|12", "3|11", "4|14");
        assertThat(dropped(result.getJobClient().orElseThrow())).isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "CAST(NULL AS TIMESTAMP(3))      | NULL in column 'ts'",
                "TIMESTAMP '2999-01-01 00:00:00' | ahead of the clock"
            })
    void theWriterRefusesABadTimeBeforeAnyCheckpoint(String time, String reason) {
        declare("(" + COLUMNS + ")", LATENESS, DROP);

        awaitFailure(job("INSERT INTO t VALUES (1, " + time + ")"), reason, "StreamWriteOperator.processElement");
    }

    private String lastCheckpoint() throws IOException {
        try (Stream<Path> files = Files.walk(path.resolveSibling("checkpoints"))) {
            return files.filter(file -> file.endsWith("_metadata"))
                    .map(Path::getParent)
                    .max(Comparator.comparing(folder ->
                            Long.valueOf(folder.getFileName().toString().substring("chk-".length()))))
                    .orElseThrow()
                    .toUri()
                    .toString();
        }
    }

    private static Long dropped(JobClient job) {
        return LakeCluster.scanCounts(job.getJobID().toString()).get("lateRowsDropped");
    }

    private static String at(int hour) {
        return "TIMESTAMP '2026-01-01 %02d:00:00'".formatted(hour);
    }
}
