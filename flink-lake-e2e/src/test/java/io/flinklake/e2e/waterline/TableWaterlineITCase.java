package io.flinklake.e2e.waterline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.e2e.IcebergTable;
import io.flinklake.e2e.StreamCase;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The stored waterline, and batch statements against it. */
class TableWaterlineITCase extends StreamCase {
    private static final String EVENTS =
            "(id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK(), PRIMARY KEY (id) NOT ENFORCED)";
    private static final String LATENESS = "waterline.lateness=1 h";
    private static final String UNENFORCED = "/*+ OPTIONS('waterline.enforce' = 'false') */";
    private static final String LEVEL = "lake.waterline.level-ms";

    @ParameterizedTest
    @ValueSource(strings = {"full", "none"})
    void noStatementAddsOrRemovesAFrozenRow(String metrics) {
        declare(EVENTS, LATENESS, "waterline.on-late=drop", "write.metadata.metrics.default=" + metrics);
        sql.run("INSERT INTO t VALUES (1, %s), (2, %s), (3, %s)", at("10:59:59.999"), at("11:00:00"), at("12:00:00"));
        long before = snapshotId();

        for (String statement : List.of(
                "INSERT INTO t VALUES (4, " + at("10:59:59.999") + ")",
                "INSERT INTO t VALUES (1, " + at("12:00:00") + ")",
                "INSERT OVERWRITE t VALUES (4, " + at("12:00:00") + ")",
                "DELETE FROM t",
                "UPDATE t SET ts = " + at("10:59:59.999") + " WHERE id = 3",
                "MERGE INTO t USING (VALUES (1)) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE")) {
            assertThatThrownBy(() -> sql.run(statement), statement)
                    .hasStackTraceContaining("default_database.t with 2026-01-01 10:59:59.999 in column 'ts': it lies"
                            + " behind the waterline, 2026-01-01 11:00:00.000")
                    .hasStackTraceContaining(UNENFORCED);
        }
        assertThat(snapshotId()).isEqualTo(before);

        sql.run("UPDATE t SET id = 5 WHERE id = 2");
        assertThat(sql.rows("SELECT id FROM t")).containsExactly("1", "3", "5");
    }

    @Test
    void aHintLetsEachStatementChangeFrozenRowsButWriteNoBadTime() {
        declare(EVENTS, LATENESS);
        sql.run("INSERT INTO t VALUES (1, %s), (2, %s), (9, %s)", at("01:00:00"), at("02:00:00"), at("12:00:00"));

        sql.run("INSERT INTO t %s VALUES (3, %s)", UNENFORCED, at("03:00:00"));
        sql.run("DELETE FROM t %s WHERE id IN (1, 9)", UNENFORCED);
        sql.run("UPDATE t %s SET id = 4 WHERE id = 2", UNENFORCED);
        sql.run("MERGE INTO t %s USING (VALUES (3)) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE", UNENFORCED);

        assertThat(sql.rows("SELECT id FROM t")).containsExactly("4");
        assertThat(iceberg().table().properties()).containsEntry(LEVEL, millis("11:00:00"));
        assertThatThrownBy(() -> sql.run("INSERT INTO t %s (id) VALUES (5)", UNENFORCED))
                .hasStackTraceContaining("Cannot write a row with NULL in column 'ts'");
        assertThatThrownBy(() -> sql.run("INSERT INTO t %s VALUES (5, TIMESTAMP '2999-01-01 00:00:00')", UNENFORCED))
                .hasStackTraceContaining("2999-01-01 00:00:00.000 in column 'ts'")
                .hasStackTraceContaining("more than 1 d ahead of the clock")
                .hasStackTraceContaining("'waterline.max-ahead'");
    }

    @Test
    void onceStoredItBindsEveryDdlAndSurvivesARollback() {
        declare("(id BIGINT, ts TIMESTAMP(3), other TIMESTAMP(3))");
        sql.run("INSERT INTO t (id, ts) VALUES (1, %s), (2, %s)", at("01:00:00"), at("05:00:00"));
        long first = snapshotId();
        declare("(id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())", LATENESS);
        sql.run("INSERT INTO t VALUES (3, %s)", at("12:00:00"));
        Map<String, String> stored = Map.of(
                "lake.waterline.field-id",
                "2",
                "lake.waterline.lateness-ms",
                "3600000",
                "lake.waterline.max-ahead-ms",
                "86400000",
                LEVEL,
                millis("11:00:00"));
        assertThat(iceberg().table().properties()).containsAllEntriesOf(stored);
        assertThat(iceberg().table().currentSnapshot().summary()).containsAllEntriesOf(stored);

        iceberg().table().manageSnapshots().rollbackTo(first).commit();
        declare("(id BIGINT)");
        assertThatThrownBy(() -> sql.run("DELETE FROM t WHERE id = 2"))
                .hasStackTraceContaining("behind the waterline, 2026-01-01 11:00:00.000");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (4)")).hasStackTraceContaining("NULL in column 'ts'");

        declare("(ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())", "waterline.lateness=2 h");
        assertThatThrownBy(() -> sql.run("INSERT INTO t VALUES (%s)", at("13:00:00")))
                .hasStackTraceContaining("is stored with a lateness of '1 h'");
        declare("(other TIMESTAMP(3), WATERMARK FOR other AS SOURCE_WATERMARK())");
        assertThatThrownBy(() -> stream("SELECT * FROM t")).hasStackTraceContaining("is on column 'ts'");
    }

    @Test
    void otherWritersRaiseItButTheirBadRowsDoNotAndStayDeletable() {
        declare("(id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS SOURCE_WATERMARK())", LATENESS);
        sql.run("INSERT INTO t VALUES (1, %s)", at("01:00:00"));
        IcebergTable other = iceberg();
        other.append(List.of(other.row(2L, LocalDateTime.parse("2026-01-01T12:00:00.000999"))));
        other.append(List.of(other.row(3L, LocalDateTime.parse("2999-01-01T00:00")), other.row(4L, null)));

        sql.run("DELETE FROM t WHERE id > 2");

        assertThat(sql.rows("SELECT id FROM t")).containsExactly("1", "2");
        assertThat(iceberg().table().properties()).containsEntry(LEVEL, millis("11:00:00"));
    }

    private static String at(String time) {
        return "TIMESTAMP '2026-01-01 " + time + "'";
    }

    private static String millis(String time) {
        return Long.toString(Instant.parse("2026-01-01T" + time + "Z").toEpochMilli());
    }
}
