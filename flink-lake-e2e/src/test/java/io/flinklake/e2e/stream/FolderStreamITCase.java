package io.flinklake.e2e.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.LiveQuery;
import io.flinklake.e2e.StreamCase;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;

/** A stream that follows a folder of Parquet files. */
class FolderStreamITCase extends StreamCase {
    private static final String FOLLOW = "scan.discovery-interval=50 ms";

    @Test
    void eachFileIsReadOnceAcrossFailuresAndARescale() throws Exception {
        Files.createDirectories(path);
        declare("(id BIGINT, part INT)", FOLLOW);
        Path copy = declareOther("copied", "(id BIGINT, part INT)");
        checkpointEvery("100 ms");
        streaming
                .set("restart-strategy.type", "fixed-delay")
                .set("restart-strategy.fixed-delay.attempts", "9")
                .set("restart-strategy.fixed-delay.delay", "10 ms");
        String insert = "INSERT INTO copied SELECT * FROM t WHERE part <> 2";
        JobClient job = job(insert);
        for (int file = 0; file < 12; file++) {
            land(
                    "part=%s/%s.parquet".formatted(file % 4, file),
                    "SELECT range AS id FROM range(%s, %s)".formatted(file * 5000, file * 5000 + 5000));
            if (file == 4) {
                awaitRunning(job);
                failOver(job);
            } else if (file == 8) {
                awaitRunning(job);
                stop(job);
                streaming.set("parallelism.default", "3");
                job = job(insert);
            }
        }

        awaitTable(job, copy, batch("SELECT * FROM t WHERE part <> 2"));
        assertThat(sql.rows("SELECT COUNT(*) FROM copied")).containsExactly("45000");
    }

    @Test
    void theWatermarkWaitsForAllFilesThatHaveLanded() throws Exception {
        String rows = "SELECT TIMESTAMP '2024-01-01' + to_minutes(range) AS ts FROM range(%s, %s)";
        land("a.parquet", rows.formatted(60, 150));
        Path unfinished = land("b.parquet", rows.formatted(0, 60));
        byte[] whole = Files.readAllBytes(unfinished);
        Files.write(unfinished, Arrays.copyOf(whole, 100));
        declare("(ts TIMESTAMP(3), WATERMARK FOR ts AS ts)", FOLLOW);
        LiveQuery all = stream("SELECT COUNT(*) FROM t");
        LiveQuery hours = stream(
                "SELECT HOUR(window_start), COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '1' HOUR) GROUP BY window_start, window_end");
        awaitRunning(hours.job);
        all.awaitRows("90");

        Files.write(unfinished, Arrays.copyOfRange(whole, 100, whole.length), StandardOpenOption.APPEND);
        hours.awaitRows("0|60", "1|60");
        land("c.parquet", rows.formatted(150, 181));
        hours.awaitRows("0|60", "1|60", "2|60");
    }

    @Test
    void theStreamOfASingleFileEnds() throws Exception {
        declareAt(land("a.parquet", "SELECT 1 AS id"), "single", "(id INT)", FOLLOW);

        assertThat(streaming.rows("SELECT * FROM single")).containsExactly("1");
    }

    @Test
    void aFileThatChangesOrNeverEndsIsNamed() throws Exception {
        land("a.parquet", "SELECT 1 AS id");
        declare("(id INT)", FOLLOW, "scan.unfinished-file-timeout=200 ms");
        LiveQuery first = stream("SELECT * FROM t").awaitRows("1");
        land("a.parquet", "SELECT range::INT AS id FROM range(99)");
        first.awaitFailure("a.parquet has changed since it was read");

        Files.writeString(path.resolve("b.parquet"), "PAR1");
        stream("SELECT * FROM t").awaitFailure("b.parquet is no complete Parquet file");
    }

    @Test
    void aFileUnderATemporaryNameIsReadOnlyOnceItIsRenamed() throws Exception {
        land("a.parquet", "SELECT 1 AS id");
        Path upload = land("b.parquet.tmp", "SELECT 2 AS id");
        declare("(id INT)", FOLLOW);
        LiveQuery query = stream("SELECT * FROM t").awaitRows("1");
        land("c.parquet", "SELECT 3 AS id");
        query.awaitRows("1", "3");
        Files.move(upload, path.resolve("b.parquet"));
        query.awaitRows("1", "2", "3");
    }

    @Test
    void theColumnsAreCheckedAgainstTheFirstFilesThatLand() throws Exception {
        Files.createDirectories(path);
        declare("(idd INT)", FOLLOW);
        LiveQuery query = stream("SELECT * FROM t");
        awaitRunning(query.job);
        land("a.parquet", "SELECT 1 AS id");
        query.awaitFailure("Cannot read column `idd`");
    }

    private Path land(String name, String query) throws Exception {
        Path draft = path.resolveSibling("draft.parquet");
        try (DuckDb duckDb = new DuckDb()) {
            duckDb.run("COPY (%s) TO '%s'", query, draft);
        }
        Files.createDirectories(path.resolve(name).getParent());
        return Files.move(draft, path.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }
}
