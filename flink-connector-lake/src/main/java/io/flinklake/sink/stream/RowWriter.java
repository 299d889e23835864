package io.flinklake.sink.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.stream.WriterFiles;
import io.flinklake.commit.stream.WriterSearch;
import io.flinklake.commit.waterline.RowTimes;
import io.flinklake.index.SegmentWriter;
import io.flinklake.sink.SortSteps;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.RowSorter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;

/**
 * The streaming writer of a table without a merge engine. Only the last change of each primary key is kept: an upsert goes
 * to a data file, and a delete goes to a file of keys. The writer also looks up the rows that those keys replace.
 */
final class RowWriter implements CheckpointWriter {
    private final WritePlan plan;
    private final StreamWriteOperator.Task task;
    private final TableWriter files;
    private final @Nullable TableWriter deletedKeys;
    private final @Nullable RowSorter byKey;
    private final @Nullable RowSorter forFiles;
    private final @Nullable RowTimes times;
    private final @Nullable LateChanges late;
    private final @Nullable WriterKeyLookup lookup;
    private final Predicate<RowData> isOwnKey;
    private @Nullable TableOperations table;

    /** Whether a row since the last flush had another writer's key, as one restored from an unaligned checkpoint can. */
    private boolean sawForeignKey;

    RowWriter(WritePlan plan, @Nullable LateTable lateTable, SortSteps sorts, StreamWriteOperator.Task task) {
        this.plan = plan;
        this.task = task;
        this.files = plan.newWriter();
        this.times = RowTimes.of(plan);
        this.byKey = sorter(sorts.byKey(), sorts, task);
        this.forFiles = sorter(sorts.forFiles(), sorts, task);
        this.deletedKeys = byKey == null ? null : plan.newKeyWriter();
        this.late = byKey != null && times != null && plan.waterline().request().late() == WaterlineRules.Late.DROP
                ? new LateChanges(plan, times, lateTable)
                : null;
        this.isOwnKey = byKey == null ? any -> true : task.ownership().ofInput();
        this.lookup =
                byKey == null ? null : new WriterKeyLookup(plan, task.lookups(), task.ownership(), task.metrics());
    }

    @Override
    public void add(RowData row) throws IOException {
        if (times != null && RowDataUtil.isAccumulateMsg(row)) {
            times.check(row);
        }
        if (byKey != null) {
            sawForeignKey |= !isOwnKey.test(row);
            byKey.add(row);
        } else {
            write(row);
        }
    }

    @Override
    public CheckpointFiles flush(long checkpointId) throws IOException, InterruptedException {

        if (byKey != null && !byKey.isEmpty()) {
            files.endNamesWith(sawForeignKey ? "" : task.ownership().tag());
            if (late != null) {
                late.startFlush();
            }
            byKey.drain(late == null ? any -> false : late::takes, this::write);
        }
        if (forFiles != null) {
            forFiles.drain(files::write);
        }
        List<WrittenFile> written = files.complete();
        LateChanges.Found found = late == null ? LateChanges.Found.NOTHING : late.endFlush();
        List<WrittenFile> deleted = new ArrayList<>(found.deletedKeys());
        if (deletedKeys != null) {
            deleted.addAll(deletedKeys.complete());
        }
        SegmentWriter.indexNewFiles(plan.location(), this::refreshedTable, written, task.space());
        WriterSearch search = lookup == null || sawForeignKey || (written.isEmpty() && deleted.isEmpty())
                ? null
                : lookup.search(this::refreshedTable, written, deleted);
        if (lookup != null && !(written.isEmpty() && deleted.isEmpty())) {
            // Once a checkpoint holds these files, the changes that they were reduced from can no longer be merged.
            plan.checkMergeOptions((search == null || table == null ? refreshedTable() : table).current());
        }
        sawForeignKey = false;
        return new CheckpointFiles(
                task.subtask(), new WriterFiles(written, deleted, search), found.diverted(), found.count());
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(lookup, byKey, forFiles, files, deletedKeys, late);
    }

    private static @Nullable RowSorter sorter(
            RowSorter.@Nullable Spec spec, SortSteps sorts, StreamWriteOperator.Task task) {
        return spec == null
                ? null
                : new RowSorter(spec, task.rowType(), task.space().dividedBy(sorts.count()));
    }

    private void write(RowData row) throws IOException {
        if (RowDataUtil.isRetractMsg(row)) {
            if (late == null || !late.takesKey(row)) {
                requireNonNull(deletedKeys).write(row);
            }
        } else if (forFiles != null) {
            forFiles.add(row);
        } else {
            files.write(row);
        }
    }

    private TableOperations refreshedTable() {
        if (table == null) {
            table = plan.location().operations();
        } else {
            table.refresh();
        }
        return table;
    }
}
