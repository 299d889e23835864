package io.flinklake.e2e.lifecycle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import java.util.List;
import org.apache.flink.core.execution.JobClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RebuildITCase extends LifecycleCase {
    private static final String REBUILD = "INSERT OVERWRITE t SELECT * FROM feed";

    @ParameterizedTest
    @ValueSource(strings = {KEYED, "(id BIGINT, v STRING) PARTITIONED BY (v)"})
    void aJobReplacesItsTargetOnlyWhenItStartsWithoutState(String target) throws Exception {
        declare(target);
        declareOther("feed", "(id BIGINT, v STRING)", "append-only=true");
        sql.run("INSERT INTO t VALUES (1, 'stale'), (2, 'stale')");
        sql.run("INSERT INTO feed VALUES (2, 'a')");
        LiveQuery downstream = stream("SELECT * FROM t").awaitRows("1|stale", "2|stale");
        checkpointEvery("100 ms");
        JobClient job = job(REBUILD);
        awaitTable(job, path, List.of("2|a"));

        stop(job);
        sql.run("INSERT INTO t VALUES (7, 'other')");
        sql.run("INSERT INTO feed VALUES (3, 'b')");
        job = job(REBUILD);

        awaitTable(job, path, List.of("2|a", "3|b", "7|other"));
        downstream.awaitRows("2|a", "3|b", "7|other");
    }

    @Test
    void aFailureAfterTheFirstCommitDoesNotOverwriteAgain() throws Exception {
        declare(KEYED);
        declareOther("feed", KEYED);
        sql.run("INSERT INTO t VALUES (1, 'stale')");
        sql.run("INSERT INTO feed VALUES (2, 'a'), (3, 'a')");
        checkpointEvery("100 ms");
        allowRestarts();
        JobClient job = job(REBUILD);
        awaitTable(job, path, List.of("2|a", "3|a"));

        failOver(job);
        sql.run("DELETE FROM feed WHERE id = 3");

        awaitTable(job, path, List.of("2|a"));
    }

    @Test
    void anEmptyInputEmptiesOnlyTheNamedPartition() {
        declare("(id BIGINT, v STRING) PARTITIONED BY (v)");
        declareOther("feed", "(id BIGINT)", "append-only=true");
        sql.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')");
        create("feed");
        checkpointEvery("100 ms");

        awaitTable(job("INSERT OVERWRITE t PARTITION (v = 'a') SELECT * FROM feed"), path, List.of("2|b"));
    }

    @Test
    void frozenRowsAreReplacedOnlyIfTheWaterlineIsNotEnforced() {
        declare(EVENTS, LATENESS);
        declareOther("feed", PLAIN);
        sql.run("INSERT INTO t VALUES (1, 0, %s), (2, 0, %s)", at(1), at(12));
        sql.run("INSERT INTO feed VALUES (2, 5, %s), (3, 5, %s)", at(12), at(2));
        checkpointEvery("100 ms");

        awaitFailure(job(REBUILD), "waterline");
        assertThat(sql.rows("SELECT id, v FROM t")).containsExactly("1|0", "2|0");
        job("INSERT OVERWRITE t /*+ OPTIONS('waterline.enforce' = 'false') */ SELECT * FROM feed");
        Eventually.holds(() -> assertThat(sql.rows("SELECT id, v FROM t")).containsExactly("2|5", "3|5"));
    }

    @Test
    void anOverwriteThatWouldLoseRowsIsRefused() {
        declare("(id BIGINT, v STRING) PARTITIONED BY (v)", "append-only=false");
        declareOther("keyed", KEYED);
        create("keyed");
        checkpointEvery("100 ms");

        assertThatThrownBy(() -> streaming.run("INSERT OVERWRITE t VALUES (1, 'a')"))
                .hasStackTraceContaining("it would replace all partitions");
        assertThatThrownBy(() -> job("INSERT OVERWRITE keyed SELECT * FROM keyed"))
                .hasStackTraceContaining("by a stream that reads it");
    }
}
