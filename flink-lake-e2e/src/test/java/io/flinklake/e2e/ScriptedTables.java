package io.flinklake.e2e;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.connector.source.util.ratelimit.RateLimiterStrategy;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.connector.datagen.source.DataGeneratorSource;
import org.apache.flink.connector.datagen.source.GeneratorFunction;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.SingleOutputStreamOperator;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.ProviderContext;
import org.apache.flink.table.connector.source.DataStreamScanProvider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.factories.DynamicTableSourceFactory;
import org.apache.flink.table.types.DataType;

/** The connector {@code scripted}: a bounded changelog from this JVM's memory, in place of a CDC topic. */
public final class ScriptedTables implements DynamicTableSourceFactory {
    private static final ConfigOption<String> SCRIPT =
            ConfigOptions.key("script").stringType().noDefaultValue();
    private static final Map<String, Script> SCRIPTS = new ConcurrentHashMap<>();

    /** A pending failure comes once, after most rows. With no rows for each checkpoint, none is waited for. */
    public record Script(
            List<? extends RowData> log, ChangelogMode mode, int perCheckpoint, AtomicBoolean failurePending) {}

    /** Returns a WITH clause. */
    public static String with(Script script) {
        String name = UUID.randomUUID().toString();
        SCRIPTS.put(name, script);
        return "WITH ('connector' = 'scripted', 'script' = '" + name + "')";
    }

    public static String with(List<? extends RowData> log, ChangelogMode mode) {
        return with(new Script(log, mode, 0, new AtomicBoolean()));
    }

    public static String paced(List<? extends RowData> inserts, int perCheckpoint) {
        return with(new Script(inserts, ChangelogMode.insertOnly(), perCheckpoint, new AtomicBoolean()));
    }

    @Override
    public String factoryIdentifier() {
        return "scripted";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(SCRIPT);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context context) {
        return new Scan(context.getCatalogTable().getOptions().get(SCRIPT.key()), context.getPhysicalRowDataType());
    }

    private record Scan(String name, DataType type) implements ScanTableSource {
        @Override
        public ChangelogMode getChangelogMode() {
            return SCRIPTS.get(name).mode();
        }

        @Override
        public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
            Script script = SCRIPTS.get(name);
            TypeInformation<RowData> rows = context.createTypeInformation(type);
            DataGeneratorSource<RowData> source = new DataGeneratorSource<>(
                    rowsOf(name),
                    script.log().size(),
                    script.perCheckpoint() > 0
                            ? RateLimiterStrategy.perCheckpoint(script.perCheckpoint())
                            : RateLimiterStrategy.noOp(),
                    rows);
            return new DataStreamScanProvider() {
                @Override
                public DataStream<RowData> produceDataStream(
                        ProviderContext names, StreamExecutionEnvironment environment) {
                    SingleOutputStreamOperator<RowData> read = environment
                            .fromSource(source, WatermarkStrategy.noWatermarks(), name)
                            .setParallelism(1);
                    names.generateUid("script").ifPresent(read::uid);
                    return read;
                }

                @Override
                public boolean isBounded() {
                    return true;
                }
            };
        }

        private static GeneratorFunction<Long, RowData> rowsOf(String name) {
            return index -> {
                Script script = SCRIPTS.get(name);
                if (index == script.log().size() * 7L / 10
                        && script.failurePending().getAndSet(false)) {
                    throw new IOException("The scripted failure");
                }
                RowData row = script.log().get(index.intValue());
                return GenericRowData.ofKind(
                        row.getRowKind(),
                        IntStream.range(0, row.getArity())
                                .mapToObj(((GenericRowData) row)::getField)
                                .toArray());
            };
        }

        @Override
        public DynamicTableSource copy() {
            return this;
        }

        @Override
        public String asSummaryString() {
            return "scripted";
        }
    }
}
