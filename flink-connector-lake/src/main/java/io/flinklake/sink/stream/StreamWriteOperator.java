package io.flinklake.sink.stream;

import static java.util.Objects.requireNonNull;

import io.flinklake.commit.stream.WriterFiles;
import io.flinklake.commit.stream.WriterSearch;
import io.flinklake.commit.waterline.RowTimes;
import io.flinklake.index.SegmentWriter;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.sink.SortSteps;
import io.flinklake.write.TableWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.LateTable;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.TableOperations;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows between two checkpoints to files, and sends those to the committer ahead of the barrier, so it needs
 * no state. Only the last change of each primary key is kept: an upsert goes to a data file, and a delete goes to a
 * file of keys. The writer also looks up the rows that those keys replace.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
final class StreamWriteOperator extends TableStreamOperator<byte[]>
        implements OneInputStreamOperator<RowData, byte[]>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final WritePlan plan;
    private final @Nullable LateTable lateTable;
    private final SortSteps sorts;
    private final RowType rowType;
    private final boolean hasManagedMemory;

    private final KeyLookupOptions lookupOptions;
    private final UUID sinkId;
    private final boolean compacts;

    private transient @Nullable CompactionWorker compaction;
    private transient TableWriter files;
    private transient @Nullable TableWriter deletedKeys;
    private transient @Nullable RowSorter byKey;
    private transient @Nullable RowSorter forFiles;
    private transient @Nullable RowTimes times;
    private transient @Nullable LateChanges late;
    private transient @Nullable TableOperations table;
    private transient @Nullable WriterKeyLookup lookup;
    private transient KeyOwnership ownership;
    private transient Predicate<RowData> isOwnKey;

    /** Whether a row since the last flush had another writer's key, as one restored from an unaligned checkpoint can. */
    private transient boolean sawForeignKey;

    StreamWriteOperator(
            WritePlan plan,
            @Nullable LateTable lateTable,
            SortSteps sorts,
            RowType rowType,
            boolean hasManagedMemory,
            KeyLookupOptions lookupOptions,
            UUID sinkId,
            boolean compacts) {
        this.lookupOptions = lookupOptions;
        this.sinkId = sinkId;
        this.compacts = compacts;
        this.hasManagedMemory = hasManagedMemory;
        this.plan = plan;
        this.lateTable = lateTable;
        this.sorts = sorts;
        this.rowType = rowType;
    }

    @Override
    public void open() throws Exception {
        super.open();
        files = plan.newWriter();
        times = RowTimes.of(plan);
        byKey = sorter(sorts.byKey());
        forFiles = sorter(sorts.forFiles());
        deletedKeys = byKey == null ? null : plan.newKeyWriter();
        late = byKey != null && times != null && plan.waterline().request().late() == WaterlineRules.Late.DROP
                ? new LateChanges(plan, times, lateTable)
                : null;
        MetricGroup metrics = getMetricGroup().addGroup("lake");
        if (byKey != null) {
            ownership = new KeyOwnership(plan, sinkId, getRuntimeContext().getTaskInfo());
            isOwnKey = ownership.ofInput();
            lookup = new WriterKeyLookup(plan, lookupOptions, ownership, metrics);
        }
        if (compacts) {
            Environment task = getContainingTask().getEnvironment();
            compaction = new CompactionWorker(CompactionQueues.of(task, sinkId), new SortSpace(task, 0), metrics);
            compaction.start();
        }
    }

    @Override
    public void notifyCheckpointComplete(long checkpointId) throws Exception {
        super.notifyCheckpointComplete(checkpointId);
        if (compaction != null) {
            compaction.checkpointCompleted();
        }
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws IOException {
        if (times != null && RowDataUtil.isAccumulateMsg(record.getValue())) {
            times.check(record.getValue());
        }
        if (byKey != null) {
            sawForeignKey |= !isOwnKey.test(record.getValue());
            byKey.add(record.getValue());
        } else {
            write(record.getValue());
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) throws IOException, InterruptedException {
        flush();
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        flush();
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(super::close, compaction, lookup, byKey, forFiles, files, deletedKeys, late);
    }

    private @Nullable RowSorter sorter(RowSorter.@Nullable Spec spec) {
        return spec == null ? null : new RowSorter(spec, rowType, space().dividedBy(sorts.count()));
    }

    private SortSpace space() {
        return new SortSpace(getContainingTask().getEnvironment(), hasManagedMemory ? computeMemorySize() : 0);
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

    private void flush() throws IOException, InterruptedException {

        if (byKey != null && !byKey.isEmpty()) {
            files.endNamesWith(sawForeignKey ? "" : ownership.tag());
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
        SegmentWriter.indexNewFiles(plan.location(), this::refreshedTable, written, space());
        WriterSearch search = lookup == null || sawForeignKey || (written.isEmpty() && deleted.isEmpty())
                ? null
                : lookup.search(this::refreshedTable, written, deleted);
        sawForeignKey = false;
        CheckpointFiles flush = new CheckpointFiles(
                getRuntimeContext().getTaskInfo().getIndexOfThisSubtask(),
                new WriterFiles(written, deleted, search),
                found.diverted(),
                found.count());
        if (flush.hasFiles() || found.count() > 0) {
            output.collect(new StreamRecord<>(flush.toBytes()));
        }
    }
}
