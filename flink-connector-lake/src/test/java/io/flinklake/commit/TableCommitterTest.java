package io.flinklake.commit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.metastore.TableLocation;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.Inserts;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.iceberg.Table;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.hadoop.HadoopTables;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableCommitterTest {
    private final AtomicInteger attempts = new AtomicInteger();

    @TempDir
    Path folder;

    private TableLocation location;

    @BeforeEach
    void createTable() throws Exception {
        append();
        location = TableLocation.ofPath(folder.toString());
    }

    @Test
    void aFileThatAnotherWriterExpiresDuringAnAttemptCausesARetry() {
        TableUpdates.retrying(location, state -> {
            if (attempts.incrementAndGet() == 1) {
                append();
                other().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
            }
            int manifests = state.currentSnapshot().allManifests(state.io()).size();
            state.updateProperties().set("manifests", String.valueOf(manifests)).commit();
            return true;
        });

        assertThat(attempts).hasValue(2);
        assertThat(other().properties()).containsEntry("manifests", "2");
    }

    @Test
    void aFileThatIsMissingFromTheNewestStateFailsAtOnce() {
        assertThatThrownBy(() -> TableUpdates.retrying(location, state -> {
                    attempts.incrementAndGet();
                    return state.io().newInputFile(folder + "/absent").newStream();
                }))
                .isInstanceOf(NotFoundException.class);

        assertThat(attempts).hasValue(1);
    }

    @Test
    void theTablesPropertyLimitsTheRetries() {
        other().updateProperties().set("commit.retry.num-retries", "2").commit();

        assertThatThrownBy(() -> TableUpdates.retrying(location, state -> {
                    other().updateProperties()
                            .set("theirs", "" + attempts.incrementAndGet())
                            .commit();
                    state.updateProperties().set("ours", "1").commit();
                    return true;
                }))
                .hasMessageContainingAll("conflicted with concurrent writers 3 times", "commit.retry.num-retries");

        assertThat(other().properties()).containsEntry("theirs", "3").doesNotContainKey("ours");
    }

    @Test
    void aRefusalAfterAnUnknownOutcomeIsNotPassedOnAsOne() {
        TableCommitter committer = new TableCommitter("t", location.operations(), Map.of());

        assertThatThrownBy(() -> committer.commit(base -> {
                    throw attempts.incrementAndGet() == 1
                            ? new CommitStateUnknownException(new IOException("timed out"))
                            : new CommitRefusedException("refused");
                }))
                .isInstanceOf(UnfinishedCommitException.class)
                .hasMessageContaining("Cannot tell whether the commit to table t succeeded");
    }

    private void append() throws IOException {
        try {
            Inserts.insert(Inserts.plan(folder, "id BIGINT", Map.of()), Inserts.ids(0, 1));
        } catch (Exception e) {
            throw new IOException(e);
        }
    }

    private Table other() {
        return new HadoopTables().load(folder.toString());
    }
}
