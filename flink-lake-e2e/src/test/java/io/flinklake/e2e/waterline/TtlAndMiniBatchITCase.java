package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.e2e.Eventually;
import io.flinklake.e2e.LiveQuery;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TtlAndMiniBatchITCase extends RetentionCase {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {"1 s | \"\" | hashmap", "0 s | /*+ STATE_TTL('t' = '1 s') */ | rocksdb"})
    void anIdleKeyLosesItsState(String ttl, String hint, String backend) {
        fill();
        streaming.set("table.exec.state.ttl", ttl).set("state.backend.type", backend);
        LiveQuery query = stream("SELECT %s k, MAX(v), COUNT(DISTINCT v) FROM t GROUP BY k", hint)
                .awaitRows(batch("SELECT k, MAX(v), COUNT(DISTINCT v) FROM t GROUP BY k"));

        Eventually.holds(() -> assertThat(total(query.job, "rowsRetained")).isZero());
        sql.run("INSERT INTO t VALUES (1000, 1, -5, TIMESTAMP '2024-01-01 00:06:40')");

        Eventually.holds(() -> assertThat(query.log()).last().isEqualTo("+I 1|-5|1"));
    }

    @Test
    void aHintOfZeroOverridesTheSessionsTtl() {
        fill();
        streaming.set("table.exec.state.ttl", "1 ms");
        LiveQuery query = stream(EXTREMES.replace("SELECT", "SELECT /*+ STATE_TTL('t' = '0 s') */"))
                .awaitRows(batch(EXTREMES));

        insert("t", 400, 500);

        query.awaitRows(batch(EXTREMES));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                EXTREMES,
                "SELECT k, id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) AS n FROM t) WHERE n = 1"
            })
    void aMiniBatchEmitsFewChangesAndEndsWithoutAWatermark(String text) {
        fill();
        streaming
                .set("table.exec.mini-batch.enabled", "true")
                .set("table.exec.mini-batch.allow-latency", "300 ms")
                .set("table.exec.mini-batch.size", "1000");
        LiveQuery query = stream(text).awaitRows(batch(text));
        assertThat(query.log()).hasSizeLessThan(100);

        sql.run("DELETE FROM t WHERE id > 390");

        query.awaitRows(batch(text));
    }

    private void fill() {
        numbers(500);
        declare(KEYED_EVENTS, LATENESS);
        insert("t", 0, 400);
    }
}
