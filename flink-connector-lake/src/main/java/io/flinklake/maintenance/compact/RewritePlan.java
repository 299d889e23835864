package io.flinklake.maintenance.compact;

import io.flinklake.metastore.TableLocation;
import io.flinklake.metastore.TableSupport;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.IcebergFiles;
import io.flinklake.schema.BoundField;
import io.flinklake.schema.WriteProperties;
import io.flinklake.write.FileLayout;
import io.flinklake.write.plan.WritePlan;
import io.flinklake.write.plan.WritePlanner;
import io.flinklake.write.plan.WriteTarget;
import io.flinklake.write.rowlevel.RowLineage;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/**
 * The plan of a compaction: groups of files from one snapshot, each to be rewritten without its deleted rows.
 *
 * @param rows a scan of the stored columns in their exact types, followed in format version 3 by the two row lineage
 *     columns
 * @param sequenceNumber the snapshot's sequence number. The new files take it, so that later equality deletes apply to
 *     them
 */
public record RewritePlan(
        TableLocation location,
        WriteTarget target,
        SnapshotScan rows,
        Output output,
        long sequenceNumber,
        List<Group> groups)
        implements Serializable {

    /** How and where the new files are written. */
    public record Output(FileLayout layout, String dataFolder, int sortOrderId) implements Serializable {}

    /** A data file to rewrite, with the values from which its rows inherit their lineage in format version 3. */
    public record Input(FileTask file, @Nullable Long firstRowId, long sequenceNumber) implements Serializable {}

    /**
     * Files that are rewritten together. They lie in one partition, unless {@code changesSpec} is set: then they have
     * earlier specs, and their rows are repartitioned.
     */
    public record Group(boolean changesSpec, List<Input> inputs) implements Serializable {
        public List<String> paths() {
            return inputs.stream().map(input -> input.file().path()).toList();
        }

        long bytes() {
            return inputs.stream().mapToLong(input -> input.file().length()).sum();
        }
    }

    /** Chooses groups among a table's files, given the size that a file should have. */
    public interface Choice {
        List<List<FileScanTask>> among(Collection<FileScanTask> files, TableMetadata table, long targetBytes);
    }

    /**
     * Plans a compaction of the current snapshot. Refuses a table with a column of an unsupported type, whose values
     * would be lost.
     *
     * @param overrides write properties that take precedence over the table's
     */
    public static RewritePlan of(TableLocation location, Table table, Map<String, String> overrides, Choice choice) {
        location.checkWritable();
        TableMetadata metadata = ((HasTableOperations) table).operations().current();
        WritePlanner.checkSupported(location.toString(), metadata);
        TableSupport.checkNotMoved(location, metadata);
        WritePlanner.checkOwnDataPath(location, metadata, metadata.properties());
        Map<String, String> properties = new HashMap<>(metadata.properties());
        properties.putAll(overrides);

        List<NestedField> fields = new ArrayList<>(metadata.schema().columns());
        if (metadata.formatVersion() >= 3) {
            fields.addAll(List.of(RowLineage.rowId(metadata.schema()), RowLineage.lastUpdated(metadata.schema())));
        }
        List<BoundField> columns = fields.stream()
                .map(field -> BoundField.exact(field)
                        .orElseThrow(() -> new ValidationException(
                                "Cannot compact %s: column '%s' is of type %s, which is not supported and would lose its values. Use the engine that made it."
                                        .formatted(location, field.name(), field.type()))))
                .toList();
        SnapshotScan rows = SnapshotScan.of(location, table, columns);

        long targetBytes = WriteProperties.value(properties, TableProperties.WRITE_TARGET_FILE_SIZE_BYTES)
                .map(Long::parseLong)
                .orElse(TableProperties.WRITE_TARGET_FILE_SIZE_BYTES_DEFAULT);
        List<Group> groups = choice.among(rows.entries(Filter.all()).values(), metadata, targetBytes).stream()
                .map(files -> new Group(
                        files.get(0).spec().specId() != metadata.defaultSpecId(),
                        files.stream().map(RewritePlan::input).toList()))
                .toList();
        FileLayout layout = new FileLayout(
                new Schema(fields), columns, Set.of(), metadata.spec(), metadata.sortOrder(), properties);
        layout.check();
        Snapshot snapshot = rows.snapshotIn(table);
        return new RewritePlan(
                location,
                WriteTarget.StoredTable.of(metadata),
                rows,
                new Output(
                        layout,
                        WritePlan.dataFolder(location, properties),
                        metadata.sortOrder().orderId()),
                snapshot == null ? 0 : snapshot.sequenceNumber(),
                groups);
    }

    /** The same plan for some of its groups. */
    RewritePlan withGroups(List<Group> some) {
        return new RewritePlan(location, target, rows, output, sequenceNumber, List.copyOf(some));
    }

    private static Input input(FileScanTask entry) {
        return new Input(
                IcebergFiles.task(entry).withRowGroupStarts(List.of()),
                entry.file().firstRowId(),
                IcebergFiles.sequenceNumber(entry.file()));
    }
}
