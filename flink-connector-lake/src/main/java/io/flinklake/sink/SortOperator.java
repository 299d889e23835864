package io.flinklake.sink;

import io.flinklake.store.write.CommitRefusedException;
import io.flinklake.store.write.RowKey;
import java.io.IOException;
import java.io.Serializable;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.runtime.operators.sort.BinaryExternalSorter;
import org.apache.flink.table.runtime.typeutils.BinaryRowDataSerializer;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.types.RowKind;
import org.apache.flink.util.MutableObjectIterator;
import org.apache.flink.util.function.SerializableSupplier;

/**
 * Sorts a writer's rows in managed memory, spilling to disk. Rows with equal keys keep their order, so data that
 * arrives clustered, by time for example, stays so within each partition.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
final class SortOperator extends TableStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    /** What becomes of rows with equal keys. */
    enum Ties {
        KEEP_ALL,
        KEEP_LAST,
        REFUSE
    }

    /**
     * How to sort.
     *
     * @param kind rows of any other kind are passed on at once
     * @param table how a refusal names the table
     */
    record Spec(SerializableSupplier<RowKey> key, RowKind kind, Ties ties, String table) implements Serializable {}

    private final Spec spec;
    private final RowType rowType;

    private transient RowKey key;
    private transient RowDataSerializer rowSerializer;
    private transient BinaryRowData keyed;
    private transient BinaryRowWriter keyedWriter;
    private transient BinaryExternalSorter sorter;
    private transient long sequence;

    SortOperator(Spec spec, RowType rowType) {
        this.spec = spec;
        this.rowType = rowType;
    }

    @Override
    public void open() throws Exception {
        super.open();
        key = spec.key().get();
        rowSerializer = new RowDataSerializer(rowType);
        keyed = new BinaryRowData(2);
        keyedWriter = new BinaryRowWriter(keyed);
        Environment task = getContainingTask().getEnvironment();
        ReadableConfig job = task.getJobConfiguration();
        KeyOrder order = new KeyOrder();
        sorter = new BinaryExternalSorter(
                getContainingTask(),
                task.getMemoryManager(),
                computeMemorySize(),
                task.getIOManager(),
                new RowDataSerializer(VarCharType.STRING_TYPE, rowType),
                new BinaryRowDataSerializer(2),
                order,
                order,
                job.get(ExecutionConfigOptions.TABLE_EXEC_SORT_MAX_NUM_FILE_HANDLES),
                job.get(ExecutionConfigOptions.TABLE_EXEC_SPILL_COMPRESSION_ENABLED),
                (int) job.get(ExecutionConfigOptions.TABLE_EXEC_SPILL_COMPRESSION_BLOCK_SIZE)
                        .getBytes(),
                job.get(ExecutionConfigOptions.TABLE_EXEC_SORT_ASYNC_MERGE_ENABLED));
        sorter.startThreads();
        getMetricGroup().gauge("numSpillFiles", sorter::getNumSpillFiles);
        getMetricGroup().gauge("spillInBytes", sorter::getSpillInBytes);
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws IOException {
        if (record.getValue().getRowKind() != spec.kind()) {
            output.collect(record);
            return;
        }
        key.set(record.getValue());
        // Counting down puts the last of equal rows first, where it is known to be the one to keep.
        key.appendSequence(spec.ties() == Ties.KEEP_LAST ? --sequence : sequence++);
        keyedWriter.reset();
        // Not text, but Flink compares a string's bytes where they lie, and copies a binary value first.
        keyedWriter.writeString(0, BinaryStringData.fromBytes(key.bytes(), 0, key.length()));
        keyedWriter.writeRow(1, record.getValue(), rowSerializer);
        keyedWriter.complete();
        sorter.write(keyed);
    }

    @Override
    public void endInput() throws Exception {
        MutableObjectIterator<BinaryRowData> sorted = sorter.getIterator();
        StreamRecord<RowData> record = new StreamRecord<>(keyed);
        byte[] previous = {};
        for (BinaryRowData next = sorted.next(new BinaryRowData(2)); next != null; next = sorted.next(next)) {
            RowData row = next.getRow(1, rowType.getFieldCount());
            if (spec.ties() != Ties.KEEP_ALL) {
                key.set(row);
                if (key.is(previous) && spec.ties() == Ties.REFUSE) {
                    throw new CommitRefusedException(
                            "Cannot write to table %s: more than one new row has the primary key %s. Nothing was changed. Make the statement give each row its own key."
                                    .formatted(spec.table(), key.values(row)));
                } else if (key.is(previous)) {
                    continue;
                }
                previous = key.copy();
            }
            output.collect(record.replace(row));
        }
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (sorter != null) {
            sorter.close();
        }
    }
}
