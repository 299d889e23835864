package io.flinklake.table;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.factories.DynamicTableSinkFactory;

/** The entry point of {@code 'connector' = 'lake'}. */
public final class LakeTableFactory implements DynamicTableSinkFactory {
    public static final String IDENTIFIER = "lake";

    @Override
    public String factoryIdentifier() {
        return IDENTIFIER;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(LakeOptions.PATH);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of(
                LakeOptions.SORT_BY,
                LakeOptions.FORMAT_VERSION,
                LakeOptions.SCAN_SNAPSHOT_ID,
                LakeOptions.SCAN_TIMESTAMP,
                LakeOptions.SCAN_PRUNING,
                LakeOptions.SCAN_PARALLELISM,
                LakeOptions.SINK_PARALLELISM);
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        TableDefinition definition = TableDefinition.of(this, context);
        throw new ValidationException("Cannot write to " + definition.location() + ": no sink yet");
    }
}
