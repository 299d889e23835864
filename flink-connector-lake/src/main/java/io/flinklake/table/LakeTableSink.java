package io.flinklake.table;

import io.flinklake.commit.batch.Truncation;
import io.flinklake.maintenance.JobRunner;
import io.flinklake.maintenance.expire.RowExpiry;
import io.flinklake.maintenance.expire.SinkExpiry;
import io.flinklake.maintenance.expire.SinkRowExpiry;
import io.flinklake.sink.KeyLookupOptions;
import io.flinklake.sink.batch.LakeSink;
import io.flinklake.sink.batch.MergeSink;
import io.flinklake.sink.rowlevel.ChangeRows;
import io.flinklake.sink.stream.StreamSink;
import io.flinklake.sink.stream.TableMaintenance;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.plan.WaterlineRules;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WriteRequest;
import io.flinklake.write.rowlevel.ChangeRequest;
import io.flinklake.write.rowlevel.StatementKind;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.datastream.DataStreamSink;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Column;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.catalog.TableDistribution;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.RowLevelModificationScanContext;
import org.apache.flink.table.connector.sink.DataStreamSinkProvider;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.abilities.SupportsBucketing;
import org.apache.flink.table.connector.sink.abilities.SupportsOverwrite;
import org.apache.flink.table.connector.sink.abilities.SupportsPartitioning;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelDelete;
import org.apache.flink.table.connector.sink.abilities.SupportsRowLevelUpdate;
import org.apache.flink.table.connector.sink.abilities.SupportsTargetColumnWriting;
import org.apache.flink.table.connector.sink.abilities.SupportsTruncate;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** Collects what the planner knows about a statement, and plans the write from it. */
public final class LakeTableSink
        implements DynamicTableSink,
                SupportsOverwrite,
                SupportsPartitioning,
                SupportsBucketing,
                SupportsTruncate,
                SupportsTargetColumnWriting,
                SupportsRowLevelDelete,
                SupportsRowLevelUpdate {
    private final TableDefinition table;
    private final ResolvedSchema schema;
    private final ReadableConfig session;
    private final ZoneId sessionZone;
    private final @Nullable PendingTable pending;
    private boolean insertsOnly;
    private WriteRequest.Mode mode = WriteRequest.Mode.APPEND;
    private Map<String, String> staticPartition = Map.of();
    private List<String> listedColumns;
    private ChangeSink.@Nullable Spec changes;
    private @Nullable MergeOptions mergeOptions;

    /**
     * @param pending null if the catalog has already stored the table. Otherwise {@code table} has only a placeholder
     *     location
     */
    LakeTableSink(
            TableDefinition table, ResolvedSchema schema, ReadableConfig session, @Nullable PendingTable pending) {
        this.pending = pending;
        this.table = table;
        this.schema = schema;
        this.session = session;
        this.sessionZone = LakeTableFactory.sessionZone(session);
        this.listedColumns = schema.getColumnNames();
    }

    @Override
    public ChangelogMode getChangelogMode(ChangelogMode requested) {
        if (requested.containsOnly(RowKind.INSERT)) {
            // Never reset this flag: Flink calls this method with the query's changelog mode, and also with all row
            // kinds to probe what the sink could accept.
            insertsOnly = true;
            return ChangelogMode.insertOnly();
        }
        if (table.declared().primaryKey().isEmpty()) {
            throw new ValidationException(
                    "Cannot write updates and deletes to table %s: it has no PRIMARY KEY by which to find the old rows. Declare one, or write a query that only inserts."
                            .formatted(table.declared().name()));
        }
        // Flink enforces NOT NULL on deletes too, so we ask for full rows instead of key-only deletes.
        return mergeOptions().needsUpdateBefore() ? ChangelogMode.all() : ChangelogMode.upsert(false);
    }

    /** The stored table's merge options, or the DDL's if the table is still to be created. */
    private MergeOptions mergeOptions() {
        if (mergeOptions == null) {
            TableMetadata stored =
                    pending == null ? table.location().operations().current() : null;
            mergeOptions = new MergeOptions(stored == null ? table.tableProperties() : stored.properties());
        }
        return mergeOptions;
    }

    @Override
    public SinkRuntimeProvider getSinkRuntimeProvider(Context context) {
        if (!context.isBounded() && changes != null) {
            throw new ValidationException(
                    "Cannot run %s on table %s in streaming mode. Use batch mode: SET 'execution.runtime-mode' = 'batch'."
                            .formatted(statement(), table.declared().name()));
        }
        checkIsPresentState();
        if (Refresh.writes(table, session)) {
            mode = context.isBounded() ? WriteRequest.Mode.REPLACE : WriteRequest.Mode.OVERWRITE;
            staticPartition = context.isBounded() ? Refresh.partition(table, session) : Map.of();
        }
        if (pending == null) {
            table.checkRetentionIsStored();
        }
        WriteRequest request = request();
        if (changes != null) {
            return new ChangeSink(table, request, changes);
        }
        if (pending != null) {
            PendingTableSink.Input stream =
                    insertsOnly ? PendingTableSink.Input.INSERT_STREAM : PendingTableSink.Input.CHANGELOG;
            return new PendingTableSink(
                    pending,
                    table,
                    request,
                    context.isBounded() ? PendingTableSink.Input.BATCH : stream,
                    this::streamSink);
        }
        WritePlan plan = WritePlan.of(table.location(), request);
        if (!context.isBounded()) {
            if (mode == WriteRequest.Mode.OVERWRITE
                    && StatementContext.of(session).scans(plan.location())) {
                throw new ValidationException(
                        "Cannot overwrite table %s by a stream that reads it: the stream would see its own input vanish. Use batch mode, or another table."
                                .formatted(plan.table()));
            }
            return streamSink(plan);
        }
        return (DataStreamSinkProvider) (provider, rows) -> {
            OwnReads reads = OwnReads.of(rows.getTransformation(), plan.location());
            return write(table, rows, mode == WriteRequest.Mode.APPEND ? reads.classify(plan) : reads.limit(plan));
        };
    }

    /** Adds the batch sink to a stream. It serves write plans that can be made only after the query is translated. */
    static DataStreamSink<?> write(TableDefinition table, DataStream<RowData> rows, WritePlan plan) {
        Optional<Integer> configured = table.options().getOptional(LakeOptions.SINK_PARALLELISM);
        if (plan.merges()) {
            return MergeSink.addTo(rows, plan, keyLookups(table), configured);
        }
        DataStreamSink<RowData> sink =
                rows.sinkTo(new LakeSink(plan, keyLookups(table))).name(plan.table());
        sink.getTransformation().setParallelism(configured.orElse(rows.getParallelism()), configured.isPresent());
        return sink;
    }

    private void checkIsPresentState() {
        for (ConfigOption<?> option : List.of(
                LakeOptions.SCAN_SNAPSHOT_ID,
                LakeOptions.SCAN_TIMESTAMP,
                LakeOptions.SCAN_TAG,
                LakeOptions.SCAN_AS_OF)) {
            if (table.options().contains(option)) {
                throw new ValidationException(
                        "Cannot write to table %s: option '%s' names a past state, which is read-only. Remove it."
                                .formatted(table.declared().name(), option.key()));
            }
        }
    }

    private StreamSink streamSink(WritePlan plan) {
        return new StreamSink(
                plan,
                LateTables.of(table, plan),
                table.options().getOptional(LakeOptions.SINK_PARALLELISM),
                keyLookups(table),
                maintenanceSpec(plan));
    }

    static KeyLookupOptions keyLookups(TableDefinition table) {
        return new KeyLookupOptions(
                table.indexes(), table.options().get(LakeOptions.KEY_CACHE_SIZE).getBytes());
    }

    public TableIndexes indexes(JobRunner jobs) {
        return new TableIndexes(table, () -> WritePlan.of(table.location(), request()), jobs);
    }

    private TableMaintenance.Spec maintenanceSpec(WritePlan plan) {
        Configuration options = table.options();
        RowExpiry rows = table.rowExpiry(sessionZone);
        TableMetadata stored =
                rows == null ? null : plan.location().operations().current();
        if (rows != null && stored != null) {
            rows.check(plan.table(), stored);
        }
        boolean followsTable = stored != null
                && stored.property(RowExpiry.AGE, "").equals(options.toMap().get(LakeOptions.EXPIRE_AFTER.key()));
        return new TableMaintenance.Spec(
                options.get(LakeOptions.SINK_COMPACTION),
                new SinkExpiry(
                        options.get(LakeOptions.SINK_EXPIRE_ENABLED),
                        options.get(LakeOptions.SINK_EXPIRE_OLDER_THAN),
                        options.get(LakeOptions.SINK_EXPIRE_RETAIN_LAST),
                        options.get(LakeOptions.SINK_EXPIRE_RETAIN_MAX)),
                rows == null ? null : new SinkRowExpiry(rows, followsTable));
    }

    private WriteRequest request() {
        Set<String> unlisted = new HashSet<>(schema.getColumnNames());
        listedColumns.forEach(unlisted::remove);
        unlisted.removeAll(staticPartition.keySet());
        return new WriteRequest(
                table.declared(),
                table.options().get(LakeOptions.FORMAT_VERSION),
                table.sortBy(),
                table.tableProperties(),
                new WriteRequest.Insert(mode, staticPartition, unlisted, sessionZone),
                new WaterlineRules.Request(table.waterline(), late()),
                table.partitioning());
    }

    private WaterlineRules.Late late() {
        if (!table.options().get(LakeOptions.WATERLINE_ENFORCE)) {
            return WaterlineRules.Late.ALLOW;
        }
        return table.options().get(LakeOptions.WATERLINE_ON_LATE) == LakeOptions.OnLate.FAIL
                ? WaterlineRules.Late.REFUSE
                : WaterlineRules.Late.DROP;
    }

    /** Makes this the sink of a DELETE, UPDATE or MERGE that our parser has translated instead of Flink's. */
    public void applyChanges(ChangeSink.Spec spec) {
        changes = spec;
    }

    /** Refuses a DELETE or UPDATE whose unoptimized query does not have the columns that this sink requested. */
    public void checkColumns(List<String> names) {
        if (changes != null) {
            ChangeSink.checkNames(table, changes, names);
        }
    }

    /**
     * Returns the assigned columns of an UPDATE that Flink has translated; their new values come first in each row.
     * Returns an empty list for a statement that our parser has translated.
     */
    public List<RowType.RowField> columnsSetByFlink() {
        return changes != null && changes.form() == ChangeRows.Form.FLAT
                ? changes.request().values().getFields()
                : List.of();
    }

    public StatementKind statement() {
        return changes == null ? StatementKind.INSERT : changes.request().statement();
    }

    /** Asks for the deleted rows. Flink's other mode, REMAINING_ROWS, loses rows for which the condition is NULL. */
    @Override
    public RowLevelDeleteInfo applyRowLevelDelete(@Nullable RowLevelModificationScanContext context) {
        List<Column> required = askFor(StatementKind.DELETE, List.of());
        return new RowLevelDeleteInfo() {
            @Override
            public Optional<List<Column>> requiredColumns() {
                return Optional.of(required);
            }

            @Override
            public RowLevelDeleteMode getRowLevelDeleteMode() {
                return RowLevelDeleteMode.DELETED_ROWS;
            }
        };
    }

    @Override
    public RowLevelUpdateInfo applyRowLevelUpdate(
            List<Column> updated, @Nullable RowLevelModificationScanContext context) {
        List<Column> required = askFor(StatementKind.UPDATE, updated);
        return new RowLevelUpdateInfo() {
            @Override
            public Optional<List<Column>> requiredColumns() {
                return Optional.of(required);
            }

            @Override
            public RowLevelUpdateMode getRowLevelUpdateMode() {
                return RowLevelUpdateMode.UPDATED_ROWS;
            }
        };
    }

    /**
     * Returns the columns that Flink's query must produce. The updated columns come first, because Flink's NOT NULL
     * check finds them by position, as if the row had no other columns.
     */
    private List<Column> askFor(StatementKind statement, List<Column> updated) {
        for (Column column : schema.getColumns()) {
            if (!column.isPhysical()) {
                // Flink's translation drops the projection that computes this column, and then filters on the wrong
                // columns.
                throw new ValidationException(
                        "Cannot run %s on table %s: Flink's own translation fails on a table with a computed or metadata column, such as '%s'. %s Or use a DDL without the column."
                                .formatted(
                                        statement,
                                        table.declared().name(),
                                        column.getName(),
                                        PlannerExtension.HOW_TO_ACTIVATE));
            }
        }
        RowType values = new RowType(updated.stream()
                .map(column -> new RowType.RowField(
                        column.getName(), column.getDataType().getLogicalType()))
                .toList());
        Set<Integer> all = IntStream.range(0, updated.size()).boxed().collect(Collectors.toSet());
        ChangeRequest request = new ChangeRequest(statement, values, List.of(new ChangeRequest.Action(statement, all)));
        changes = new ChangeSink.Spec(request, ChangeRows.Form.FLAT, List.of());
        return Stream.concat(updated.stream(), Stream.of(ChangeSink.FILE, ChangeSink.POSITION))
                .toList();
    }

    @Override
    public void executeTruncation() {
        checkIsPresentState();
        var unused = Refresh.writes(table, session);
        Truncation.run(WritePlan.forRemoval(table.location(), request(), Map.of()));
    }

    @Override
    public Set<TableDistribution.Kind> listAlgorithms() {
        return Set.of(TableDistribution.Kind.HASH, TableDistribution.Kind.UNKNOWN);
    }

    @Override
    public boolean requiresBucketCount() {
        return true;
    }

    @Override
    public void applyOverwrite(boolean overwrite) {
        mode = overwrite ? WriteRequest.Mode.OVERWRITE : WriteRequest.Mode.APPEND;
    }

    @Override
    public void applyStaticPartition(Map<String, String> partition) {
        staticPartition = Map.copyOf(partition);
    }

    /** Records the INSERT's column list. Flink fills unlisted columns with NULL, but we write their stored default. */
    @Override
    public boolean applyTargetColumns(int[][] paths) {
        if (paths.length > 0) {
            listedColumns = Arrays.stream(paths)
                    .map(path -> schema.getColumnNames().get(path[0]))
                    .toList();
        }
        return true;
    }

    @Override
    public DynamicTableSink copy() {
        LakeTableSink copy = new LakeTableSink(table, schema, session, pending);
        copy.insertsOnly = insertsOnly;
        copy.mode = mode;
        copy.staticPartition = staticPartition;
        copy.listedColumns = listedColumns;
        copy.changes = changes;
        copy.mergeOptions = mergeOptions;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return LakeTableFactory.IDENTIFIER;
    }
}
