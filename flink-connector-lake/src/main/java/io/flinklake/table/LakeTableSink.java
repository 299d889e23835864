package io.flinklake.table;

import io.flinklake.sink.LakeSink;
import io.flinklake.store.write.WritePlan;
import io.flinklake.store.write.WriteRequest;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsTargetColumnWriting;
import org.apache.flink.types.RowKind;

/** Collects what the planner knows about an INSERT, and plans the write from it. */
final class LakeTableSink
        implements DynamicTableSink, SupportsOverwrite, SupportsPartitioning, SupportsTargetColumnWriting {
    private final TableDefinition table;
    private final List<String> columnNames;
    private final ZoneId sessionZone;
    private WriteRequest.Mode mode = WriteRequest.Mode.APPEND;
    private Map<String, String> staticPartition = Map.of();
    private List<String> listedColumns;

    /** The column names include computed columns, as the positions in a column list do. */
    LakeTableSink(TableDefinition table, List<String> columnNames, ZoneId sessionZone) {
        this.table = table;
        this.columnNames = columnNames;
        this.sessionZone = sessionZone;
        this.listedColumns = columnNames;
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        if (!requested.containsOnly(RowKind.INSERT)) {
            throw streamingRefusal();
        }
        return ChangelogMode.insertOnly();
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        if (!context.isBounded()) {
            throw streamingRefusal();
        }
        for (ConfigOption<?> option : List.of(LakeOptions.SCAN_SNAPSHOT_ID, LakeOptions.SCAN_TIMESTAMP)) {
            if (table.options().contains(option)) {
                throw new ValidationException(
                        "Cannot write to table %s: option '%s' names a past state, which is read-only. Remove it."
                                .formatted(table.declared().name(), option.key()));
            }
        }
        Set<String> unlisted = new HashSet<>(columnNames);
        listedColumns.forEach(unlisted::remove);
        unlisted.removeAll(staticPartition.keySet());
        WriteRequest request = new WriteRequest(
                table.declared(),
                table.options().get(LakeOptions.FORMAT_VERSION),
                table.sortBy(),
                table.tableProperties(),
                mode,
                staticPartition,
                unlisted,
                sessionZone);
        return SinkV2Provider.of(
                new LakeSink(
                        WritePlan.of(table.location(), request),
                        table.declared().rowType()),
                table.options().get(LakeOptions.SINK_PARALLELISM));
    }

    @Override
    public void applyOverwrite(boolean overwrite) {
        mode = overwrite ? WriteRequest.Mode.OVERWRITE : WriteRequest.Mode.APPEND;
    }

    @Override
    public void applyStaticPartition(Map<String, String> partition) {
        staticPartition = Map.copyOf(partition);
    }

    /** Flink fills unlisted columns with NULL; here they take the stored default. */
    @Override
    public boolean applyTargetColumns(int[][] paths) {
        if (paths.length > 0) {
            listedColumns =
                    Arrays.stream(paths).map(path -> columnNames.get(path[0])).toList();
        }
        return true;
    }

    @Override
    public DynamicTableSink copy() {
        LakeTableSink copy = new LakeTableSink(table, columnNames, sessionZone);
        copy.mode = mode;
        copy.staticPartition = staticPartition;
        copy.listedColumns = listedColumns;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return LakeTableFactory.IDENTIFIER;
    }

    private ValidationException streamingRefusal() {
        return new ValidationException(
                "Cannot write to table %s in streaming mode. Use batch mode: SET 'execution.runtime-mode' = 'batch'."
                        .formatted(table.declared().name()));
    }
}
