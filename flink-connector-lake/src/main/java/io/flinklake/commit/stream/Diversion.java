package io.flinklake.commit.stream;

import io.flinklake.commit.merge.MergeResult;
import io.flinklake.commit.merge.PendingMerge;
import io.flinklake.io.UncommittedFiles;
import io.flinklake.metastore.OwnFiles;
import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.WrittenFileSerializer;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.rowlevel.KeySearch;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataInputViewStreamWrapper;
import org.apache.flink.core.memory.DataOutputViewStreamWrapper;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Table;
import org.apache.iceberg.io.InputFile;

/**
 * Appends the late changes of a streaming sink's commits to its late table, exactly once. Which changes are late is
 * settled only by the main commit, so the append comes after it. A note with the files to append is written before, and
 * lets a restored job make an append that a failure has prevented.
 */
final class Diversion {
    private static final String NOTES = "/_lake/diverted/";

    private final WritePlan main;
    private final LateTable late;
    private final StreamCommitter committer;

    Diversion(WritePlan main, LateTable late, KeySearch search) {
        this.main = main;
        this.late = late;
        this.committer = new StreamCommitter(late.plan(), late.plan().location().operations(), search);
    }

    /** Writes the selected rows of one of the main table's files as changes of one kind. */
    List<WrittenFile> copy(Table table, FileTask file, RowKind kind) throws IOException {
        SnapshotScan rows = SnapshotScan.of(
                main.location(), table, SchemaBinder.forReading(main.table(), late.columns(), table.schema()));
        try (TableWriter writer = late.plan().newWriter();
                TaskReader reader = new TaskReader(rows, new ScanCounts());
                FileScan scan = reader.scan(file, RowScope.WHOLE_FILE, ColumnRef.all(late.columns()), Filter.all())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                VectorRow row = new VectorRow(batch.columns());
                for (int i = 0; i < batch.size(); i++) {
                    writer.write(LateTable.row(row.at(i), kind));
                }
            }
            return writer.complete();
        }
    }

    /** Records the files of an attempt that is about to commit, in place of those of any earlier attempt. */
    void note(PendingCommit commit, List<WrittenFile> files) throws IOException {
        if (files.isEmpty()) {
            if (noteOf(commit).exists()) {
                OwnFiles.deleteInside(
                        main.location().io(),
                        main.location().path(),
                        noteOf(commit).location());
            }
            return;
        }
        try (DataOutputViewStreamWrapper out = new DataOutputViewStreamWrapper(
                main.location().io().newOutputFile(noteOf(commit).location()).createOrOverwrite())) {
            out.writeInt(1);
            WrittenFileSerializer.write(files, out);
        }
    }

    /** Copies the changes that a merge has left out, notes the copies, and returns them. */
    List<WrittenFile> noteLate(PendingCommit commit, Table table, PendingMerge merge, MergeResult result)
            throws IOException {
        List<WrittenFile> files = new ArrayList<>();
        merge.forEachLate(table, result, (changes, kind) -> files.addAll(copy(table, changes, kind)));
        note(commit, files);
        return files;
    }

    /** Appends the noted files of a commit that the main table holds, unless that has been done. */
    void finish(PendingCommit commit) throws IOException, InterruptedException {
        InputFile note = noteOf(commit);
        if (note.exists()) {
            try (DataInputViewStreamWrapper in = new DataInputViewStreamWrapper(note.newStream())) {
                WrittenFileSerializer.checkVersion(in.readInt(), 1);
                committer.commit(
                        committer.seal(commit.run(), commit.number(), WrittenFileSerializer.read(in), List.of()));
            }
            // A note that stays does no harm, as the late table's ledger has the commit.
            UncommittedFiles.delete(main.location().io(), List.of(note.location()));
        }
    }

    void discard(List<WrittenFile> files) {
        WrittenFile.discard(late.plan().location().io(), files);
    }

    private InputFile noteOf(PendingCommit commit) {
        return main.location().io().newInputFile(main.location().path() + NOTES + commit.run() + "_" + commit.number());
    }
}
