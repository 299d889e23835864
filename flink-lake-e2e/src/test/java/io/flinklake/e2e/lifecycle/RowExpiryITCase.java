package io.flinklake.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RowExpiryITCase extends LifecycleCase {
    private static final String NOW = "CAST(CURRENT_TIMESTAMP AS TIMESTAMP(3))";

    @ParameterizedTest
    @CsvSource({"TIMESTAMP(3), 2", "TIMESTAMP(6), 3", "TIMESTAMP(9), 3", "TIMESTAMP_LTZ(6), 2", "DATE, 3"})
    void onlyRowsThatAreTooOldLeaveAndWholeFilesAreNotRead(String type, int version) throws IOException {
        declare("(id INT, ts " + type + ")", "format-version=" + version);
        String aged = "CAST(TIMESTAMPADD(DAY, -%s, " + NOW + ") AS " + type + ")";
        sql.set("parallelism.default", "1");
        sql.run("INSERT INTO t VALUES (1, %s), (2, %s)", aged.formatted(400), aged.formatted(40));
        Path whole = Path.of(iceberg().files().get(0).file().location().replaceFirst("^file:", ""));
        sql.run(
                "INSERT INTO t VALUES (3, %s), (4, %s), (5, CAST(NULL AS %s))",
                aged.formatted(32), aged.formatted(28), type);
        Files.writeString(whole, "unreadable");

        assertThat(call("expire_rows", "30 d", "ts")).containsExactly("3|1");
        assertThat(sql.rows("SELECT id FROM t")).containsExactly("4", "5");
        long snapshot = snapshotId();
        assertThat(call("expire_rows", "30 d", "ts")).containsExactly("0|0");
        assertThat(snapshotId()).isEqualTo(snapshot);
    }

    @Test
    void underAWaterlineOnlyFrozenRowsLeaveAndStreamsKeepCountingThem() throws Exception {
        declare(EVENTS, LATENESS);
        sql.run("INSERT INTO t VALUES (1, 50, %s), (2, 10, %s), (3, 20, %s)", at(1), at(11), at(12));
        LiveQuery bounded = stream("SELECT MAX(v), COUNT(*) FROM t").awaitRows("50|3");
        LiveQuery mirror = stream("SELECT MAX(v), COUNT(*) FROM t /*+ OPTIONS('scan.expired-rows' = 'delete') */")
                .awaitRows("50|3");

        assertThat(call("expire_rows", "1 d")).containsExactly("1|0");
        call("compact");
        sql.run("UPDATE t SET v = 60 WHERE id = 2");

        bounded.awaitRows("60|3");
        mirror.awaitRows("60|2");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (9, 1, %s)", at(10)))
                .hasStackTraceContaining("behind the waterline");
    }

    @ParameterizedTest
    @CsvSource({"append-only=true, 3", "append-only=false, 2", "scan.expired-rows=keep, 3"})
    void aStreamRetractsOnlyRowsThatCouldStillHaveChanged(String option, String count) {
        declare("(id INT, ts TIMESTAMP(3))", option);
        sql.run("INSERT INTO t VALUES (1, %s), (2, %s)", at(1), NOW);
        LiveQuery counted = stream("SELECT COUNT(*), MAX(id) FROM t").awaitRows("2|2");

        call("expire_rows", "1 d", "ts");
        sql.run("INSERT INTO t VALUES (3, %s)", NOW);

        counted.awaitRows(count + "|3");
    }

    @Test
    void aStreamingSinkExpiresRowsWhileItUpserts() {
        declare(PLAIN, "expire.after=1 d", "expire.column=ts");
        declareOther("feed", PLAIN);
        create("t");
        sql.run("INSERT INTO feed VALUES (1, 1, %s), (2, 2, %s)", at(1), NOW);
        checkpointEvery("100 ms");
        JobClient job = job("INSERT INTO t SELECT * FROM feed");
        Eventually.holds(() -> assertThat(sql.rows("SELECT id, v FROM t")).containsExactly("2|2"));

        sql.run("UPDATE feed SET v = v + 10, ts = %s", NOW);

        Eventually.holds(() -> assertThat(sql.rows("SELECT id, v FROM t")).containsExactly("1|11", "2|12"));
        awaitRunning(job);
    }

    @Test
    void aMissingAgeOrColumnIsNamed() {
        declare(PLAIN);
        sql.run("INSERT INTO t VALUES (1, 1, %s)", at(1));
        checkpointEvery("100 ms");

        assertThatThrownBy(() -> call("expire_rows")).hasStackTraceContaining("Give 'older_than'");
        assertThatThrownBy(() -> call("expire_rows", "1 d")).hasStackTraceContaining("'expire.column'");
        assertThatThrownBy(() -> call("expire_rows", "1 d", "v"))
                .hasStackTraceContaining("'v': it is no stored date or timestamp");
        assertThatThrownBy(
                        () -> streaming.explain("INSERT INTO t /*+ OPTIONS('expire.after' = '1 d') */ SELECT * FROM t"))
                .hasStackTraceContaining("'expire.column'");
        assertThat(iceberg().rows()).hasSize(1);
    }
}
