package io.flinklake.scan.changelog;

import static java.util.Objects.requireNonNull;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.scan.LiveFiles;
import io.flinklake.scan.SnapshotKinds;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.StoredTimeColumn;
import io.flinklake.scan.StreamBrokenException;
import io.flinklake.scan.WaterlineLevels;
import io.flinklake.scan.file.DeleteSource;
import io.flinklake.scan.file.FileEntry;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.Waterline;
import io.flinklake.value.SortableValue;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.flink.util.ExceptionUtils;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotChanges;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableOperations;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.util.DeleteFileSet;
import org.jspecify.annotations.Nullable;

/**
 * Finds the files that changed in each snapshot range of a table's history. It works from metadata, and reads data
 * files only to verify that another engine's compaction changed no row. It is not thread-safe.
 */
public final class ChangeFeed {
    /**
     * What a stream needs from the table.
     *
     * @param columns the columns that the stream reads
     * @param keyed whether the stream relies on the table's primary key
     * @param consumerId the name under which the stream's position is kept from expiring; null for none
     */
    public record Subscription(
            SnapshotScan target,
            List<ColumnRef> columns,
            Filter filter,
            boolean keyed,
            boolean appendOnly,
            @Nullable String consumerId,
            IgnoredRemovals ignored,
            Times times) {}

    /**
     * The event-time information that a stream needs for each snapshot range.
     *
     * @param timeColumn a column whose maximum in each range is wanted, regardless of the filter; null for none
     * @param waterline the waterline that the stream follows; null for none
     */
    public record Times(
            @Nullable ColumnRef timeColumn, @Nullable Waterline waterline) {}

    /**
     * A snapshot range with its file changes, which are unordered.
     *
     * @param schemaId the schema under which the changes were found
     * @param latestTime the greatest value of the time column that the bounds of the new files prove; null for none
     * @param times the bounds of the waterline's {@link StoredTimeColumn} in appended files, by path
     */
    public record Planned(
            SnapshotRange range,
            List<FileChange> changes,
            int schemaId,
            @Nullable SortableValue latestTime,
            Map<String, Bounds> times) {}

    /** Collects the results for one snapshot range. */
    private static final class Findings {
        final List<FileChange> changes = new ArrayList<>();
        final Map<String, Bounds> times = new HashMap<>();
        final Set<String> countedDeletes = new HashSet<>();

        @Nullable
        SortableValue latestTime;
    }

    private final Subscription subscription;
    private final Filter filter;
    private final List<ColumnRef> tested;
    private final Table table;
    /** Loaded only when two snapshots must be compared, which appends and our own compactions never require. */
    private final LiveFiles files;

    private final @Nullable WaterlineLevels levels;

    private SnapshotScan target;
    private SnapshotHistory history;
    private @Nullable StoredTimeColumn waterlineColumn;

    public ChangeFeed(Subscription subscription) {
        this.subscription = subscription;
        this.filter = subscription.filter();
        Waterline waterline = subscription.times().waterline();
        this.levels = waterline == null
                ? null
                : new WaterlineLevels(subscription.target().location(), waterline);
        this.tested = Stream.of(
                        filter.leaves().map(Filter.In::column),
                        Stream.ofNullable(subscription.times().timeColumn()),
                        Stream.ofNullable(waterline)
                                .flatMap(each -> subscription.target().column(each.fieldId()).stream()))
                .flatMap(columns -> columns)
                .distinct()
                .toList();
        this.table = subscription.target().location().load();
        this.files = new LiveFiles(subscription.target().fieldIds(tested));
        this.target = validatedScan();
        this.history = new SnapshotHistory(target.location(), table);
    }

    /** A scan of the stream's columns, in the table as of the last refresh. */
    public SnapshotScan target() {
        return target;
    }

    /** Looks for new commits. */
    @SuppressWarnings("ReferenceEquality") // Iceberg tells states of a table apart by identity.
    public SnapshotHistory refresh() {
        TableOperations operations = ((HasTableOperations) table).operations();
        TableMetadata before = operations.current();
        try {
            table.refresh();
        } catch (org.apache.iceberg.exceptions.ValidationException e) {
            throw StreamBrokenException.replaced(target.location());
        }
        if (operations.current() == before) {
            return history;
        }
        target = validatedScan();
        history = new SnapshotHistory(target.location(), table);
        waterlineColumn = null;
        return history;
    }

