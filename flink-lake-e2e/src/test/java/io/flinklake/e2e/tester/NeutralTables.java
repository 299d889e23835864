package io.flinklake.e2e.tester;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.connector.file.table.FileSystemTableFactory;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.factories.DynamicTableSourceFactory;

/**
 * The connector {@code neutral}: Flink's file system connector with nothing pushed into it. Flink's own push-down has
 * faults that we must not share, and a reference with the same faults would excuse them.
 */
public final class NeutralTables implements DynamicTableSourceFactory {
    private final FileSystemTableFactory files = new FileSystemTableFactory();

    @Override
    public String factoryIdentifier() {
        return "neutral";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return files.requiredOptions();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return files.optionalOptions();
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        return new PlainScan((ScanTableSource) files.createDynamicTableSource(context));
    }

    private record PlainScan(ScanTableSource files) implements ScanTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            return files.getChangelogMode();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            return files.getScanRuntimeProvider(context);
        }

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return "neutral";
        }
    }
}
