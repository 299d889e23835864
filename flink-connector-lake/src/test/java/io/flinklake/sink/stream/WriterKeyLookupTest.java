package io.flinklake.sink.stream;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.commit.stream.PendingCommit;
import io.flinklake.commit.stream.StreamCommitter;
import io.flinklake.commit.stream.WriterFiles;
import io.flinklake.commit.stream.WriterSearch;
import io.flinklake.index.IndexUse;
import io.flinklake.scan.FilePruner;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.write.Inserts;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.flink.api.common.TaskInfoImpl;
import org.apache.flink.metrics.groups.UnregisteredMetricsGroup;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.function.ThrowingRunnable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.data.parquet.GenericParquetReaders;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.parquet.Parquet;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Drives writers and a committer by hand, so that any order of flushes, commits and other writers' changes occurs. */
class WriterKeyLookupTest {
    private static final int KEY_GROUPS = 128;

    private record Writer(KeyOwnership ownership, WriterKeyLookup lookup, TableOperations table) {}

    private final Map<String, String> model = new TreeMap<>();
    private final List<Writer> writers = new ArrayList<>();
    private final Deque<Runnable> commits = new ArrayDeque<>();
    private final UUID sinkId = UUID.randomUUID();

    @TempDir
    Path table;

    private WritePlan plan;
    private StreamCommitter committer;
    private int committerSearches;
    private int givenUp;
    private long number;

    @AfterEach
    void closeWriters() {
        writers.forEach(writer -> writer.lookup().close());
        writers.clear();
    }

    @ParameterizedTest
    @CsvSource({
        "1, id, '', 100000000",
        "2, id, part, 100000000",
        "3, name id, part, 100000000",
        "4, name, '', 6000",
        "5, id name, part, 6000",
        "6, name, part, 0"
    })
    void theTableEndsAsTheModelDoes(long seed, String key, String partition, long cacheBytes) throws Exception {
        Random random = new Random(seed);
        create(List.of(key.split(" ")), partition.isEmpty() ? List.of() : List.of(partition));
        startWriters(2, cacheBytes);
        List<Long> snapshots = new ArrayList<>();
        List<Map<String, String>> states = new ArrayList<>();
        for (int round = 0; round < 40; round++) {
            flush(changes(random, round), true);
            while (!commits.isEmpty() && random.nextInt(3) > 0) {
                commits.remove().run();
            }
            switch (random.nextInt(9)) {
                case 0 -> rewriteAFile();
                case 1 -> startWriters(1 + random.nextInt(3), cacheBytes);
                case 2 -> flush(changes(random, -round), false);
                case 3 -> expireAll();
                case 4 -> {
                    commitAll();
                    snapshots.add(plan.location().load().currentSnapshot().snapshotId());
                    states.add(Map.copyOf(model));
                }
                case 5 -> {
                    int last = snapshots.size() - 1;
                    if (last >= 0 && plan.location().load().snapshot(snapshots.get(last)) != null) {
                        commitAll();
                        plan.location()
                                .load()
                                .manageSnapshots()
                                .setCurrentSnapshot(snapshots.get(last))
                                .commit();
                        model.clear();
                        model.putAll(states.get(last));
                    }
                }
                default -> {}
            }
        }
        commitAll();

        assertThat(read()).containsExactlyInAnyOrderElementsOf(model.values());
    }

    @Test
    void onceWarmNeitherTheWritersNorTheCommitterNeedTheOldDataFiles() throws Exception {
        create(List.of("id"), List.of());
        startWriters(2, 1 << 30);
        Random random = new Random(1);
        for (int round = 0; round < 3; round++) {
            flush(changes(random, round), true);
            commitAll();
        }
        // The next flush waits until these files are cached.
        List<Path> old = dataFiles();
        flush(changes(random, 3), true);
        for (Path file : old) {
            Files.move(file, file.resolveSibling(file.getFileName() + ".away"));
        }
        committerSearches = 0;

        flush(changes(random, 4), true);
        commitAll();

        assertThat(committerSearches).isZero();
        assertThat(givenUp).isZero();
        for (Path file : old) {
            Files.move(file.resolveSibling(file.getFileName() + ".away"), file);
        }
        assertThat(read()).containsExactlyInAnyOrderElementsOf(model.values());
    }

    @Test
    void aKeyWhoseTypeIsWidenedStillFindsItsRow() throws Exception {
        create(List.of("id"), List.of());
        startWriters(3, 1 << 30);
        Random random = new Random(1);
        for (int round = 0; round < 8; round++) {
            flush(changes(random, round), true);
            if (round == 3) {
                plan.location()
                        .load()
                        .updateSchema()
                        .updateColumn("id", Types.LongType.get())
                        .commit();
            }
            commitAll();
        }

        assertThat(givenUp).isZero();
        assertThat(read()).containsExactlyInAnyOrderElementsOf(model.values());
    }

    private void create(List<String> key, List<String> partition) {
        DeclaredTable declared = new DeclaredTable(
                "t", Inserts.row("id INT NOT NULL, name STRING NOT NULL, part INT, v INT"), partition, key);
        plan = Inserts.plan(table, declared, List.of(), Map.of());
        committer = new StreamCommitter(plan, plan.location().operations(), (keys, lookup) -> {
            committerSearches++;
            return lookup.apply(FilePruner.NONE);
        });
    }