    /** Plans the next snapshot range after a position. Returns null if the last refresh saw no later commit. */
    public @Nullable Planned next(@Nullable Long position) {
        try {
            return planNext(position);
        } catch (NotFoundException e) {
            // Snapshots may have expired since the last refresh. Retry with a fresh history, which shows that.
            refresh();
            return planNext(position);
        }
    }

    /** Finds the changes in a snapshot range. The same range always gives the same changes. */
    public Planned plan(SnapshotRange span) {
        Findings found = new Findings();
        switch (span.kind()) {
            case NOTHING -> {}
            case SNAPSHOT ->
                target.withSnapshot(table, history.snapshot(span.to()))
                        .listing()
                        .forEachFile(
                                subscription.times().timeColumn() == null ? filter : Filter.all(), tested, entry -> {
                                    add(FileChange.Kind.APPENDED, entry, List.of(), found);
                                    return true;
                                });
            case APPENDS -> history.appendsIn(span).forEach(append -> addAppended(append, found));
            case DIFFERENCE -> addDifference(span, found);
        }
        Set<String> paths = new HashSet<>();
        for (FileChange change : found.changes) {
            if (!paths.add(change.file().path())) {
                throw StreamBrokenException.listedTwice(
                        target.location(), change.file().path());
            }
        }
        return new Planned(span, found.changes, table.schema().schemaId(), found.latestTime, found.times);
    }

    /** The data files at the end of a range that might hold a row which passes a filter. */
    public Set<String> pathsIn(SnapshotRange span, Filter narrower) {
        return target.withSnapshot(table, history.snapshot(span.to()))
                .entries(narrower)
                .keySet();
    }

    /** The waterline's level at the end of a range; {@link Waterline#NONE} if that snapshot has expired. */
    public long level(SnapshotRange span) {
        return requireNonNull(levels).after(table, span.to() == null ? null : table.snapshot(span.to()));
    }

    /** The bounds of the waterline's column in each row group of a file, from its footer. */
    public List<StoredTimeColumn.RowGroup> rowGroups(FileTask file, ScanCounts counts) {
        try {
            return waterlineColumn().rowGroups(file, counts);
        } catch (RuntimeException e) {
            throw ExceptionUtils.findThrowable(e, NotFoundException.class)
                    .<RuntimeException>map(missing -> StreamBrokenException.fileGone(target.location(), missing))
                    .orElse(e);
        }
    }

    private StoredTimeColumn waterlineColumn() {
        if (waterlineColumn == null) {
            int id = requireNonNull(subscription.times().waterline()).fieldId();
            waterlineColumn = new StoredTimeColumn(target.location(), table, target.storedField(id));
        }
        return waterlineColumn;
    }

    private @Nullable Planned planNext(@Nullable Long position) {
        SnapshotRange span = history.next(position, subscription.consumerId() != null, subscription.ignored());
        if (span != null && span.kind() == SnapshotRange.Kind.DIFFERENCE && isCompaction(span)) {
            return plan(new SnapshotRange(SnapshotRange.Kind.APPENDS, span.from(), span.to()));
        }
        return span == null ? null : plan(span);
    }

    /**
     * Whether the range is a single "replace" snapshot, and a checksum confirms that it changes none of the rows that
     * the stream sees.
     */
    private boolean isCompaction(SnapshotRange span) {
        Snapshot to = history.snapshot(span.to());
        if (!SnapshotKinds.claimsCompaction(to) || !Objects.equals(span.from(), to.parentId())) {
            return false;
        }
        try (RowChecksum checksum = new RowChecksum(target, subscription.columns(), filter)) {
            for (LiveFiles.Change change : fileChanges(span)) {
                if (!target.zoneMap(change.either(), tested).residual(filter).equals(Filter.none())) {
                    checksum.add(change);
                }
            }
            return checksum.isZero();
        } catch (RuntimeException e) {
            throw ExceptionUtils.findThrowable(e, NotFoundException.class)
                    .<RuntimeException>map(missing -> missing)
                    .orElse(e);
        }
    }

    private List<LiveFiles.Change> fileChanges(SnapshotRange span) {
        if (!files.isAt(requireNonNull(span.from()))) {
            files.moveTo(table, history.snapshot(span.from()));
        }
        return files.moveTo(table, history.snapshot(span.to()));
    }

