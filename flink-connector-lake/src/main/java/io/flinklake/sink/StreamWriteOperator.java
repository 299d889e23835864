package io.flinklake.sink;

import static java.util.Objects.requireNonNull;

import io.flinklake.index.SegmentWriter;
import io.flinklake.store.write.RowSorter;
import io.flinklake.store.write.SortSpace;
import io.flinklake.store.write.TableWriter;
import io.flinklake.store.write.WritePlan;
import java.io.IOException;
import java.util.List;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.util.RowDataUtil;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * Writes the rows between two checkpoints to files, and hands those to the committer ahead of the barrier. So it has
 * no state. Of a key's changes only the last counts: a row goes to a data file, and a removal to a file of keys.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
final class StreamWriteOperator extends TableStreamOperator<byte[]>
        implements OneInputStreamOperator<RowData, byte[]>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final WritePlan plan;
    private final Sorts sorts;
    private final RowType rowType;
    private final boolean hasManagedMemory;
    private transient TableWriter files;
    private transient @Nullable TableWriter deletedKeys;
    private transient @Nullable RowSorter byKey;
    private transient @Nullable RowSorter forFiles;

    StreamWriteOperator(WritePlan plan, Sorts sorts, RowType rowType, boolean hasManagedMemory) {
        this.hasManagedMemory = hasManagedMemory;
        this.plan = plan;
        this.sorts = sorts;
        this.rowType = rowType;
    }

    @Override
    public void open() throws Exception {
        super.open();
        files = plan.newWriter();
        byKey = sorter(sorts.byKey());
        forFiles = sorter(sorts.forFiles());
        deletedKeys = byKey == null ? null : plan.newKeyWriter();
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws IOException {
        if (byKey != null) {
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
        IOUtils.closeAll(super::close, byKey, forFiles, files, deletedKeys);
    }

    private @Nullable RowSorter sorter(RowSorter.@Nullable Spec spec) {
        return spec == null ? null : new RowSorter(spec, rowType, space().dividedBy(sorts.count()));
    }

    private SortSpace space() {
        return new SortSpace(getContainingTask().getEnvironment(), hasManagedMemory ? computeMemorySize() : 0);
    }

    private void write(RowData row) throws IOException {
        if (RowDataUtil.isRetractMsg(row)) {
            requireNonNull(deletedKeys).write(row);
        } else if (forFiles != null) {
            forFiles.add(row);
        } else {
            files.write(row);
        }
    }

    private void flush() throws IOException, InterruptedException {
        if (byKey != null) {
            byKey.drain(this::write);
        }
        if (forFiles != null) {
            forFiles.drain(files::write);
        }
        Flush flush = new Flush(
                getRuntimeContext().getTaskInfo().getIndexOfThisSubtask(),
                files.complete(),
                deletedKeys == null ? List.of() : deletedKeys.complete());
        SegmentWriter.indexNewFiles(plan.location(), flush.files(), space());
        if (!flush.files().isEmpty() || !flush.deletedKeys().isEmpty()) {
            output.collect(new StreamRecord<>(flush.toBytes()));
        }
    }
}
