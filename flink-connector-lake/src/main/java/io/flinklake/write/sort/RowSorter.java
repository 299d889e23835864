package io.flinklake.write.sort;

import static java.util.Objects.requireNonNull;

import io.flinklake.spill.SpillFile;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.RowKey;
import java.io.IOException;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.metrics.MetricGroup;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.table.api.config.ExecutionConfigOptions;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.apache.flink.table.data.writer.BinaryRowWriter;
import org.apache.flink.table.runtime.operators.sort.BinaryExternalSorter;
import org.apache.flink.table.runtime.typeutils.BinaryRowDataSerializer;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.VarCharType;
import org.apache.flink.util.IOUtils;
import org.apache.flink.util.MutableObjectIterator;
import org.apache.flink.util.function.SerializableSupplier;
import org.apache.flink.util.function.ThrowingConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Sorts rows by a key in managed memory, spilling to disk. Rows with equal keys keep their order, so data that arrives
 * clustered, by time for example, stays so within each partition. It holds memory and threads only while it has rows.
 */
public final class RowSorter implements AutoCloseable {
    /** What becomes of rows with equal keys. */
    public enum Ties {
        KEEP_ALL,
        KEEP_LAST,
        REFUSE
    }

    /**
     * How to sort.
     *
     * @param table the table's name for error messages
     */
    public record Spec(SerializableSupplier<RowKey> key, Ties ties, String table) implements Serializable {
        public static Spec by(SerializableSupplier<RowKey> key) {
            return new Spec(key, Ties.KEEP_ALL, "");
        }
    }

    /** A row is large if it takes more than this fraction of the sorter's memory. */
    private static final int LARGE_ROW_SHARE = 8;

    private static final int POINTER_BYTES = Long.BYTES + Integer.BYTES;

    private final Spec spec;
    private final RowType rowType;
    private final SortSpace space;
    private final RowKey key;
    private final RowDataSerializer rowSerializer;
    private final BinaryRowData keyed = new BinaryRowData(2);
    private final BinaryRowWriter keyedWriter = new BinaryRowWriter(keyed);
    private volatile @Nullable BinaryExternalSorter sorter;
    private long sequence;

    /**
     * The rows that are too large for Flink's sorter, which fails on a row that exceeds its memory. Such a row is sorted
     * as a NULL, with its offset and length at the end of its key.
     */
    private @Nullable SpillFile largeRows;

    public RowSorter(Spec spec, RowType rowType, SortSpace space) {
        this.spec = spec;
        this.rowType = rowType;
        this.space = space;
        this.key = spec.key().get();
        this.rowSerializer = new RowDataSerializer(rowType);
    }

    public void add(RowData row) throws IOException {
        key.set(row);
        // For KEEP_LAST the sequence counts down. The newest row of a key then sorts first, and drain() can keep it
        // without looking ahead.
        key.appendSequence(spec.ties() == Ties.KEEP_LAST ? --sequence : sequence++);
        keyedWriter.reset();
        // The key is binary, but is stored as a string: Flink compares strings in place, and would copy a binary value
        // first.
        keyedWriter.writeString(0, BinaryStringData.fromBytes(key.bytes(), 0, key.length()));
        keyedWriter.writeRow(1, row, rowSerializer);
        keyedWriter.complete();
        if (keyed.getSizeInBytes() > space.bytes() / LARGE_ROW_SHARE) {
            setAside();
        }
        BinaryExternalSorter open = sorter;
        (open != null ? open : start()).write(keyed);
    }

    /** Moves the row that is being added to {@link #largeRows}. */
    private void setAside() throws IOException {
        if (largeRows == null) {
            largeRows = new SpillFile();
        }
        int length = keyed.getSizeInBytes();
        long offset = largeRows.append(keyed.getSegments()[0].wrap(keyed.getOffset(), length));
        ByteBuffer pointing = ByteBuffer.allocate(key.length() + POINTER_BYTES)
                .put(key.bytes(), 0, key.length())
                .putLong(offset)
                .putInt(length);
        keyedWriter.reset();
        keyedWriter.writeString(0, BinaryStringData.fromBytes(pointing.array()));
        keyedWriter.setNullAt(1);
        keyedWriter.complete();
    }

    private RowData rowOf(BinaryRowData sorted) throws IOException {
        if (!sorted.isNullAt(1)) {
            return sorted.getRow(1, rowType.getFieldCount());
        }
        byte[] pointing = sorted.getString(0).toBytes();
        ByteBuffer pointer = ByteBuffer.wrap(pointing, pointing.length - POINTER_BYTES, POINTER_BYTES);
        long offset = pointer.getLong();
        byte[] bytes = new byte[pointer.getInt()];
        requireNonNull(largeRows).read(offset, ByteBuffer.wrap(bytes));
        BinaryRowData whole = new BinaryRowData(2);
        whole.pointTo(MemorySegmentFactory.wrap(bytes), 0, bytes.length);
        return rowOf(whole);
    }

    /** Passes the rows to the consumer in sorted order, with their row kinds, and leaves the sorter empty for reuse. */
    public void drain(ThrowingConsumer<RowData, IOException> consumer) throws IOException, InterruptedException {
        drain(any -> false, consumer);
    }

    /**
     * Drains the sorter without the rows that match {@code skip}. A skipped row is treated as if it had never been
     * added, so it does not displace another row with the same key.
     */
    public void drain(Predicate<RowData> skip, ThrowingConsumer<RowData, IOException> consumer)
            throws IOException, InterruptedException {
        BinaryExternalSorter open = sorter;
        if (open == null) {
            return;
        }
        MutableObjectIterator<BinaryRowData> sorted = open.getIterator();
        byte[] previous = {};
        for (BinaryRowData next = sorted.next(new BinaryRowData(2)); next != null; next = sorted.next(next)) {
            RowData row = rowOf(next);
            if (skip.test(row)) {
                continue;
            }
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
            consumer.accept(row);
        }
        close();
    }

    /** Registers gauges for what the current sort has spilled to disk. */
    public void registerMetrics(MetricGroup metrics) {
        metrics.gauge(
                "numSpillFiles",
                () -> Optional.ofNullable(sorter)
                        .map(BinaryExternalSorter::getNumSpillFiles)
                        .orElse(0L));
        metrics.gauge(
                "spillInBytes",
                () -> Optional.ofNullable(sorter)
                        .map(BinaryExternalSorter::getSpillInBytes)
                        .orElse(0L));
    }

    public boolean isEmpty() {
        return sorter == null;
    }

    @Override
    public void close() {
        BinaryExternalSorter open = sorter;
        sorter = null;
        sequence = 0;
        IOUtils.closeQuietly(largeRows);
        largeRows = null;
        if (open != null) {
            open.close();
        }
    }

    private BinaryExternalSorter start() {
        Environment task = space.task();
        ReadableConfig job = task.getJobConfiguration();
        KeyOrder order = new KeyOrder();
        BinaryExternalSorter started = new BinaryExternalSorter(
                this,
                space.memory(),
                space.bytes(),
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
        sorter = started;
        started.startThreads();
        return started;
    }
}
