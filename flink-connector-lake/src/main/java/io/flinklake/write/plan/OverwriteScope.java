package io.flinklake.write.plan;

import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The rows that a statement's own rows replace. */
public sealed interface OverwriteScope extends Serializable {
    record Nothing() implements OverwriteScope {}

    /** Each partition that gets a row; all of an unpartitioned table, even if there is no row. */
    record WrittenPartitions() implements OverwriteScope {}

    /**
     * The partition that the statement names, even if there is no row.
     *
     * @param values by partition field id, each in the class that Iceberg uses for its type
     */
    record NamedPartition(Map<Integer, Serializable> values) implements OverwriteScope {}

    /**
     * Of the rows in some partitions, only those of the snapshot that the statement's query read.
     *
     * @param snapshotId null if the table had none
     */
    record AsRead(OverwriteScope partitions, @Nullable Long snapshotId) implements OverwriteScope {}
}
