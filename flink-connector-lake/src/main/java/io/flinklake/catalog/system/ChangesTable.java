package io.flinklake.catalog.system;

import io.flinklake.commit.SnapshotCommit;
import io.flinklake.metastore.PrimaryKeys;
import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.column.ScanContext;
import io.flinklake.parquet.convert.TimeOptions;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.ScanTarget;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TimeTravel;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.schema.DeclaredTable;
import io.flinklake.schema.TableGeneration;
import io.flinklake.source.changes.ChangesQuery;
import io.flinklake.source.changes.ChangesSource;
import io.flinklake.source.delivery.AcknowledgedSource;
import io.flinklake.table.ConditionConverter;
import io.flinklake.table.options.LakeOptions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectPath;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.expressions.Expression;
import org.apache.flink.table.expressions.FieldReferenceExpression;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** The system table {@code $changes}: the table's changelog as rows that are only ever inserted. */
final class ChangesTable implements ScanTableSource, SupportsFilterPushDown {
    static final Set<ConfigOption<?>> OPTIONS = Set.of(
            LakeOptions.SCAN_START_SNAPSHOT_ID,
            LakeOptions.SCAN_START_TAG,
            LakeOptions.SCAN_END_SNAPSHOT_ID,
            LakeOptions.SCAN_END_TAG,
            LakeOptions.SCAN_STARTUP_MODE,
            LakeOptions.SCAN_DISCOVERY_INTERVAL);

    private static final List<DataTypes.Field> ADDED = List.of(
            DataTypes.FIELD("_change_type", DataTypes.STRING().notNull()),
            DataTypes.FIELD("_commit_snapshot_id", DataTypes.BIGINT().notNull()),
            DataTypes.FIELD("_commit_time", DataTypes.TIMESTAMP_LTZ(3).notNull()));

    private final String name;
    private final TableLocation location;
    private final RowType type;
    private final ReadableConfig options;
    private final boolean batch;
    private Filter filter = Filter.all();

    private ChangesTable(String name, TableLocation location, RowType type, ReadableConfig options, boolean batch) {
        this.name = name;
        this.location = location;
        this.type = type;
        this.options = options;
        this.batch = batch;
    }

    static ChangesTable of(
            String name, TableLocation location, RowType type, ReadableConfig options, ReadableConfig session) {
        return new ChangesTable(
                name,
                location,
                type,
                options,
                session.get(ExecutionOptions.RUNTIME_MODE) == RuntimeExecutionMode.BATCH);
    }

    /** Declares the stored columns of the base table, followed by those that describe each change. */
    static void declare(ObjectPath base, List<Schema.UnresolvedColumn> columns, Schema.Builder schema) {
        List<Schema.UnresolvedColumn> stored = columns.stream()
                .filter(Schema.UnresolvedPhysicalColumn.class::isInstance)
                .toList();
        schema.fromColumns(stored);
        for (DataTypes.Field added : ADDED) {
            if (stored.stream().anyMatch(column -> column.getName().equals(added.getName()))) {
                throw new ValidationException(
                        "Cannot read the changes of table %s: $changes adds the column %s, which the table has already. Rename that column."
                                .formatted(base, added.getName()));
            }
            schema.column(added.getName(), added.getDataType());
        }
    }

    @Override
    public ChangelogMode getChangelogMode() {
        return ChangelogMode.insertOnly();
    }

    /** Uses the filters to skip files and rows. Flink still applies them all. */
    @Override
    public Result applyFilters(List<ResolvedExpression> filters) {
        ConditionConverter converter = new ConditionConverter(stored(), ColumnRef.all(stored()));
        List<ResolvedExpression> accepted = new ArrayList<>();
        for (ResolvedExpression each : filters) {
            Filter test = readsOnlyStoredColumns(each) ? converter.convert(each).whenTrue() : Filter.all();
            if (!test.equals(Filter.all())) {
                accepted.add(each);
                filter = Filter.and(List.of(filter, test));
            }
        }
        return Result.of(accepted, filters);
    }

