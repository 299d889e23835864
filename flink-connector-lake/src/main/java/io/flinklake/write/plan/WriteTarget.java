package io.flinklake.write.plan;

import io.flinklake.schema.TableGeneration;
import java.io.Serializable;
import java.util.Map;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SortOrder;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The table that a statement was planned for. The statement's files must not be committed to a table with other field
 * ids.
 */
public sealed interface WriteTarget extends Serializable {
    /** Whether the table that is there at commit time can take the statement's files. */
    boolean matches(TableMetadata found);

    /** The table's last sequence number when the statement was planned. Its own snapshot has a greater one. */
    default long sequenceNumber() {
        return 0;
    }

    /**
     * A table that exists.
     *
     * @param id see {@link TableGeneration#id}. A table of format version 1 may have none until its next commit
     */
    record StoredTable(@Nullable String id, long sequenceNumber) implements WriteTarget {
        public static StoredTable of(TableMetadata table) {
            return new StoredTable(TableGeneration.id(table), table.lastSequenceNumber());
        }

        @Override
        public boolean matches(TableMetadata found) {
            return id == null || id.equals(TableGeneration.id(found));
        }
    }

    /** The table of a CREATE TABLE AS. The commit creates it, and is refused if another writer has taken its name. */
    record StagedTable(NewTable design) implements WriteTarget {
        @Override
        public boolean matches(TableMetadata found) {
            return false;
        }
    }

    /**
     * A table whose definition and rows the commit replaces.
     *
     * @param design the new definition. Its ids continue those of the old table, so the old table must not have
     *     assigned any further ids since planning
     */
    record ReplacedTable(StoredTable old, int schemaId, int lastColumnId, int specCount, NewTable design)
            implements WriteTarget {
        static ReplacedTable of(TableMetadata old, NewTable design) {
            return new ReplacedTable(
                    StoredTable.of(old),
                    old.currentSchemaId(),
                    old.lastColumnId(),
                    old.specs().size(),
                    design);
        }

        @Override
        public boolean matches(TableMetadata found) {
            return old.matches(found)
                    && found.currentSchemaId() == schemaId
                    && found.lastColumnId() == lastColumnId
                    && found.specs().size() == specCount;
        }

        @Override
        public long sequenceNumber() {
            return old.sequenceNumber();
        }
    }

    /** A table that the commit creates, unless another writer creates one like it first. */
    record NewTable(Schema schema, PartitionSpec spec, SortOrder order, Map<String, String> properties)
            implements WriteTarget {
        @Override
        public boolean matches(TableMetadata found) {
            return found.schemas().stream().anyMatch(schema::sameSchema) && spec.equals(found.spec(spec.specId()));
        }

        public TableMetadata metadata(String location) {
            return TableMetadata.newTableMetadata(schema, spec, order, location, properties);
        }
    }
}
