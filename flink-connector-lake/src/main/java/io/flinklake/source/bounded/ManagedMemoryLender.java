package io.flinklake.source.bounded;

import io.flinklake.spill.ManagedPages;
import java.util.Objects;
import org.apache.flink.core.memory.ManagedMemoryUseCase;
import org.apache.flink.runtime.execution.Environment;
import org.apache.flink.runtime.memory.MemoryManager;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/**
 * Gets managed memory for a source's aggregates, and passes the source's rows on. Flink gives managed memory only to
 * operators, so this one lends its share to the reader that runs on the same thread. If the two are not chained, the
 * reader borrows nothing, and uses the disk.
 */
final class ManagedMemoryLender extends AbstractStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData> {
    /** The weight of Flink's hash aggregate, by default. */
    static final int WEIGHT = 128;

    private static final long serialVersionUID = 1L;
    private static final ThreadLocal<ManagedPages> OFFERED = new ThreadLocal<>();

    static ManagedPages borrow() {
        return Objects.requireNonNullElseGet(OFFERED.get(), ManagedPages::new);
    }

    @Override
    public void open() throws Exception {
        super.open();
        Environment task = getContainingTask().getEnvironment();
        double fraction = getOperatorConfig()
                .getManagedMemoryFractionOperatorUseCaseOfSlot(
                        ManagedMemoryUseCase.OPERATOR,
                        task.getJobConfiguration(),
                        task.getTaskManagerInfo().getConfiguration(),
                        task.getUserCodeClassLoader().asClassLoader());
        MemoryManager manager = task.getMemoryManager();
        if (fraction > 0) {
            OFFERED.set(new ManagedPages(manager, manager.computeMemorySize(fraction)));
        }
    }

    @Override
    public void processElement(StreamRecord<RowData> row) {
        output.collect(row);
    }

    @Override
    public void close() throws Exception {
        OFFERED.remove();
        super.close();
    }
}