    private void addAppended(Snapshot append, Findings found) {
        for (DataFile file :
                SnapshotChanges.builderFor(table).snapshot(append).build().addedDataFiles()) {
            PartitionSpec spec = requireNonNull(table.specs().get(file.specId()));
            add(FileChange.Kind.APPENDED, new FileEntry(file, spec, List.of()), List.of(), found);
        }
    }

    private void addDifference(SnapshotRange span, Findings found) {
        Snapshot to = history.snapshot(span.to());
        for (LiveFiles.Change change : fileChanges(span)) {
            FileScanTask before = change.before();
            FileScanTask after = change.after();
            if (before == null) {
                add(FileChange.Kind.ADDED, change.either(), List.of(), found);
            } else if (subscription.appendOnly()) {
                throw Objects.equals(span.from(), to.parentId())
                        ? StreamBrokenException.rowsRemoved(target.location(), to)
                        : StreamBrokenException.expired(
                                target.location(),
                                "a commit that rewrote or removed files of this 'append-only' table");
            } else if (after == null) {
                add(FileChange.Kind.REMOVED, before, List.of(), found);
            } else {
                add(FileChange.Kind.DELETES_CHANGED, after, before.deletes(), found);
            }
        }
    }

    private void add(FileChange.Kind kind, FileScanTask entry, List<DeleteFile> earlier, Findings found) {
        ZoneMap zone = target.zoneMap(entry, tested);
        ColumnRef timeColumn = subscription.times().timeColumn();
        // The upper bound proves nothing if the file has deletes: the row with the greatest time may be deleted.
        SortableValue time = timeColumn == null || !entry.deletes().isEmpty()
                ? null
                : zone.column(timeColumn).bounds().upper();
        if (time != null && (found.latestTime == null || time.compareTo(found.latestTime) > 0)) {
            found.latestTime = time;
        }
        if (!zone.residual(filter).equals(Filter.none())) {
            found.changes.add(new FileChange(
                    kind,
                    IcebergFiles.task(entry),
                    earlier.stream().map(DeleteSource::of).toList(),
                    IcebergFiles.sequenceNumber(entry.file()),
                    kind == FileChange.Kind.DELETES_CHANGED
                            ? changedRows(entry, earlier, found)
                            : entry.file().recordCount()));
            if (levels != null && kind == FileChange.Kind.APPENDED) {
                found.times.put(entry.file().location(), waterlineColumn().bounds(entry.file(), entry.spec()));
            }
        }
    }

    /**
     * Estimates how many rows of a file its changed deletes affect. An equality delete by primary key removes about one
     * row in the whole table, so its file is counted once. Any other may remove all rows.
     */
    private long changedRows(FileScanTask entry, List<DeleteFile> earlier, Findings found) {
        Set<Integer> key = table.schema().identifierFieldIds();
        DeleteFileSet before = DeleteFileSet.of(earlier);
        DeleteFileSet after = DeleteFileSet.of(entry.deletes());
        long positions = 0;
        long byKey = 0;
        for (DeleteFile file : Stream.concat(before.stream(), after.stream()).toList()) {
            if (file.content() != FileContent.EQUALITY_DELETES) {
                positions += (after.contains(file) ? file.recordCount() : 0)
                        - (before.contains(file) ? file.recordCount() : 0);
            } else if (before.contains(file) != after.contains(file)) {
                if (key.isEmpty() || !file.equalityFieldIds().containsAll(key)) {
                    return entry.file().recordCount();
                }
                byKey += found.countedDeletes.add(file.location()) ? file.recordCount() : 0;
            }
        }
        return Math.min(Math.abs(positions), entry.file().recordCount()) + byKey;
    }

    private SnapshotScan validatedScan() {
        SnapshotScan planned = subscription.target();
        planned.plannedSchema()
                .checkCompatible(
                        table,
                        Stream.concat(subscription.columns().stream(), tested.stream())
                                .toList());
        if (subscription.keyed()) {
            planned.plannedSchema().checkSameKey(table.schema());
        }
        Waterline followed = subscription.times().waterline();
        Waterline stored = followed == null ? null : Waterline.storedIn(table.properties());
        if (followed != null && stored != null && !stored.agreesWith(followed)) {
            throw StreamBrokenException.schemaChanged(
                    planned.location(), "it now has a waterline with another column or lateness");
        }
        return planned.withTable(table);
    }
}
