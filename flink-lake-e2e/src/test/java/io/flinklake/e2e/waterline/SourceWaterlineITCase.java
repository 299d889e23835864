package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.StreamCase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SourceWaterlineITCase extends StreamCase {
    private static final String EVENTS = "(id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())";
    private static final String LATENESS = "waterline.lateness=1 h";

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            (ts TIMESTAMP(3))                                                               | 1 h  | the DDL has no WATERMARK
            (ts TIMESTAMP(3), WATERMARK FOR ts AS ts)                                       | 1 h  | Declare WATERMARK FOR ts AS SOURCE_WATERMARK()
            (n BIGINT, ts AS TO_TIMESTAMP_LTZ(n, 3), WATERMARK FOR ts AS SOURCE_WATERMARK()) | 1 h  | 'ts', a computed or metadata column
            (ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())                       | -1 h | Use a duration of 0 or more
            """)
    void aLatenessThatCannotHoldIsRefused(String definition, String lateness, String reason) {
        declare(definition, "waterline.lateness=" + lateness);

        assertThatThrownBy(() -> streaming.explain("SELECT * FROM t"))
                .hasStackTraceContaining("option 'waterline.lateness'")
                .hasStackTraceContaining(reason);
    }

    @Test
    void aSourceWatermarkNeedsALatenessOnlyInAStream() {
        declare(EVENTS);
        sql.run("INSERT INTO t VALUES (1, TIMESTAMP '2026-01-01 10:00:00')");

        assertThat(sql.rows("SELECT id FROM t")).containsExactly("1");
        assertThatThrownBy(() -> stream("SELECT * FROM t"))
                .hasStackTraceContaining("the table has no waterline. Set 'waterline.lateness'");
    }

    @Test
    void theWatermarkIsPushedBesideAFilter() {
        declare(EVENTS, LATENESS);
        sql.run("INSERT INTO t VALUES (1, TIMESTAMP '2026-01-01 10:00:00')");

        assertThat(streaming.explain("SELECT * FROM t WHERE id IN (1, 5)"))
                .containsPattern("filter=\\[OR.*watermark=\\[SOURCE_WATERMARK\\(\\)]");
        stream("SELECT id FROM t WHERE id IN (1, 5)").awaitRows("1");
    }
}
