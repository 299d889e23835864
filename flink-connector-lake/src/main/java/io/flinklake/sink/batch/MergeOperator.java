package io.flinklake.sink.batch;

import io.flinklake.commit.merge.ChangeSet;
import io.flinklake.commit.merge.TableMerger;
import io.flinklake.sink.merge.ChangeWriter;
import io.flinklake.write.WrittenFile;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import java.util.List;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.util.IOUtils;

/** Merges one subtask's share of a statement's rows at the end of its input, and emits the serialized {@link ChangeSet}. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
final class MergeOperator extends TableStreamOperator<byte[]>
        implements OneInputStreamOperator<RowData, byte[]>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final WritePlan plan;
    private final RowType rowType;
    private final long cacheBytes;
    private transient ChangeWriter writer;

    MergeOperator(WritePlan plan, RowType rowType, long cacheBytes) {
        this.plan = plan;
        this.rowType = rowType;
        this.cacheBytes = cacheBytes;
    }

    @Override
    public void open() throws Exception {
        super.open();
        SortSpace space = new SortSpace(getContainingTask().getEnvironment(), computeMemorySize());
        writer = new ChangeWriter(
                plan,
                rowType,
                TableMerger.Settings.ofAllKeys(space, cacheBytes, false),
                getMetricGroup().addGroup("lake"));
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws IOException {
        writer.add(record.getValue());
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpointId) {
        throw LakeSinkWriter.savepointRefusal();
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        List<WrittenFile> changes = writer.flush();
        if (changes.isEmpty()) {
            return;
        }
        DataOutputSerializer out = new DataOutputSerializer(1024);
        try {
            new ChangeSet(changes, writer.merge(changes, MergeSink.into(plan), "")).write(out);
        } catch (IOException | RuntimeException e) {
            WrittenFile.discard(plan.location().io(), changes);
            throw e;
        }
        output.collect(new StreamRecord<>(out.getCopyOfBuffer()));
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(super::close, writer);
    }
}
