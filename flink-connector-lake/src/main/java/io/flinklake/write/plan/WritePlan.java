package io.flinklake.write.plan;

import io.flinklake.metastore.TableLocation;
import io.flinklake.schema.WriteProperties;
import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.FileLayout;
import io.flinklake.write.InputField;
import io.flinklake.write.TableWriter;
import io.flinklake.write.merge.MergeOptions;
import io.flinklake.write.rowlevel.CommitValidation;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.LocationUtil;
import org.jspecify.annotations.Nullable;

/**
 * Everything that the writers and the committer of one statement need, fixed at planning time.
 *
 * @param table the table's name for error messages
 */
public record WritePlan(
        String table,
        TableLocation location,
        WriteTarget target,
        FileLayout layout,
        Partitions partitions,
        CommitValidation validation,
        WaterlineRules waterline)
        implements Serializable {

    /**
     * The partitions that a statement writes to and replaces.
     *
     * @param singlePartition whether all rows are known to fall into one partition
     */
    public record Partitions(OverwriteScope replacement, boolean singlePartition) implements Serializable {}

    /** Checks a request against what is at the location, and changes nothing there. */
    public static WritePlan of(TableLocation location, WriteRequest request) {
        return new WritePlanner(location, request).plan().checked();
    }

    /**
     * The plan of a TRUNCATE TABLE or DROP PARTITION.
     *
     * @param partition the values of some partition columns, as text; empty for the whole table
     */
    public static WritePlan forRemoval(TableLocation location, WriteRequest request, Map<String, String> partition) {
        return new WritePlanner(location, request).planRemoval(partition);
    }

    /** The plan of a CREATE TABLE AS, whose commit creates the table. */
    public static WritePlan forCreate(TableLocation location, WriteRequest request, WriteTarget.NewTable design) {
        return new WritePlanner(location, request).planCreation(design).checked();
    }

    /**
     * The plan of a REPLACE TABLE. The {@code design} must come from {@link StoredDefinition#replacing}, called with
     * the same {@code old} metadata.
     */
    public static WritePlan forReplace(
            TableLocation location, WriteRequest request, TableMetadata old, WriteTarget.NewTable design) {
        return new WritePlanner(location, request).planReplacement(old, design).checked();
    }

    /**
     * Returns this plan for an overwrite whose query reads the same table: see {@code Rebase}.
     *
     * @param snapshotId the snapshot that the query reads; null if the table had none
     */
    public WritePlan withReadSnapshot(@Nullable Long snapshotId) {
        return new WritePlan(
                table,
                location,
                target,
                layout,
                new Partitions(
                        new OverwriteScope.AsRead(partitions.replacement(), snapshotId), partitions.singlePartition()),
                validation,
                waterline);
    }

    /** Returns this plan for an insert whose query does not read the table. */
    public WritePlan asBlind() {
        return new WritePlan(table, location, target, layout, partitions, validation.asBlind(), waterline);
    }

    private WritePlan checked() {
        WriteRestrictions.checkInserts(
                table, layout.properties(), !validation.keyIds().isEmpty());
        return this;
    }

    /** Whether rows must be put in the order of the layout's sort key. */
    public boolean needsSort() {
        return !partitions.singlePartition() || layout.order().isSorted();
    }

    /** Whether each partition's rows should meet in one writer, so that it gets few and large files. */
    public boolean needsShuffle() {
        return !partitions.singlePartition()
                && WriteProperties.value(layout.properties(), TableProperties.WRITE_DISTRIBUTION_MODE)
                        .filter(TableProperties.WRITE_DISTRIBUTION_MODE_NONE::equals)
                        .isEmpty();
    }

    /** Whether the statement's rows are changes for the table's merge engine. */
    public boolean merges() {
        return validation.replacesByKey() && new MergeOptions(layout.properties()).merges();
    }

    /** Refuses an insert if the table's merge options have changed so much that it was planned for other changes. */
    public void checkMergeOptions(@Nullable TableMetadata state) {
        MergeOptions planned = new MergeOptions(layout.properties());
        MergeOptions stored = state == null ? planned : new MergeOptions(state.properties());
        if (validation.replacesByKey()
                && (planned.merges() != stored.merges() || planned.needsUpdateBefore() != stored.needsUpdateBefore())) {
            throw new CommitRefusedException(
                    "Cannot commit to table %s: its merge options have changed since the statement was planned. Run it again, or restore the job from its last checkpoint."
                            .formatted(table));
        }
    }

    /** The fields that the statement gives values for. */
    public List<Integer> suppliedIds() {
        return layout.fields().stream()
                .filter(field -> !field.isOmitted())
                .map(field -> field.stored().fieldId())
                .toList();
    }

    public TableWriter newWriter() {
        return newWriter(layout, dataFolder());
    }

    /** A writer of other files than the statement's own rows make. */
    public TableWriter newWriter(FileLayout files, String folder) {
        if (target instanceof WriteTarget.NewTable) {
            location.reserve();
        } else if (target instanceof WriteTarget.StagedTable) {
            location.reserve();
            location.markStaged();
        }
        return new TableWriter(files, location.io(), folder);
    }

    public String dataFolder() {
        return dataFolder(location, layout.properties());
    }

    public static String dataFolder(TableLocation location, Map<String, String> properties) {
        String elsewhere = properties.get(TableProperties.WRITE_DATA_LOCATION);
        return elsewhere == null ? location.path() + "/data" : LocationUtil.stripTrailingSlash(elsewhere);
    }

    /**
     * Returns a writer for temporary files that hold only the primary key columns. They never become part of the table.
     */
    public TableWriter newKeyWriter() {
        return new TableWriter(layout.ofJust(validation.keyIds()), location.io(), keyFolder());
    }

    public String keyFolder() {
        return location.path() + "/_lake/keys";
    }

    /** The columns with which the plan's files are written. */
    public Schema schema() {
        return new Schema(InputField.struct(layout.fields()).fields());
    }

    /**
     * Returns the metadata to add the statement's snapshot to: {@code found}, or the new metadata if the commit creates
     * or replaces the table. Refuses the commit if {@code found} is not the table that was planned for.
     */
    public TableMetadata startingState(@Nullable TableMetadata found) {
        if (found != null && target.matches(found)) {
            return target instanceof WriteTarget.ReplacedTable replaced
                    ? TableReplacement.apply(table, found, replaced.design())
                    : found;
        }
        if (found == null && target instanceof WriteTarget.StagedTable staged) {
            return staged.design().metadata(location.path());
        }
        if (found == null && target instanceof WriteTarget.NewTable fresh) {
            location.reserve();
            return fresh.metadata(location.path());
        }
        String change = "deleted or replaced";
        if (target instanceof WriteTarget.NewTable) {
            change = "created with other columns, keys or partitions";
        } else if (target instanceof WriteTarget.StagedTable) {
            change = "created by another writer, so the table already exists";
        } else if (target instanceof WriteTarget.ReplacedTable) {
            change = "altered, deleted or replaced";
        }
        throw new CommitRefusedException(
                "Cannot commit to table %s: after the statement was planned, %s was %s. Check the DDL and run it again."
                        .formatted(table, location.path(), change));
    }

    /**
     * The id of the layout's sort order in the table, or the id of the unsorted order if the table does not have it.
     */
    public int sortOrderId(TableMetadata state) {
        return state.sortOrders().stream()
                .filter(layout.order()::sameOrder)
                .findFirst()
                .orElse(SortOrder.unsorted())
                .orderId();
    }
}
