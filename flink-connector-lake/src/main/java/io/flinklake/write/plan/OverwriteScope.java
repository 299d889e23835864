package io.flinklake.write.plan;

import java.io.Serializable;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Which existing rows of the table a statement overwrites. */
public sealed interface OverwriteScope extends Serializable {
    record Nothing() implements OverwriteScope {}

    /**
     * A dynamic overwrite of each partition that receives a row. An unpartitioned table is overwritten entirely, even
     * if no row is written.
     */
    record WrittenPartitions() implements OverwriteScope {}

    /**
     * A static overwrite of the partition that the statement names, even if no row is written.
     *
     * @param values by partition field id, each in the class that Iceberg uses for its type
     */
    record NamedPartition(Map<Integer, Serializable> values) implements OverwriteScope {}

    /**
     * An overwrite whose query reads the same table. Within the given partitions it replaces only the rows of the
     * snapshot that the query read, so concurrent appends survive.
     *
     * @param snapshotId the snapshot that the query read; null if the table had none
     */
    record AsRead(OverwriteScope partitions, @Nullable Long snapshotId) implements OverwriteScope {}
}
