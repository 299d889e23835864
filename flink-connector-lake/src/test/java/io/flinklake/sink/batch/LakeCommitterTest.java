package io.flinklake.sink.batch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.schema.DeclaredTable;
import io.flinklake.write.Inserts;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.RowChanges;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.runtime.operators.sink.committables.CommitRequestImpl;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.StringData;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LakeCommitterTest {
    @TempDir
    Path table;

    @Test
    void aRestartCommitsNothingMoreEvenIfTheWritersRanAgain() throws Exception {
        WritePlan plan = Inserts.plan(table, "id BIGINT", Map.of());
        WriteResult result = write(plan);

        commit(plan, 0, result);
        commit(plan, 1, result);
        commit(plan, 2, write(plan));

        assertThat(Inserts.readIds(table)).containsExactly(0L, 1L);
    }

    @Test
    void refusedFilesAreDeletedUnlessAnEarlierAttemptMayHaveCommittedThem() throws Exception {
        WritePlan plan = Inserts.plan(table, "id BIGINT", Map.of());
        WriteResult result = write(plan);
        Path file = Inserts.path(result.files().get(0));
        Inserts.insert(Inserts.plan(table, "other BIGINT", Map.of()), Inserts.ids(7, 8));

        assertThatThrownBy(() -> commit(plan, 1, result)).hasMessageContaining("created with other columns");
        assertThat(file).exists();
        assertThatThrownBy(() -> commit(plan, 0, result)).hasMessageContaining("created with other columns");
        assertThat(file).doesNotExist();
        assertThat(Inserts.readIds(table)).containsExactly(7L);
    }

    @Test
    void aResultSurvivesSerializationAndOtherVersionsAreRefused() throws Exception {
        DeclaredTable declared = new DeclaredTable("t", Inserts.row("d DOUBLE, p STRING"), List.of("p"), List.of());
        WriteResult result = new WriteResult(
                Inserts.write(
                        Inserts.plan(table, declared, List.of(), Map.of()),
                        List.of(
                                GenericRowData.of(Double.NaN, null),
                                GenericRowData.of(1.5, StringData.fromString("é")))),
                new RowChanges());
        WriteResultSerializer serializer = new WriteResultSerializer();
        byte[] bytes = serializer.serialize(result);

        assertThat(serializer.deserialize(1, bytes))
                .usingRecursiveComparison()
                .ignoringFields("files.metrics.originalTypes")
                .isEqualTo(result);
        assertThatThrownBy(() -> serializer.deserialize(99, bytes)).hasMessageContaining("of version 99");
    }

    private static WriteResult write(WritePlan plan) throws Exception {
        return new WriteResult(Inserts.write(plan, Inserts.ids(0, 2)), new RowChanges());
    }

    private static void commit(WritePlan plan, int attempt, WriteResult result) throws Exception {
        new LakeCommitter(plan, "statement", attempt, 0).commit(List.of(new CommitRequestImpl<>(result, null) {}));
    }
}