    @Override
    public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
        SnapshotScan scan = (SnapshotScan) ScanTarget.open(
                location,
                new DeclaredTable(name, stored(), List.of(), List.of()),
                TimeTravel.NOW,
                TimeOptions.AS_STORED);
        Table table = scan.stored();
        Long start = snapshot(table, LakeOptions.SCAN_START_SNAPSHOT_ID, LakeOptions.SCAN_START_TAG);
        Long end = snapshot(table, LakeOptions.SCAN_END_SNAPSHOT_ID, LakeOptions.SCAN_END_TAG);
        List<ColumnRef> key = PrimaryKeys.of(table).stream()
                .flatMap(id -> scan.column(id).stream())
                .toList();
        ChangesQuery query =
                new ChangesQuery(scan, key.size() == PrimaryKeys.of(table).size() ? key : List.of(), filter);
        if (batch || end != null) {
            return SourceProvider.of(new AcknowledgedSource<>(
                    ChangesSource.of(query, commits(table, start, end != null ? end : scan.snapshotId()))));
        }
        if (start != null) {
            commits(table, start, scan.snapshotId());
        }
        boolean readsRows =
                start == null && options.get(LakeOptions.SCAN_STARTUP_MODE) != LakeOptions.StartupMode.LATEST;
        SnapshotRange first = readsRows
                ? SnapshotRange.allOf(scan.snapshotId())
                : SnapshotRange.at(start != null ? start : scan.snapshotId());
        return SourceProvider.of(new AcknowledgedSource<>(
                ChangesSource.following(query, first, options.get(LakeOptions.SCAN_DISCOVERY_INTERVAL))));
    }

    @Override
    public DynamicTableSource copy() {
        ChangesTable copy = new ChangesTable(name, location, type, options, batch);
        copy.filter = filter;
        return copy;
    }

    @Override
    public String asSummaryString() {
        return "changes of " + location;
    }

    private RowType stored() {
        return new RowType(false, type.getFields().subList(0, type.getFieldCount() - ADDED.size()));
    }

    private boolean readsOnlyStoredColumns(Expression expression) {
        return expression instanceof FieldReferenceExpression field
                ? stored().getFieldNames().contains(field.getName())
                : expression.getChildren().stream().allMatch(this::readsOnlyStoredColumns);
    }

    private @Nullable Long snapshot(Table table, ConfigOption<Long> byId, ConfigOption<String> byTag) {
        Long id = options.get(byId);
        String tag = options.get(byTag);
        if (id != null && tag != null) {
            throw new ValidationException(
                    "Invalid options '%s' and '%s'. Set only one.".formatted(byId.key(), byTag.key()));
        } else if (id != null && table.snapshot(id) == null) {
            throw new ValidationException(
                    "Invalid '%s' %s: table %s has no such snapshot. It may have expired; choose one from its $snapshots table."
                            .formatted(byId.key(), id, location));
        } else if (tag == null) {
            return id;
        }
        SnapshotRef ref = table.refs().get(tag);
        if (ref == null || !ref.isTag()) {
            throw new ValidationException(
                    "Invalid '%s' '%s': table %s has no such tag. Choose one from its $refs table."
                            .formatted(byTag.key(), tag, location));
        }
        return ref.snapshotId();
    }

    private List<Snapshot> commits(Table table, @Nullable Long start, @Nullable Long end) {
        if (start != null && TableGeneration.isEarlier(table.snapshot(start), table.properties())) {
            throw replaced();
        }
        List<Snapshot> commits = SnapshotCommit.between(start, end, table)
                .orElseThrow(() -> new ValidationException(
                        "Cannot read the changes of table %s from %s to snapshot %s: snapshots between the two have expired, or the one does not lead to the other. Choose a later 'scan.start-snapshot-id' from its $history table."
                                .formatted(location, start == null ? "its first commit" : "snapshot " + start, end)));
        if (!commits.isEmpty() && TableGeneration.isEarlier(commits.get(0), table.properties())) {
            throw replaced();
        }
        return commits;
    }

    private ValidationException replaced() {
        return new ValidationException(
                "Cannot read the changes of table %s from before its REPLACE TABLE: it had other columns then. Choose later snapshots."
                        .formatted(location));
    }
}
