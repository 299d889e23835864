package io.flinklake.benchmark.retention;

import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.module.Module;
import org.apache.flink.table.types.logical.RowType;

/**
 * Makes every table of a session read the {@link History} and write to a {@link ChecksumSink}. It is a module, since a
 * service would also show in the SQL shell.
 */
final class HistoryConnector implements Module, DynamicTableSourceFactory, DynamicTableSinkFactory {
    static final String NAME = "history";

    private final boolean reads;

    /** @param reads false to leave the session's sources to their own connectors */
    HistoryConnector(boolean reads) {
        this.reads = reads;
    }

    @Override
    public Optional<DynamicTableSourceFactory> getTableSourceFactory() {
        return reads ? Optional.of(this) : Optional.empty();
    }

    @Override
    public Optional<DynamicTableSinkFactory> getTableSinkFactory() {
        return Optional.of(this);
    }

    @Override
    public String factoryIdentifier() {
        return NAME;
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        return new Input();
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context context) {
        return new Output((RowType) context.getPhysicalRowDataType().getLogicalType());
    }

    private record Input() implements ScanTableSource, SupportsSourceWatermark {
        @Override
        public ChangelogMode getChangelogMode() {
            return ChangelogMode.all();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return SourceProvider.of(new HistorySource());
        }

        @Override
        public void applySourceWatermark() {}

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return NAME;
        }
    }

    private record Output(RowType type) implements DynamicTableSink {
        @Override
        public ChangelogMode getChangelogMode(ChangelogMode requested) {
            return ChangelogMode.all();
        }

        @Override
        public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
            return SinkV2Provider.of(new ChecksumSink(type));
        }

        @Override
        public DynamicTableSink copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return "checksum";
        }
    }
}
