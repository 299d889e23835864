package io.flinklake.write.plan;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.SchemaBinder;
import io.flinklake.write.FileLayout;
import io.flinklake.write.InputField;
import io.flinklake.write.rowlevel.ChangeRequest;
import io.flinklake.write.rowlevel.CommitValidation;
import io.flinklake.write.rowlevel.DeleteFileWriter;
import io.flinklake.write.rowlevel.RowAssignments;
import io.flinklake.write.rowlevel.RowLineage;
import io.flinklake.write.rowlevel.StatementKind;
import io.flinklake.write.rowlevel.TableRead;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.types.logical.RowType;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Makes a {@link ChangePlan}. Whatever can be refused before the job starts is refused here. */
final class ChangePlanner {
    private final TableLocation location;
    private final WriteRequest table;
    private final ChangeRequest request;
    private final WritePlanner writes;

    ChangePlanner(TableLocation location, WriteRequest table, ChangeRequest request) {
        this.location = location;
        this.table = table;
        this.request = request;
        this.writes = new WritePlanner(location, table);
    }

    ChangePlan plan(List<TableRead> reads) {
        location.checkWritable();
        Table stored = location.load();
        TableMetadata metadata = ((BaseTable) stored).operations().current();
        writes.checkSupported(metadata);
        writes.checkDataPath(metadata.properties());
        WritePlanner.checkOwnDataPath(location, metadata, writes.properties(metadata));
        WriteRestrictions.checkPublishes(table.declared().name(), writes.properties(metadata));
        writes.checkNotAppendOnly(metadata, request.statement().toString());
        writes.checkHasRowDeletes(metadata, request.statement().toString());
        if (reads.stream().anyMatch(read -> read.findsRows() && read.target().isTimeTravel())) {
            throw refusal("a time-travel option names a past state, which is read-only. Remove it.");
        }
        if (reads.stream()
                        .filter(TableRead::findsRows)
                        .map(read -> read.target().snapshotId())
                        .distinct()
                        .count()
                > 1) {
            throw refusal("the plan reads the rows to change from two snapshots. Run the statement again.");
        }
        Schema schema = metadata.schema();
        List<BoundField> values = SchemaBinder.forAssigning(table.declared().name(), request.values(), schema);
        List<BoundField> columns = storedColumns(schema);
        List<NestedField> carried = columns.stream().map(BoundField::stored).toList();
        List<List<InputField>> sources = request.actions().stream()
                .map(action -> sources(action, values, carried))
                .toList();
        boolean writesRows = request.has(StatementKind.UPDATE) || request.has(StatementKind.INSERT);
        if (metadata.formatVersion() >= 3) {
            // The other lineage column, _last_updated_sequence_number, is not written. Rows then inherit the new
            // snapshot's sequence number, as they must.
            NestedField rowId = RowLineage.rowId(schema);
            columns.add(BoundField.exact(rowId).orElseThrow());
            schema = new Schema(
                    Stream.concat(schema.columns().stream(), Stream.of(rowId)).toList());
        }
        List<Integer> keyIds = bringsKeys(metadata.schema(), values) ? writes.keyIds(metadata) : List.of();
        CommitValidation rules = new CommitValidation(
                request.statement(),
                reads.stream().filter(read -> !read.target().isTimeTravel()).toList(),
                keyIds,
                keyIds.isEmpty() ? null : SnapshotScan.ofFields(location, stored, keyIds),
                false);
        FileLayout layout = writesRows
                ? writes.layout(metadata, schema, columns, Set.of())
                : DeleteFileWriter.layout(writes.properties(metadata));
        WritePlan write = new WritePlan(
                table.declared().name(),
                location,
                WriteTarget.StoredTable.of(metadata),
                layout,
                new WritePlan.Partitions(
                        new OverwriteScope.Nothing(),
                        FileLayout.liveFields(layout.spec()).isEmpty()),
                rules,
                writes.waterline(metadata));
        SnapshotScan oldRows = SnapshotScan.of(location, stored, columns);
        RowType type = (RowType) oldRows.table().type();
        return new ChangePlan(write, request, type, oldRows, new RowAssignments(type, request, sources));
    }

    private List<BoundField> storedColumns(Schema schema) {
        List<BoundField> columns = new ArrayList<>();
        for (NestedField column : schema.columns()) {
            Optional<BoundField> exact = BoundField.exact(column);
            exact.ifPresent(columns::add);
            boolean isLost =
                    request.has(StatementKind.UPDATE) || (request.has(StatementKind.INSERT) && isNeeded(column));
            if (exact.isEmpty() && isLost) {
                throw refusal(
                        "column '%s' is of type %s, which is not supported and would lose its values. Use the engine that made it."
                                .formatted(column.name(), column.type()));
            }
        }
        return columns;
    }

    private boolean isNeeded(NestedField column) {
        return column.isRequired()
                || request.values().getFieldNames().stream().anyMatch(column.name()::equalsIgnoreCase);
    }

    private List<InputField> sources(ChangeRequest.Action action, List<BoundField> values, List<NestedField> columns) {
        Set<Integer> unassigned = IntStream.range(0, values.size())
                .filter(i -> !action.assigned().contains(i))
                .mapToObj(i -> values.get(i).stored().fieldId())
                .collect(Collectors.toSet());
        List<InputField> fields = InputField.of("", columns, values, unassigned);
        for (InputField field : fields) {
            if (action.kind() == StatementKind.UPDATE && !field.isOmitted()) {
                checkNothingIsLeftOut(field);
            } else if (action.kind() == StatementKind.INSERT
                    && field.isOmitted()
                    && field.stored().writeDefault() == null
                    && isNotNull(field.stored())) {
                throw refusal("column '%s' is NOT NULL, and an INSERT clause gives it no value. List it."
                        .formatted(field.path()));
            }
        }
        return fields;
    }

    private boolean isNotNull(NestedField column) {
        return column.isRequired()
                || table.declared().rowType().getFields().stream()
                        .anyMatch(field -> field.getName().equalsIgnoreCase(column.name())
                                && !field.getType().isNullable());
    }

    private void checkNothingIsLeftOut(InputField field) {
        for (InputField child : field.children()) {
            if (child.isOmitted()) {
                throw refusal("the DDL leaves out field '%s', whose values would be lost. Declare it."
                        .formatted(child.path()));
            }
            checkNothingIsLeftOut(child);
        }
    }

    private boolean bringsKeys(Schema schema, List<BoundField> values) {
        return request.has(StatementKind.INSERT)
                || values.stream()
                        .map(value -> TypeUtil.getProjectedIds(new Schema(value.stored())))
                        .anyMatch(ids -> !Collections.disjoint(ids, schema.identifierFieldIds()));
    }

    private ValidationException refusal(String reason) {
        return new ValidationException("Cannot run %s on table %s: %s"
                .formatted(request.statement(), table.declared().name(), reason));
    }
}
