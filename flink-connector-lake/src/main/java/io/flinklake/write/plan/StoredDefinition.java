package io.flinklake.write.plan;

import io.flinklake.metastore.TableLocation;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;

/**
 * Converts a DDL to the schema, partitioning, sort order and properties that Iceberg stores. The catalog uses it to
 * create and alter tables without writing to them.
 */
public final class StoredDefinition {
    private final WriteRequest request;
    private final WritePlanner planner;

    /** Prepares the conversion of a DDL. Nothing is read or written at the location. */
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

    /** Like {@link #newTable()}, but with the ids that the table gets when it replaces {@code old}. */
    public WriteTarget.NewTable replacing(TableMetadata old) {
        return planner.replacing(old);
    }

    /** The sort order from the option {@code sort-by}, or else the order of the primary key. */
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