    private void startWriters(int count, long cacheBytes) {
        closeWriters();
        for (int i = 0; i < count; i++) {
            KeyOwnership ownership = new KeyOwnership(plan, sinkId, new TaskInfoImpl("w", KEY_GROUPS, i, count, 0));
            writers.add(new Writer(
                    ownership,
                    new WriterKeyLookup(
                            plan,
                            new KeyLookupOptions(IndexUse.NONE, cacheBytes),
                            ownership,
                            new UnregisteredMetricsGroup()),
                    plan.location().operations()));
        }
    }

    /** Changes of distinct keys. Key 0 is hot and has an empty name, and keys move between partitions. */
    private List<RowData> changes(Random random, int version) {
        Map<String, RowData> byKey = new TreeMap<>();
        for (int i = 0; i < 40; i++) {
            boolean composite = plan.validation().keyIds().size() > 1;
            int id = i == 0 ? 0 : random.nextInt(composite ? 15 : 200);
            int name = composite ? random.nextInt(15) : id;
            RowData row = GenericRowData.ofKind(
                    random.nextInt(5) == 0 ? RowKind.DELETE : RowKind.INSERT,
                    id,
                    StringData.fromString(name == 0 ? "" : "name " + name),
                    random.nextInt(3),
                    version);
            byKey.put(key(row), row);
        }
        return List.copyOf(byKey.values());
    }

    private static String key(RowData row) {
        return row.getInt(0) + "|" + row.getString(1);
    }

    /** Queues a commit of changes. Without a lookup, it stands for one of another job or from a restored state. */
    private void flush(List<RowData> changes, boolean looksUp) throws IOException {
        List<WriterFiles> parts = new ArrayList<>();
        for (Writer writer : writers) {
            try (TableWriter files = plan.newWriter();
                    TableWriter keys = plan.newKeyWriter()) {
                files.endNamesWith(looksUp ? writer.ownership().tag() : "");
                for (RowData row : changes.stream()
                        .filter(writer.ownership().ofInput())
                        .sorted(Comparator.comparingInt(row -> row.getInt(2)))
                        .toList()) {
                    boolean deletes = row.getRowKind() == RowKind.DELETE;
                    (deletes ? keys : files).write(row);
                    model.compute(
                            key(row), (key, old) -> deletes ? null : key + "|" + row.getInt(2) + "|" + row.getInt(3));
                }
                List<WrittenFile> written = files.complete();
                List<WrittenFile> deleted = keys.complete();
                writer.table().refresh();
                WriterSearch search = looksUp ? writer.lookup().search(writer::table, written, deleted) : null;
                givenUp += looksUp && search == null ? 1 : 0;
                parts.add(new WriterFiles(written, deleted, search));
            }
        }
        List<WriterFiles> sent = new ArrayList<>();
        for (WriterFiles part : parts) {
            sent.add(CheckpointFiles.fromBytes(new CheckpointFiles(0, part, List.of(), 0).toBytes())
                    .written());
        }
        PendingCommit commit = committer.seal(
                "run",
                ++number,
                sent.stream().flatMap(part -> part.files().stream()).toList(),
                sent.stream().flatMap(part -> part.deletedKeys().stream()).toList());
        commits.add(ThrowingRunnable.unchecked(() -> committer.commit(commit, sent)));
    }

    private void commitAll() {
        while (!commits.isEmpty()) {
            commits.remove().run();
        }
    }

    /** Replaces a file by one with the same rows in reverse, as a compaction by another engine might. */
    private void rewriteAFile() throws IOException {
        Table other = plan.location().load();
        try (CloseableIterable<FileScanTask> tasks = other.newScan().planFiles()) {
            for (FileScanTask task : tasks) {
                if (task.deletes().isEmpty()) {
                    String path = task.file().location();
                    List<RowData> rows = new ArrayList<>();
                    try (CloseableIterable<Record> records = Parquet.read(
                                    other.io().newInputFile(path))
                            .project(other.schema())
                            .createReaderFunc(type -> GenericParquetReaders.buildReader(other.schema(), type))
                            .build()) {
                        records.forEach(row -> rows.add(
                                0,
                                GenericRowData.of(
                                        row.get(0),
                                        StringData.fromString((String) row.get(1)),
                                        row.get(2),
                                        row.get(3))));
                    }
                    other.newRewrite()
                            .validateFromSnapshot(other.currentSnapshot().snapshotId())
                            .deleteFile(task.file())
                            .addFile(Inserts.write(plan, rows).get(0).toDataFile(other.spec(), 0))
                            .commit();
                    return;
                }
            }
        }
    }

    private void expireAll() {
        plan.location().load().expireSnapshots().expireOlderThan(Long.MAX_VALUE).commit();
    }

    private List<Path> dataFiles() throws IOException {
        try (Stream<Path> files = Files.list(table.resolve("data"))) {
            return files.filter(file -> file.toString().endsWith(".parquet")).toList();
        }
    }

    private List<String> read() throws IOException {
        return Inserts.read(table).stream()
                .map(row -> row.get(0) + "|" + row.get(1) + "|" + row.get(2) + "|" + row.get(3))
                .toList();
    }
}
