package io.flinklake.scan;

import io.flinklake.metastore.TableLocation;
import io.flinklake.parquet.column.Field;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.schema.SchemaBinder;
import java.io.Serializable;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.types.Type;
import org.jspecify.annotations.Nullable;

/** The table's UUID, columns and primary key at the time a job was planned. It rejects incompatible later states. */
public final class PlannedSchema implements Serializable {
    private static final long serialVersionUID = 1L;

    private final TableLocation location;
    private final @Nullable String uuid;
    private final Field table;
    private final Set<Integer> keyIds;

    PlannedSchema(TableLocation location, Table stored, Field table) {
        this.location = location;
        this.uuid = uuidOf(stored);
        this.table = table;
        this.keyIds = Set.copyOf(stored.schema().identifierFieldIds());
    }

    /** Refuses a later state in which the columns can no longer be read as they were planned. */
    public void checkCompatible(Table later, List<ColumnRef> columns) {
        if (uuid != null && !uuid.equals(uuidOf(later))) {
            throw StreamBrokenException.replaced(location);
        }
        columns.forEach(column -> checkCompatible(later.schema(), column.name(), table.at(column.path())));
    }

    private void checkCompatible(Schema later, String name, Field field) {
        Type type = later.findType(field.id());
        if (type == null) {
            throw StreamBrokenException.schemaChanged(location, "column '" + name + "' was dropped");
        }
        if (type.isPrimitiveType() && !SchemaBinder.canRead(field.type(), type)) {
            throw StreamBrokenException.schemaChanged(
                    location,
                    "column '%s' is now of type %s, which does not fit %s"
                            .formatted(name, type, field.type().asSummaryString()));
        }
        field.children().forEach(child -> checkCompatible(later, name + "." + child.name(), child));
    }

    public void checkSameKey(Schema later) {
        if (!later.identifierFieldIds().equals(keyIds)) {
            throw StreamBrokenException.schemaChanged(
                    location, "its primary key is now " + later.identifierFieldNames());
        }
    }

    /** The table's UUID, which a format version 1 table may lack. */
    private static @Nullable String uuidOf(Table table) {
        return ((HasTableOperations) table).operations().current().uuid();
    }
}
