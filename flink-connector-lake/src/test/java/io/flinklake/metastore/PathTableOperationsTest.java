package io.flinklake.metastore;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.flinklake.io.AtomicPublisher;
import io.flinklake.io.FlinkFileIO;
import io.flinklake.io.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.util.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.CommitStateUnknownException;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PathTableOperationsTest {
    private static final Schema SCHEMA = new Schema(Types.NestedField.optional(1, "id", Types.LongType.get()));

    @TempDir
    Path folder;

    private int files;

    @BeforeEach
    void createTable() {
        new HadoopTables().create(SCHEMA, folder.toString());
    }

    @ParameterizedTest
    @ValueSource(strings = {"none", "gzip"})
    void takesTurnsWithHadoopTables(String codec) throws IOException {
        ours().updateProperties()
                .set(TableProperties.METADATA_COMPRESSION, codec)
                .commit();
        for (int round = 0; round < 3; round++) {
            append(theirs());
            append(ours());
        }

        assertThat(rows(ours())).isEqualTo(6);
        assertThat(rows(theirs())).isEqualTo(6);
        // Read through Hadoop, which would reject the hint under a checksum of its own last write.
        try (var hint = FileSystem.getLocal(new Configuration())
                .open(new org.apache.hadoop.fs.Path(folder + "/metadata/version-hint.text"))) {
            assertThat(hint).hasContent("8");
        }
        assertThat(Folders.names(new FlinkFileIO(), folder + "/metadata")).noneMatch(name -> name.startsWith("draft"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "", "99", "2x", "missing"})
    void theHintIsNotBelieved(String text) throws IOException {
        append(ours());
        append(ours());
        Files.delete(folder.resolve("metadata/v2.metadata.json"));
        Path hint = Files.writeString(folder.resolve("metadata/version-hint.text"), text);
        if (text.equals("missing")) {
            Files.delete(hint);
        }

        append(ours());

        assertThat(rows(ours())).isEqualTo(3);
        assertThat(hint).hasContent("4");
    }

    @Test
    void aWriterThatIsOvertakenWhilePublishingTriesAgain() {
        append(overtakenBy(1));

        assertThat(rows(theirs())).isEqualTo(2);
    }

    @Test
    void aWriterThatStallsUntilItsVersionIsDeletedDoesNotCommitIntoThePast() {
        keepOneOldVersion();

        append(overtakenBy(4));

        assertThat(rows(ours())).isEqualTo(5);
        assertThat(Folders.names(new FlinkFileIO(), folder + "/metadata"))
                .filteredOn(name -> name.matches("v\\d+\\..*"))
                .containsExactlyInAnyOrder("v6.metadata.json", "v7.metadata.json");
    }

    @Test
    void aWriterThatStallsJustAfterPublishingHasCommitted() {
        keepOneOldVersion();

        append(with((draft, target) -> {
            boolean won =
                    AtomicPublisher.of(new FlinkFileIO(), folder.toString()).publish(draft, target);
            for (int i = 0; i < 4; i++) {
                append(ours());
            }
            return won;
        }));

        assertThat(rows(ours())).isEqualTo(5);
    }

    @Test
    void aLostReplyIsAnUnknownStateAndDeletesNothing() throws IOException {
        Table table = with((draft, target) -> {
            AtomicPublisher.of(new FlinkFileIO(), folder.toString()).publish(draft, target);
            throw new IOException("timed out");
        });

        assertThatThrownBy(() -> append(table))
                .isInstanceOf(CommitStateUnknownException.class)
                .hasMessageContaining("v2.metadata.json");
        try (var tasks = theirs().newScan().planFiles()) {
            assertThat(tasks).hasSize(1);
        }
    }

    @Test
    void aTableThatWasReplacedTakesNoCommitMeantForTheOldOne() throws IOException {
        Table old = ours();
        FileUtils.cleanDirectory(folder.toFile());
        createTable();

        assertThatThrownBy(() -> append(old)).hasMessageContaining("deleted or replaced");
        assertThat(theirs().snapshots()).isEmpty();
    }

    @Test
    void cutMetadataIsAnErrorThatNamesTheFile() throws IOException {
        for (String content : List.of("", "{\"format-version\": 2, ", "{}")) {
            Files.writeString(folder.resolve("metadata/v2.metadata.json"), content);
            assertThatThrownBy(this::ours).hasMessageContaining("v2.metadata.json");
        }
    }

    private void keepOneOldVersion() {
        ours().updateProperties()
                .set(TableProperties.METADATA_DELETE_AFTER_COMMIT_ENABLED, "true")
                .set(TableProperties.METADATA_PREVIOUS_VERSIONS_MAX, "1")
                .commit();
    }

    /** A table whose first commit stalls, after all its checks, while others commit. */
    private Table overtakenBy(int commits) {
        int[] left = {commits};
        return with((draft, target) -> {
            for (; left[0] > 0; left[0]--) {
                append(ours());
            }
            return AtomicPublisher.of(new FlinkFileIO(), folder.toString()).publish(draft, target);
        });
    }

    private Table with(AtomicPublisher publisher) {
        return new BaseTable(new PathTableOperations("file:" + folder, new FlinkFileIO(), () -> publisher), "t");
    }

    private Table ours() {
        return TableLocation.ofPath(folder.toString()).load();
    }

    private Table theirs() {
        return new HadoopTables().load(folder.toString());
    }

    private void append(Table table) {
        table.newAppend()
                .appendFile(DataFiles.builder(PartitionSpec.unpartitioned())
                        .withPath(folder + "/data/" + files++ + ".parquet")
                        .withFileSizeInBytes(10)
                        .withRecordCount(1)
                        .build())
                .commit();
    }

    private static int rows(Table table) {
        Map<String, String> summary = table.currentSnapshot().summary();
        return Integer.parseInt(summary.get("total-records"));
    }
}
