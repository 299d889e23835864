package io.flinklake.benchmark.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.benchmark.DuckDbEngine;
import io.flinklake.benchmark.batch.ScanSuite;
import java.sql.SQLException;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;
import org.junit.jupiter.api.Test;

class TallyTest {
    @Test
    void itAgreesWithDuckDbOverTheGeneratedRows() throws SQLException {
        String sql =
                "SELECT id, k, v FROM (%s)".formatted(ScanSuite.events(1000).generator());
        try (DuckDbEngine duckDb = new DuckDbEngine(1)) {
            Tally tally = Tally.expecting(1000);
            duckDb.query(sql).rows().forEach(tally::map);
            assertThat(tally.total()).isEqualTo(Tally.Total.of(sql, duckDb));
        }
    }

    @Test
    void theLastExpectedRowEndsTheWaitAndALaterOneStillCounts() {
        Tally tally = Tally.expecting(2);
        tally.map(Row.of(1L, 10L, 0.5));
        assertThat(tally.reached()).isNotDone();
        tally.map(Row.of(2L, 20L, 0.5));
        assertThat(tally.reached()).isCompleted();
        tally.map(Row.of(3L, 30L, 0.5));
        assertThat(tally.total().rows()).isEqualTo(3);
    }

    @Test
    void valuesInTheWrongRowsChangeTheChecksum() {
        assertThat(total(Row.of(1L, 1L, 0.0), Row.of(2L, 2L, 0.0)))
                .isNotEqualTo(total(Row.of(1L, 2L, 0.0), Row.of(2L, 1L, 0.0)));
    }

    @Test
    void aRetractionIsRefused() {
        assertThatThrownBy(() -> total(Row.ofKind(RowKind.DELETE, 1L, 2L, 3.0)))
                .hasMessage("Invalid row -D[1, 2, 3.0]: a backfill only inserts");
    }

    private static Tally.Total total(Row... rows) {
        Tally tally = Tally.expecting(rows.length);
        for (Row row : rows) {
            tally.map(row);
        }
        return tally.total();
    }
}
