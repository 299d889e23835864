package io.flinklake.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.IcebergTable;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DiversionITCase extends LifecycleCase {
    private static final String LATE = "(id BIGINT, v BIGINT, ts TIMESTAMP(3), _change_type STRING)";

    @ParameterizedTest
    @ValueSource(strings = {"drop", "divert"})
    void lateUpdatesAndDeletesLeaveTheFrozenRowsAndTheJobAlone(String policy) {
        declareTables(EVENTS, policy);
        declareOther("feed", PLAIN);
        sql.run(
                "INSERT INTO feed VALUES (1, 0, %s), (2, 0, %s), (3, 0, %s), (4, 0, %s), (5, 0, %s)",
                at(1), at(2), at(3), at(12), at(12));
        checkpointEvery("100 ms");
        JobClient job = job("INSERT INTO t SELECT * FROM feed");
        awaitRows("t", "1|0|1", "2|0|2", "3|0|3", "4|0|12", "5|0|12");

        sql.run("UPDATE feed SET v = 1 WHERE id IN (1, 4)");
        sql.run("DELETE FROM feed WHERE id IN (2, 5)");
        sql.run("UPDATE feed SET v = 2, ts = %s WHERE id = 3", at(12));
        sql.run("INSERT INTO feed VALUES (6, 3, %s), (7, 3, %s)", at(4), at(11));

        awaitRows("t", "1|0|1", "2|0|2", "3|0|3", "4|1|12", "7|3|11");
        if (policy.equals("divert")) {
            Eventually.holds(() -> assertThat(sql.rows("SELECT id, v, _change_type FROM late"))
                    .containsExactly("1|1|UPDATE_AFTER", "2|0|DELETE", "3|2|UPDATE_AFTER", "6|3|INSERT"));
        }
        awaitRunning(job);
    }

    /** Which rows are late depends on when the checkpoints fall, but each must end in exactly one of the tables. */
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void everyRowEndsInOneTableOnceAcrossFailuresAndRescaling(boolean keyed) throws Exception {
        numbers(12_000);
        declareTables(keyed ? EVENTS : EVENTS.replace(", PRIMARY KEY (id) NOT ENFORCED", ""), "divert");
        declareOther("feed", "(id BIGINT, v BIGINT, ts TIMESTAMP(3))", "append-only=true");
        sql.run("INSERT INTO t VALUES (-1, 0, %s)", at(0));
        create("feed");
        checkpointEvery("50 ms");
        allowRestarts();
        JobClient job = job("INSERT INTO t SELECT * FROM feed");
        for (int round = 0; round < 6; round++) {
            sql.run(
                    "INSERT INTO feed SELECT n, 0, TIMESTAMPADD(SECOND, CAST(n * 5 - MOD(n * 7919, 20000) AS INT), %s) FROM numbers WHERE n / 2000 = %s",
                    at(0), round);
            if (round % 2 == 0) {
                failOver(job);
            } else {
                stop(job);
                streaming.set("parallelism.default", String.valueOf(1 + round % 3));
                job = job("INSERT INTO t SELECT * FROM feed");
            }
        }

        Eventually.holds(() -> assertThat(sql.rows(
                        "SELECT COUNT(*), COUNT(DISTINCT id) FROM (SELECT id FROM t UNION ALL SELECT id FROM late)"))
                .containsExactly("12001|12001"));
        assertThat(IcebergTable.load(path.resolveSibling("late")).rows()).hasSizeBetween(1000, 11_000);
    }

    @Test
    void aLateTableThatDoesNotFitIsNamed() {
        declareTables(EVENTS, "divert");
        declareOther("late", "(id BIGINT, v STRING, ts TIMESTAMP(3), _change_type STRING)");
        sql.run("INSERT INTO late (id) VALUES (1)");
        String insert = "INSERT INTO t %s VALUES (1, 1, " + at(1) + ")";

        assertThatThrownBy(() -> streaming.explain(insert, ""))
                .hasStackTraceContaining("'waterline.late-table'")
                .hasStackTraceContaining("`v` BIGINT")
                .hasStackTraceContaining("v string");
        declare(EVENTS, LATENESS, "waterline.on-late=divert");
        assertThatThrownBy(() -> streaming.explain(insert, "")).hasStackTraceContaining("'waterline.late-table'");
        assertThatThrownBy(() -> streaming.explain(insert, "/*+ OPTIONS('waterline.late-table' = 'db.late') */"))
                .hasStackTraceContaining("Give a path");
    }

    private void declareTables(String definition, String policy) {
        String late = declareOther("late", LATE).toString();
        declare(definition, LATENESS, "waterline.on-late=" + policy, "waterline.late-table=" + late);
        create("t");
    }

    private void awaitRows(String table, String... rows) {
        Eventually.holds(() ->
                assertThat(sql.rows("SELECT id, v, HOUR(ts) FROM %s", table)).containsExactly(rows));
    }
}
