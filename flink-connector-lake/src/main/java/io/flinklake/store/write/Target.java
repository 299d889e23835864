package io.flinklake.store.write;

import java.io.Serializable;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/** The table that a statement was planned for. Its files mean nothing to a table with other field ids. */
public sealed interface Target extends Serializable {
    /** Whether the table that is there at commit time can take the statement's files. */
    boolean matches(TableMetadata found);

    /** A table that exists. Version 1 tables may lack a UUID until their next commit. */
    record StoredTable(@Nullable String uuid) implements Target {
        @Override
        public boolean matches(TableMetadata found) {
            return uuid == null || uuid.equals(found.uuid());
        }
    }

    /** A table that the commit creates, unless another writer creates one like it first. */
    record NewTable(Schema schema, PartitionSpec spec, SortOrder order, Map<String, String> properties)
            implements Target {
        @Override
        public boolean matches(TableMetadata found) {
            return found.schemas().stream().anyMatch(schema::sameSchema) && spec.equals(found.spec(spec.specId()));
        }

        TableMetadata metadata(String location) {
            return TableMetadata.newTableMetadata(schema, spec, order, location, properties);
        }
    }
}
