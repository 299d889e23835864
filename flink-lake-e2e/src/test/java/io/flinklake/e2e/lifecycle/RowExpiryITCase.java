package io.flinklake.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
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
        declare(EVENTS, LATENESS, "expire.after=1 d");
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

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "BIGINT | 1 | 0 | 9 | 1",
                "STRING | 'ann' | 'al' | 'zoe' | ann",
                "DECIMAL(20, 2) | 1.5 | 0.5 | 9 | 1.50",
                "BYTES | x'0a' | x'01' | x'ff' | x'0a'",
                "DATE | DATE '1960-01-02' | DATE '1960-01-01' | DATE '2000-01-01' | 1960-01-02"
            })
    void theKeyOfAnExpiredRowStaysFrozen(String type, String expired, String lower, String higher, String shown) {
        declare(EVENTS.replace("id BIGINT", "id " + type), LATENESS);
        sql.run("INSERT INTO t VALUES (%s, 50, %s), (%s, 10, %s)", expired, at(1), higher, at(12));
        LiveQuery groups = stream("SELECT COUNT(*), SUM(total) FROM (SELECT id, SUM(v) AS total FROM t GROUP BY id)")
                .awaitRows("2|60");
        assertThat(call("expire_rows", "1 d")).containsExactly("1|0");
        call("compact");
        call("remove_orphan_files", "0 s");

        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (%s, 1, %s)", expired, at(12)))
                .hasStackTraceContaining("primary key (" + shown + ")");
        assertThatThrownBy(() -> sql.run("UPDATE t SET id = %s", expired))
                .hasStackTraceContaining("a frozen row with that key has expired");
        sql.run("INSERT INTO t VALUES (%s, 1, %s)", lower, at(12));
        groups.awaitRows("3|61");

        call("reset_waterline");
        sql.run("INSERT INTO t VALUES (%s, 7, %s)", expired, at(12));
        assertThat(sql.rows("SELECT SUM(v) FROM t")).containsExactly("18");
        assertThat(path.resolve("_lake/tombstones").toFile().list()).isNullOrEmpty();
    }

    @Test
    void aStreamingSinkDivertsExactlyTheExpiredKeys() {
        numbers(4000);
        declare(EVENTS, LATENESS);
        Path late = declareOther("late", "(id BIGINT, _change_type STRING)");
        declareOther("feed", PLAIN);
        for (int round = 0; round < 5; round++) {
            sql.run("INSERT INTO t SELECT n, 1, %s FROM numbers WHERE MOD(n, 10) = %s", at(2 * round), round);
            call("expire_rows", "1 d");
        }
        assertThat(path.resolve("_lake/tombstones").toFile().list()).hasSizeBetween(1, 2);
        checkpointEvery("100 ms");
        create("feed");
        JobClient job = job("INSERT INTO t /*+ OPTIONS('waterline.on-late' = 'divert', 'waterline.late-table' = '"
                + late + "') */ SELECT * FROM feed");

        for (int round = 1; round <= 3; round++) {
            sql.run("INSERT INTO feed SELECT n, %s, %s FROM numbers", round, at(8));
            String onTime = "2400|4|" + 2400 * round;
            Eventually.holds(() -> assertThat(sql.rows("SELECT COUNT(*), MIN(MOD(id, 10)), SUM(v) FROM t"))
                    .containsExactly(onTime));
            String diverted = 1600 * round + "|3";
            Eventually.holds(() -> assertThat(sql.rows("SELECT COUNT(*), MAX(MOD(id, 10)) FROM late"))
                    .containsExactly(diverted));
        }
        awaitRunning(job);
    }

    @Test
    void anExpiredKeyIsFreeAfterItsRetentionOrOnceItIsForcedBack() {
        declare(EVENTS, LATENESS);
        declareOther("brief", EVENTS, LATENESS, "expire.key-retention=1 ms");
        for (String table : List.of("t", "brief")) {
            sql.run("INSERT INTO %s VALUES (1, 50, %s), (2, 10, %s)", table, at(1), at(12));
        }
        call("expire_rows", "1 d");
        sql.run("CALL paths.sys.expire_rows('%s', '1 d')", path.resolveSibling("brief"));

        sql.run("INSERT INTO t /*+ OPTIONS('waterline.enforce' = 'false') */ VALUES (1, 2, %s)", at(12));

        for (String table : List.of("t", "brief")) {
            sql.run("INSERT INTO %s VALUES (1, 3, %s)", table, at(12));
            assertThat(sql.rows("SELECT id, v FROM %s", table)).containsExactly("1|3", "2|10");
        }
    }
}
