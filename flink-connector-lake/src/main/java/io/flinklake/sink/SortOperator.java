package io.flinklake.sink;

import io.flinklake.write.sort.RowSorter;
import io.flinklake.write.sort.SortSpace;
import java.io.IOException;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.operators.TableStreamOperator;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;

/** Sorts all rows of one kind in a bounded input. Rows of any other kind are passed on at once. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class SortOperator extends TableStreamOperator<RowData>
        implements OneInputStreamOperator<RowData, RowData>, BoundedOneInput {
    private static final long serialVersionUID = 1L;

    private final RowSorter.Spec spec;
    private final RowKind kind;
    private final RowType rowType;
    private transient RowSorter sorter;

    public SortOperator(RowSorter.Spec spec, RowKind kind, RowType rowType) {
        this.spec = spec;
        this.kind = kind;
        this.rowType = rowType;
    }

    @Override
    public void open() throws Exception {
        super.open();
        sorter = new RowSorter(spec, rowType, new SortSpace(getContainingTask().getEnvironment(), computeMemorySize()));
        sorter.registerMetrics(getMetricGroup());
    }

    @Override
    public void processElement(StreamRecord<RowData> record) throws IOException {
        if (record.getValue().getRowKind() == kind) {
            sorter.add(record.getValue());
        } else {
            output.collect(record);
        }
    }

    @Override
    public void endInput() throws IOException, InterruptedException {
        StreamRecord<RowData> record = new StreamRecord<>(new GenericRowData(0));
        sorter.drain(row -> output.collect(record.replace(row)));
    }

    @Override
    public void close() throws Exception {
        super.close();
        if (sorter != null) {
            sorter.close();
        }
    }
}
