package io.flinklake.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.DuckDb;
import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.apache.avro.file.DataFileReader;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.flink.core.execution.JobClient;
import org.apache.iceberg.TableProperties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ErasureITCase extends LifecycleCase {
    /** Every value of the person has this in it, and sorts first or last, so that bounds hold it too. */
    private static final String MARK = "gone";

    private static final String PEOPLE =
            "(email STRING, city STRING, note STRING, n BIGINT, PRIMARY KEY (email) NOT ENFORCED)";
    private static final String PERSON = "email = 'a-gone@x'";

    @ParameterizedTest
    @CsvSource({"2, false", "3, true", "2, true", "3, false"})
    void noFileHoldsAnyVersionOfTheRows(int version, boolean byCity) throws Exception {
        numbers(3000);
        if (byCity) {
            declare(
                    PEOPLE.replace("KEY (email)", "KEY (email, city)") + " PARTITIONED BY (city)",
                    "format-version=" + version);
        } else {
            declare(PEOPLE, "format-version=" + version, "partitioning=bucket(2, email)");
        }
        declareOther("feed", "(email STRING, city STRING, note STRING, n BIGINT)", "append-only=true");
        sql.run(
                "INSERT INTO t SELECT 'p' || CAST(n AS STRING) || '@x', 'c' || CAST(MOD(n, 3) AS STRING), 'n', n FROM numbers UNION ALL VALUES ('a-gone@x', 'a-gone-city', 'z-gone-1', 1)");
        iceberg()
                .table()
                .updateProperties()
                .set(TableProperties.WRITE_PARTITION_SUMMARY_LIMIT, "100")
                .commit();
        call("create_index", "by_note", "note", "email");
        sql.run("UPDATE t SET note = 'z-gone-2' WHERE " + PERSON);
        sql.run("DELETE FROM t WHERE n = 7");
        call("compact");
        iceberg().append(List.of(iceberg().row("q@x", "c1", "n", 9L)));
        sql.run("INSERT INTO feed VALUES ('a-gone@x', 'a-gone-city', 'z-gone-3', 1), ('p1@x', 'c1', 'new', 1)");
        checkpointEvery("100 ms");
        JobClient writer = job("INSERT INTO t SELECT * FROM feed");
        Eventually.holds(
                () -> assertThat(sql.rows("SELECT note FROM t WHERE " + PERSON)).containsExactly("z-gone-3"));
        List<String> others = batch("SELECT * FROM t WHERE NOT " + PERSON);
        assertThat(filesWith(MARK)).hasSizeGreaterThan(5);

        assertThat(call("erase", PERSON, "0 s").get(0)).startsWith("1|");

        assertThat(filesWith(MARK)).isEmpty();
        assertThat(filesWith("p2999@x")).isNotEmpty();
        awaitTable(writer, path, others);
        assertThat(sql.rows("SELECT email FROM t WHERE note = 'new'")).containsExactly("p1@x");
    }

    @Test
    void aRowThatAnotherEngineDeletedByItsKeyIsErasedToo() throws Exception {
        declare(PEOPLE);
        sql.run("INSERT INTO t VALUES ('a-gone@x', 'c', 'z-gone', 1), ('b@x', 'c', 'n', 2)");
        iceberg().deleteEqual(List.of("email"), iceberg().row("a-gone@x", null, null, null));

        assertThat(call("erase", PERSON, "0 s").get(0)).startsWith("0|");

        assertThat(filesWith(MARK)).isEmpty();
        assertThat(iceberg().rows()).containsExactly("b@x|c|n|2");
    }

    @Test
    void whatStillHoldsTheRowsIsNamedAndASecondCallFinishes() throws Exception {
        declare(PEOPLE);
        sql.run("INSERT INTO t VALUES ('a-gone@x', 'c', 'z-gone', 1), ('b@x', 'c', 'n', 2)");
        declareOther("copied", PEOPLE);
        checkpointEvery("100 ms");
        JobClient retired = job("INSERT INTO copied SELECT * FROM t /*+ OPTIONS('scan.consumer-id' = 'old job') */");
        Eventually.holds(() -> assertThat(iceberg().table().refs()).hasSizeGreaterThan(1));
        stop(retired);
        iceberg()
                .table()
                .manageSnapshots()
                .createTag("audit", snapshotId())
                .createBranch("trial", snapshotId())
                .commit();

        assertThatThrownBy(() -> call("erase", PERSON, "0 s"))
                .hasStackTraceContaining("branch 'trial', consumer 'old job', tag 'audit'");
        assertThat(iceberg().rows()).containsExactly("b@x|c|n|2");
        assertThatThrownBy(() -> call("drop_consumer", "other")).hasStackTraceContaining("Its consumers are [old job]");

        // A call that is killed leaves such a file. It was written after the rows were deleted.
        Files.createFile(path.resolve("data/unfinished.parquet"));
        call("drop_consumer", "old job");
        iceberg()
                .table()
                .manageSnapshots()
                .removeTag("audit")
                .removeBranch("trial")
                .commit();
        call("erase", PERSON, "0 s");
        assertThat(filesWith(MARK)).isEmpty();
    }

    @Test
    void aBoundedStreamOutlivesAnErasureOnlyIfItSkipsFrozenChanges() {
        declare(EVENTS, LATENESS);
        sql.run("INSERT INTO t VALUES (1, 50, %s), (2, 10, %s), (3, 30, %s)", at(1), at(12), at(12));
        String query = "SELECT MAX(v), COUNT(*) FROM t /*+ OPTIONS('scan.frozen-changes' = '%s') */";
        LiveQuery failing = stream(query, "fail").awaitRows("50|3");
        LiveQuery skipping = stream(query, "skip").awaitRows("50|3");
        LiveQuery plain = stream("SELECT id FROM t").awaitRows("1", "2", "3");

        call("erase", "id IN (1, 3)", "2 s");
        sql.run("INSERT INTO t VALUES (4, 60, %s)", at(12));

        failing.awaitFailure("'scan.frozen-changes'", "INSERT OVERWRITE");
        skipping.awaitRows("60|3");
        plain.awaitRows("2", "4");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (9, 1, %s)", at(10)))
                .hasStackTraceContaining("behind the waterline");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (1, 1, %s)", at(12)))
                .hasStackTraceContaining("has expired or was erased");
        sql.run("INSERT INTO t VALUES (3, 70, %s)", at(12));
        skipping.awaitRows("70|4");
    }

    @Test
    void tombstonesDoNotShowHowAnErasedKeyBegins() throws Exception {
        declare(EVENTS.replace("id BIGINT", "id STRING"), LATENESS);
        sql.run("INSERT INTO t VALUES ('z-gone@x', 1, %s), ('a', 1, %s)", at(1), at(12));
        String start = HexFormat.of().formatHex("z-gone".getBytes(StandardCharsets.UTF_8));
        call("expire_rows", "1 d");
        assertThat(filesWith(start)).isNotEmpty();
        Path leftByAKilledCall = Files.createFile(path.resolve("_lake/tombstones/unfinished.parquet"));
        Files.setLastModifiedTime(leftByAKilledCall, FileTime.from(Instant.now().minusSeconds(60)));

        call("erase", "id = 'z-gone@x'", "0 s");

        assertThat(filesWith(start)).isEmpty();
        assertThat(filesWith(MARK)).isEmpty();
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES ('z-gone@x', 1, %s)", at(12)))
                .hasStackTraceContaining("has expired");
    }

    @Test
    void anUncommittedFileThatMayHoldTheRowsIsNamed() throws IOException {
        declare(PEOPLE);
        sql.run("INSERT INTO t VALUES ('a-gone@x', 'c', 'z-gone', 1)");
        Files.setLastModifiedTime(
                Files.writeString(path.resolve("data/pending.parquet"), MARK),
                FileTime.from(Instant.now().minusSeconds(60)));

        assertThatThrownBy(() -> call("erase", PERSON, "0 s")).hasStackTraceContaining("pending.parquet");
    }

    @Test
    void aBadConditionErasesNothing() {
        declare(PEOPLE);
        sql.run("INSERT INTO t VALUES ('b@x', 'c', 'n', 2)");
        long snapshot = snapshotId();

        assertThatThrownBy(() -> call("erase", "mail = 'b@x'")).hasStackTraceContaining("'mail'");
        assertThatThrownBy(() -> call("erase", "")).hasStackTraceContaining("condition");
        assertThat(snapshotId()).isEqualTo(snapshot);
    }

    /** The files under the table whose name, bytes or decoded content hold a text. */
    private List<Path> filesWith(String text) throws Exception {
        List<Path> found = new ArrayList<>();
        try (Stream<Path> all = Files.walk(path);
                DuckDb duckDb = new DuckDb()) {
            for (Path file : all.toList()) {
                String content = Files.isDirectory(file) ? "" : decoded(file, duckDb);
                if ((path.relativize(file) + content).contains(text)) {
                    found.add(path.relativize(file));
                }
            }
        }
        return found;
    }

    private static String decoded(Path file, DuckDb duckDb) throws IOException {
        String bytes = Files.readString(file, StandardCharsets.ISO_8859_1);
        if (bytes.startsWith("PAR1")) {
            return bytes
                    + duckDb.rows(
                            "FROM read_parquet('%s', hive_partitioning = false)",
                            file.toString().replace("'", "''"));
        }
        StringBuilder records = new StringBuilder(bytes);
        if (bytes.startsWith("Obj")) {
            try (DataFileReader<Object> reader = new DataFileReader<>(file.toFile(), new GenericDatumReader<>())) {
                reader.forEach(records::append);
            }
        }
        return records.toString();
    }
}
