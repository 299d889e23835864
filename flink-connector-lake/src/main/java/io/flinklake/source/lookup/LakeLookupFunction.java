package io.flinklake.source.lookup;

import java.util.Collection;
import java.util.List;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.FunctionContext;
import org.apache.flink.table.functions.LookupFunction;

/** Looks up one key at a time, on the task's thread. */
@SuppressWarnings("NullAway.Init") // Flink calls open() first.
public final class LakeLookupFunction extends LookupFunction {
    private static final long serialVersionUID = 1L;

    private final LookupSetup setup;
    private transient LookupKey.Columns columns;
    private transient LookupTable table;

    public LakeLookupFunction(LookupSetup setup) {
        this.setup = setup;
    }

    @Override
    public void open(FunctionContext context) {
        columns = LookupKey.Columns.of(setup.spec());
        table = setup.open(context);
    }

    @Override
    public Collection<RowData> lookup(RowData key) {
        return table.find(List.of(new LookupKey(columns, (GenericRowData) key)), setup.retries())
                .get(0);
    }

    @Override
    public void close() {
        if (table != null) {
            table.close();
        }
    }
}
