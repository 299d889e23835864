package io.flinklake.table;

import io.flinklake.commit.TableUpdates;
import io.flinklake.index.Index;
import io.flinklake.index.IndexDefinition;
import io.flinklake.maintenance.IndexJobs;
import io.flinklake.maintenance.JobRunner;
import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.table.options.LakeOptions;
import io.flinklake.table.options.TableDefinition;
import io.flinklake.write.plan.WritePlan;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Types.NestedField;

/** Validates and runs the index statements (CREATE, DROP, ALTER and SHOW) on one table. */
public final class TableIndexes {
    /** A column of an index key, as CREATE INDEX names it. */
    public record NamedColumn(String name, boolean descending) {}

    /** One row of SHOW INDEXES. The counts refer to the table's current snapshot. */
    public record Summary(
            String name, String key, String included, long segments, long coveredFiles, long files, long bytes) {}

    private final TableDefinition table;
    private final Supplier<WritePlan> insert;
    private final IndexJobs jobs;

    TableIndexes(TableDefinition table, Supplier<WritePlan> insert, JobRunner runner) {
        this.table = table;
        this.insert = insert;
        this.jobs = new IndexJobs(table.location(), runner);
    }

    /** Creates an index, and returns once it is usable. If the table has never been written, it is created first. */
    public void create(String name, List<NamedColumn> key, List<String> included, boolean ifNotExists) {
        if (name.isBlank()
                || !name.equals(name.strip())
                || name.contains(",")
                || name.equalsIgnoreCase(LakeOptions.NO_INDEX)) {
            throw new ValidationException(
                    "Invalid index name '%s': 'scan.index' could not name it. Use one other than 'none', with no comma and no space at an end."
                            .formatted(name));
        }
        table.location().checkWritable();
        if (!exists()) {
            WritePlan plan = insert.get();
            // Validate the columns first, so that a bad one does not leave a new table behind.
            definition(name, key, included, plan.schema());
            TableUpdates.create(plan, table.location().operations());
        }
        Table stored = table.location().load();
        boolean created = !stored.properties().containsKey(IndexDefinition.property(name))
                && jobs.create(definition(name, key, included, stored.schema()));
        if (!created && !ifNotExists) {
            throw new ValidationException(
                    "Cannot create index '%s': table %s already has one of that name. Drop it, or choose another name."
                            .formatted(name, table.declared().name()));
        }
    }

    public void drop(String name, boolean ifExists) {
        table.location().checkWritable();
        Optional<IndexDefinition> index = find(name);
        if (!ifExists || index.isPresent()) {
            jobs.drop(index.orElseThrow(() -> unknown("drop", name)));
        }
    }

    public void refresh(String name) {
        table.location().checkWritable();
        IndexDefinition index = find(name).orElseThrow(() -> unknown("refresh", name));
        if (!index.hasAllColumnsIn(table.location().load().schema())) {
            throw new ValidationException(
                    "Cannot refresh index '%s' of table %s: one of its columns was dropped. Drop the index."
                            .formatted(name, table.declared().name()));
        }
        jobs.refresh(index);
    }

    public List<Summary> list() {
        return exists() ? list(table.location()) : List.of();
    }

    /** The indexes of an Iceberg table that exists. */
    public static List<Summary> list(TableLocation location) {
        Table stored = location.load();
        List<IndexDefinition> defined = IndexDefinition.allIn(stored.properties());
        if (defined.isEmpty()) {
            return List.of();
        }
        SnapshotScan state = SnapshotScan.of(location, stored, List.of());
        List<FileTask> files = state.filesByAge();
        return defined.stream()
                .map(index -> {
                    List<Index.SegmentFiles> shares =
                            Index.load(location, index).groupBySegment(files);
                    return new Summary(
                            index.name(),
                            index.key().stream()
                                    .map(column ->
                                            state.fieldName(column.fieldId()) + (column.descending() ? " DESC" : ""))
                                    .collect(Collectors.joining(", ")),
                            index.included().stream().map(state::fieldName).collect(Collectors.joining(", ")),
                            shares.size(),
                            shares.stream()
                                    .mapToLong(share -> share.members().size())
                                    .sum(),
                            files.size(),
                            shares.stream()
                                    .mapToLong(share -> share.segment().file().length())
                                    .sum());
                })
                .toList();
    }

    private IndexDefinition definition(String name, List<NamedColumn> key, List<String> included, Schema schema) {
        Set<Integer> seen = new HashSet<>();
        List<IndexDefinition.KeyColumn> keyColumns = new ArrayList<>();
        for (NamedColumn column : key) {
            NestedField field = field(name, column.name(), schema, seen);
            if (!field.type().isPrimitiveType()) {
                throw refusal(
                        name,
                        "column '%s' is of type %s, which has no order. Move it to INCLUDE"
                                .formatted(column.name(), field.type()));
            }
            keyColumns.add(new IndexDefinition.KeyColumn(field.fieldId(), column.descending()));
        }
        return new IndexDefinition(
                name,
                UUID.randomUUID(),
                keyColumns,
                included.stream()
                        .map(column -> field(name, column, schema, seen).fieldId())
                        .toList());
    }

    private NestedField field(String index, String column, Schema schema, Set<Integer> seen) {
        NestedField field = SchemaBinder.find(schema.asStruct(), column)
                .orElseThrow(() -> refusal(
                        index,
                        "it stores no column '%s'. Use some of %s"
                                .formatted(
                                        column,
                                        schema.columns().stream()
                                                .map(NestedField::name)
                                                .toList())));
        if (BoundField.exact(field).isEmpty()) {
            throw refusal(
                    index,
                    "column '%s' is of type %s, which is not supported. Leave it out".formatted(column, field.type()));
        }
        if (!seen.add(field.fieldId())) {
            throw refusal(index, "column '%s' is named twice. Name it once".formatted(column));
        }
        return field;
    }

    private boolean exists() {
        return table.location().contents() == TableLocation.Contents.ICEBERG;
    }

    private List<IndexDefinition> definitions() {
        return exists() ? IndexDefinition.allIn(table.location().load().properties()) : List.of();
    }

    private Optional<IndexDefinition> find(String name) {
        return definitions().stream().filter(index -> index.name().equals(name)).findFirst();
    }

    private ValidationException unknown(String verb, String name) {
        return new ValidationException("Cannot %s index '%s': table %s has none of that name. It has %s."
                .formatted(
                        verb,
                        name,
                        table.declared().name(),
                        definitions().stream().map(IndexDefinition::name).toList()));
    }

    private ValidationException refusal(String index, String why) {
        return new ValidationException("Cannot create index '%s' on table %s: %s."
                .formatted(index, table.declared().name(), why));
    }
}
