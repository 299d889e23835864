package io.flinklake.table;

import static java.util.Objects.requireNonNull;

import io.flinklake.index.IndexUse;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.column.ScanContext;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Condition;
import io.flinklake.predicate.Filter;
import io.flinklake.read.Reduction;
import io.flinklake.read.RowMetadata;
import io.flinklake.read.ScanPlan;
import io.flinklake.read.Summary;
import io.flinklake.scan.FolderScan;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.source.bounded.LakeSource;
import io.flinklake.source.bounded.StagedScan;
import io.flinklake.source.lookup.LookupHash;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.value.SortableValues;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.abilities.SupportsAggregatePushDown;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLimitPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsLookupCustomShuffle;
import org.apache.flink.table.connector.source.abilities.SupportsProjectionPushDown;
import org.apache.flink.table.connector.source.abilities.SupportsReadingMetadata;
import org.apache.flink.table.connector.source.abilities.SupportsSourceWatermark;
import org.apache.flink.table.connector.source.abilities.SupportsStatisticReport;
import org.apache.flink.table.connector.source.abilities.SupportsWatermarkPushDown;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.expressions.AggregateExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/**
 * The dynamic table source of a lake table. Filters that the reader applies exactly are not returned to Flink as
 * remaining filters.
 */
public final class LakeTableSource
        implements ScanTableSource,
                LookupTableSource,
                SupportsLookupCustomShuffle,
                SupportsWatermarkPushDown,
                SupportsSourceWatermark,
                SupportsFilterPushDown,
                SupportsProjectionPushDown,
                SupportsReadingMetadata,
                SupportsLimitPushDown,
                SupportsAggregatePushDown,
                SupportsStatisticReport {

    private final TableDefinition definition;
    private final ReadableConfig session;
    private final boolean batch;
    private final ScanTargets target;
    private @Nullable WatermarkStrategy<RowData> watermarks;
    private boolean emitsWaterline;
    private ScanPlan plan;
    private Filter applied = Filter.all();
    private boolean countsColumns;

    /** @param rules whether our planner rules are installed in the session */
    LakeTableSource(TableDefinition definition, ReadableConfig session, PlannerExtension.Status rules) {
        this(definition, session, new ScanTargets(definition, session));
        this.countsColumns = rules == PlannerExtension.Status.ACTIVE;
    }

    private LakeTableSource(TableDefinition definition, ReadableConfig session, ScanTargets target) {
        this.definition = definition;
        this.session = session;
        this.batch = session.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH;
        this.target = target;
        this.plan = ScanPlan.all(definition.declared().rowType(), definition.indexes());
    }

    @Override
    public LakeTableSource copy() {
        return copyInto(new LakeTableSource(definition, session, target));
    }

    /** A copy that reads the table as it was at a time, in milliseconds since 1970. */
    public LakeTableSource asOf(long time) {
        TableDefinition past = definition.with(LakeOptions.SCAN_AS_OF, time);
        return copyInto(new LakeTableSource(past, session, new ScanTargets(past, session)));
    }

    /** A copy that offers an asynchronous lookup. */
    public LakeTableSource withAsyncLookup() {
        return copyInto(new LakeTableSource(definition.with(LakeOptions.LOOKUP_ASYNC, true), session, target));
    }

    private LakeTableSource copyInto(LakeTableSource copy) {
        copy.watermarks = watermarks;
        copy.emitsWaterline = emitsWaterline;
        copy.plan = plan;
        copy.applied = applied;

        copy.countsColumns = countsColumns;
        return copy;
    }

    /**
     * Returns a copy that accepts {@code COUNT(column)} only together with a MIN or MAX. Flink also pushes down
     * {@code COUNT(f(column))} as if it were the count of a column, and only a planner rule can tell the two apart.
     */
    public LakeTableSource withoutColumnCounts() {
        LakeTableSource copy = copy();
        copy.countsColumns = false;
        return copy;
    }

    /**
     * Returns a copy that accepts a runtime filter on the produced fields at these positions. It may skip rows whose
     * values in those fields match no row of the join's other side.
     */
    public LakeTableSource withJoinKeys(List<Integer> fields) {
        LakeTableSource copy = copy();
        copy.plan = plan.withJoinKeys(fields.stream()
                .map(field -> requireNonNull(plan.columnBehind(field)))
                .toList());
        return copy;
    }

    /** All that has been pushed into the scan. */
    public ScanPlan plan() {
        return plan;
    }

    public ScanTarget target() {
        return target.get();
    }

    /** Whether expressions and stages may be added to the plan. */
    public boolean takesStages() {
        return prunes() && plan.emitsAllRows() && plan.joinKeys().isEmpty();
    }

    public TableLocation location() {
        return definition.location();
    }

    /** Whether the scan emits watermarks, which depend on every row that passes its filter. */
    public boolean hasWatermarks() {
        return watermarks != null || emitsWaterline;
    }

    /** The number of readers that the table's options ask for. */
    public Optional<Integer> readers() {
        return definition.options().getOptional(LakeOptions.SCAN_PARALLELISM);
    }

    public LakeTableSource withPlan(ScanPlan replaced) {
        LakeTableSource copy = copy();
        copy.plan = replaced;
        return copy;
    }

    /** A top-level column that the filter tests, if there is one. */
    public Optional<ColumnRef> testedColumn() {
        return plan.filter()
                .leaves()
                .map(Filter.In::column)
                .filter(column -> column.path().size() == 1)
                .findFirst();
    }

    /**
     * Returns the DDL's name of the time column, if this is a streaming scan whose watermark is the table's waterline
     * minus 1 ms. The result is the same before and after watermark push-down.
     */
    public Optional<String> waterlineColumn() {
        return Optional.ofNullable(streamed())
                .flatMap(table -> StreamScans.waterline(definition, table))
                .map(waterline -> waterline.column().name());
    }

    /** Whether the stream retracts rows when they expire. Those are frozen, so no query can then rely on the waterline. */
    public boolean retractsExpiredRows() {
        return definition.options().get(LakeOptions.SCAN_EXPIRED_ROWS) == LakeOptions.ExpiredRows.DELETE;
    }

    public boolean skipsFrozenChanges() {
        return StreamScans.skipsFrozenChanges(definition);
    }

    public ScanAdvisor advisor() {
        return new ScanAdvisor(definition, target.get(), plan, streamed() != null);
    }

    public LakeTableSource withIndexes(List<String> indexes) {
        LakeTableSource copy = copy();
        copy.plan = plan.withIndexes(new IndexUse(indexes, plan.indexes().automatic()));
        return copy;
    }

    /** Returns a copy on the same snapshot with an additional exact filter, or empty if no row could pass. */
    public Optional<LakeTableSource> narrowedTo(Filter exact) {
        LakeTableSource copy = copy();
        copy.plan = plan.withFilter(exact);
        copy.applied = Filter.and(List.of(applied, exact));
        return copy.plan.filter().equals(Filter.none()) ? Optional.empty() : Optional.of(copy);
    }

    /**
     * Runs a filter push-down against a fresh source of this table, and returns the resulting filter. Returns null if
     * the source cannot apply all the pushed conditions exactly.
     */
    public @Nullable Filter exactFilterOf(Function<LakeTableSource, Result> pushDown) {
        LakeTableSource blank = new LakeTableSource(definition, session, target);
        return pushDown.apply(blank).getRemainingFilters().isEmpty() ? blank.applied : null;
    }

    /** Whether the scan can apply a runtime filter to the produced field at this position. */
    public boolean canNarrowBy(int field) {
        ColumnRef column = plan.columnBehind(field);
        return prunes() && StagedScan.isPlain(plan) && column != null && SortableValues.isSupported(column.type());
    }

    /**
     * Returns a copy for a DELETE that removes every row of this scan. If no data column is needed, the scan can then
     * report whole files without reading them.
     */
    public LakeTableSource deleting() {
        LakeTableSource copy = copy();
        copy.plan = takesStages() && plan.columns().isEmpty() ? plan.withRole(ScanPlan.Role.DELETED) : plan;
        return copy;
    }

    @Override
    public ChangelogMode getChangelogMode() {
        SnapshotScan streamed = streamed();
        return streamed == null || StreamScans.isAppendOnly(definition, streamed)
                ? ChangelogMode.insertOnly()
                : ChangelogMode.all();
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        checkRowIds(batch);
        SnapshotScan streamed = streamed();
        // A stream's condition is not in its scan's digest, so a merged scan must do without it.
        ScanPlan run = batch || StatementContext.of(session).scansOnce(location())
                ? plan
                : plan.withCondition(null).withImplied(Filter.all());
        if (streamed != null) {
            return StreamScans.of(
                    definition,
                    streamed,
                    run,
                    watermarks,
                    emitsWaterline ? StreamScans.requireWaterline(definition, streamed) : null,
                    StatementContext.of(session).refusalOfOldState());
        }
        if (target.wouldFollowFolder() && target.get() instanceof FolderScan folder && !folder.isOneFile()) {
            if (emitsWaterline) {
                throw new ValidationException(
                        "Cannot stream table %s with SOURCE_WATERMARK(): plain Parquet has no waterline. Give the WATERMARK an expression."
                                .formatted(definition.declared().name()));
            }
            return StreamScans.following(definition, folder, run, watermarks);
        }
        LakeSource source = new LakeSource(target.get(), run);

        return batch
                ? StagedScan.of(source, readers())
                : StreamScans.bounded(
                        definition,
                        source.refusingOldState(StatementContext.of(session).refusalOfOldState()));
    }

    @Override
    public LookupRuntimeProvider getLookupRuntimeProvider(LookupContext context) {
        checkRowIds(false);
        SnapshotScan streamed = streamed();
        return LookupProviders.of(
                definition, target.get(), plan, context, streamed != null && !streamed.isTimeTravel());
    }

    @Override
    public Optional<InputDataPartitioner> getPartitioner() {
        return Optional.of(new LookupHash());
    }

    /**
     * Stores the strategy for streaming scans. A bounded scan emits no watermark before its end, because it does not
     * read its files in time order.
     */
    @Override
    public void applyWatermark(WatermarkStrategy<RowData> strategy) {
        watermarks = strategy;
    }

    @Override
    public void applySourceWatermark() {
        emitsWaterline = true;
    }

    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        List<ResolvedExpression> accepted = new ArrayList<>();
        List<ResolvedExpression> remaining = new ArrayList<>();
        // Once a limit or aggregate has been pushed down, a later filter must not be applied ahead of it.
        boolean takesFilters = prunes() && plan.emitsAllRows();
        ConditionConverter converter =
                new ConditionConverter(definition.declared().rowType(), plan.columns());
        for (ResolvedExpression filter : filters) {
            Condition condition = takesFilters ? converter.convert(filter) : Condition.OPAQUE;
            if (condition.exact() || !condition.whenTrue().equals(Filter.all())) {
                accepted.add(filter);
                plan = plan.withFilter(condition.whenTrue());
            }
            if (condition.exact()) {
                applied = Filter.and(List.of(applied, condition.whenTrue()));
            } else {
                remaining.add(filter);
            }
        }
        return Result.of(accepted, remaining);
    }

    @Override
    public boolean supportsNestedProjection() {
        return NestedProjection.isSafe(definition.declared().rowType(), definition.columnNames());
    }

    @Override
    public void applyProjection(int[][] paths, DataType producedType) {
        RowType table = definition.declared().rowType();
        plan = plan.withColumns(
                Arrays.stream(paths).map(path -> ColumnRef.of(table, path)).toList());
    }

    @Override
    public Map<String, DataType> listReadableMetadata() {
        Map<String, DataType> metadata = new LinkedHashMap<>();
        for (RowMetadata each : RowMetadata.values()) {
            metadata.put(each.key(), each.type());
        }
        return metadata;
    }

    @Override
    public void applyReadableMetadata(List<String> keys, DataType producedType) {
        plan = plan.withMetadata(keys.stream().map(RowMetadata::of).toList());
        boolean findsRows = DataType.getFieldNames(producedType).contains(ChangeSink.POSITION.getName());
        plan = plan.withRole(findsRows ? ScanPlan.Role.TARGET : ScanPlan.Role.QUERY);
    }

    @Override
    public void applyLimit(long limit) {
        if (prunes()
                && streamed() == null
                && !target.wouldFollowFolder()
                && (plan.emitsAllRows() || plan.reduction() instanceof Reduction.RowLimit)) {
            plan = plan.withReduction(new Reduction.RowLimit(limit));
        }
    }

    @Override
    public boolean applyAggregates(List<int[]> groupingSets, List<AggregateExpression> calls, DataType producedType) {
        if (!prunes() || !plan.emitsAllRows()) {
            return false;
        }
        int keys = groupingSets.get(0).length;
        Optional<Reduction> grouping = StoredAggregate.read(keys, calls, (RowType) producedType.getLogicalType(), plan);
        grouping.ifPresent(stages -> plan = plan.withReduction(stages));
        if (grouping.isPresent() || keys > 0) {
            return grouping.isPresent();
        }
        Optional<List<Summary>> aggregates =
                AggregateConverter.convert(calls, plan.columns()).filter(this::haveTrueArguments);
        aggregates.ifPresent(wanted -> plan = plan.withSummaries(wanted));
        return aggregates.isPresent();
    }

    /**
     * Reports statistics in batch mode only. In a stream, Flink would assume that a column's min and max hold for ever,
     * and drop retractions on that basis. Also, a job can be restored only if its plan does not change as the table
     * grows.
     */
    @Override
    public TableStats reportStatistics() {
        return batch ? ScanStatistics.estimate(target.get(), plan, applied) : TableStats.UNKNOWN;
    }

    /** The bounds of a column in the whole table, as far as a bounded part of its metadata tells. */
    public Bounds boundsOf(ColumnRef column) {
        ScanTarget.Sample sample = target.get().sample(Filter.all(), List.of(column));
        return sample.scale() > 1
                ? Bounds.UNKNOWN
                : sample.zones().stream()
                        .map(zone -> zone.column(column).bounds())
                        .reduce(Bounds::union)
                        .orElse(Bounds.UNKNOWN);
    }

    /** The statistics of the scan's columns in the whole table. */
    public TableStats unfilteredStatistics() {
        return ScanStatistics.estimate(
                target.get(),
                ScanPlan.all(definition.declared().rowType(), plan.indexes()).withColumns(plan.columns()),
                Filter.all());
    }

    @Override
    public String asSummaryString() {
        return "lake " + definition.location();
    }

    private void checkRowIds(boolean isBatchScan) {
        if (plan.metadata().contains(RowMetadata.ROW_ID) && !(isBatchScan && target.get() instanceof SnapshotScan)) {
            throw new ValidationException(
                    "Cannot read metadata column '_row_id' of table %s: only a batch scan of an Iceberg table has it. Leave it out."
                            .formatted(definition.declared().name()));
        }
    }

    private boolean haveTrueArguments(List<Summary> aggregates) {
        return countsColumns
                || aggregates.stream().allMatch(aggregate -> aggregate.column() == null)
                || aggregates.stream().anyMatch(aggregate -> aggregate.kind() != Summary.Kind.COUNT);
    }

    /** Returns the Iceberg table if this is a streaming scan that follows its commits; otherwise null. */
    private @Nullable SnapshotScan streamed() {
        return !batch
                        && !definition.options().contains(LakeOptions.SCAN_AS_OF)
                        && target.get() instanceof SnapshotScan table
                ? table
                : null;
    }

    private boolean prunes() {
        return definition.options().get(LakeOptions.SCAN_PRUNING);
    }
}
