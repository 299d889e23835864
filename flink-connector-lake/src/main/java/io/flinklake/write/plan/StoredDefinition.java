package io.flinklake.write.plan;

import io.flinklake.metastore.TableLocation;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;

/** The stored forms of a DDL, for a catalog, which creates and alters tables without writing to them. */
public final class StoredDefinition {
    private final WriteRequest request;
    private final WritePlanner planner;

    /** @param location is not touched */
    public StoredDefinition(TableLocation location, WriteRequest request) {
        this.request = request;
        this.planner = new WritePlanner(location, request);
    }

    public WriteRequest request() {
        return request;
    }

    /** The table that a first insert would create. */
    public WriteTarget.NewTable newTable() {
        return (WriteTarget.NewTable) planner.planNewTable().target();
    }

    /** The same, with the ids that it gets in the place of an old table. */
    public WriteTarget.NewTable replacing(TableMetadata old) {
        return planner.replacing(old);
    }

    /** That of {@code sort-by}, or else that of the primary key. */
    public SortOrder sortOrder(Schema schema) {
        return planner.declaredOrder(schema);
    }

    /** The options that are stored as Iceberg's properties. */
    public Map<String, String> properties(Schema schema) {
        planner.checkColumnOptions(schema);
        return planner.creationProperties();
    }

    public List<PartitionTerm> partitioning(Schema schema) {
        return request.partitioning().stream().map(term -> term.boundTo(schema)).toList();
    }
}
