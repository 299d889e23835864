package io.flinklake.benchmark;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ChangeTest {
    private static final Options OPTIONS = Options.parse(List.of("--warm-ups", "1", "--runs", "2"), List.of());

    @Test
    void everyRunStartsFromTheUntouchedTableAndOnlyThoseWithAStatementRun() {
        assertThat(measure("1", "1").seconds()).containsOnlyKeys(Contender.LAKE);
    }

    @Test
    void aChangeThatDiffersFromTheReferenceStopsTheBenchmark() {
        assertThatThrownBy(() -> measure("1", "0")).hasMessageContaining("Wrong answer to add from lake");
    }

    @Test
    void aChangeThatTheChecksumMissesIsRefused() {
        assertThatThrownBy(() -> measure("0", "0")).hasMessageContaining("the checksum does not show its change");
    }

    @Test
    void aRestoreUndoesAddedRemovedAndOverwrittenFiles(@TempDir Path root) throws IOException {
        Path table = Files.createDirectories(root.resolve("tables/events"));
        Files.writeString(table.resolve("old.parquet"), "rows");
        Files.writeString(table.resolve("hint"), "1");
        SavedFolder saved = new SavedFolder(root.resolve("tables"));
        saved.save();
        Files.delete(table.resolve("old.parquet"));
        Files.writeString(table.resolve("new.parquet"), "other rows");
        Files.writeString(table.resolve("hint"), "2");

        saved.restore();

        assertThat(table.toFile().list()).containsExactlyInAnyOrder("old.parquet", "hint");
        assertThat(table.resolve("old.parquet")).hasContent("rows");
        assertThat(table.resolve("hint")).hasContent("1");
    }

    private static Timings measure(String reference, String ours) {
        Change change = new Change("add", Map.of(Contender.DUCKDB, reference, Contender.LAKE, ours), "sum");
        return Timings.measure(
                change, Map.of(Contender.LAKE, new Sum(), Contender.PAIMON, new Sum()), new Sum(), OPTIONS);
    }

    /** Its table is one number, and a statement is a number to add. */
    private static final class Sum implements Engine {
        private int sum;

        @Override
        public Answer query(String sql) {
            return new Answer(List.of(Row.of(sum)));
        }

        @Override
        public void execute(String sql) {
            sum += Integer.parseInt(sql);
        }

        @Override
        public void restore() {
            sum = 0;
        }
    }
}
