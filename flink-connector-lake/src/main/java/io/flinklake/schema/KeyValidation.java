package io.flinklake.schema;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Refuses a PARTITIONED BY or PRIMARY KEY that the stored table does not have. */
public final class KeyValidation {
    private KeyValidation() {}

    /**
     * Checks both clauses, either of which the DDL may omit. Only identity partition fields are compared, since
     * PARTITIONED BY cannot express a transform.
     */
    public static void check(DeclaredTable declared, Schema schema, PartitionSpec spec) {
        check(declared, "PARTITIONED BY", declared.partitionKeys(), schema, spec.identitySourceIds());
        checkPrimaryKey(declared, schema);
    }

    public static void checkPrimaryKey(DeclaredTable declared, Schema schema) {
        check(declared, "PRIMARY KEY", declared.primaryKey(), schema, schema.identifierFieldIds());
    }

    private static void check(DeclaredTable table, String clause, List<String> names, Schema schema, Set<Integer> ids) {
        Set<Integer> declaredIds = names.stream()
                .map(name -> SchemaBinder.find(schema.asStruct(), name))
                .flatMap(Optional::stream)
                .map(NestedField::fieldId)
                .collect(Collectors.toSet());
        if (names.isEmpty() || (declaredIds.size() == names.size() && declaredIds.equals(ids))) {
            return;
        }
        String stored = ids.stream().sorted().map(schema::findColumnName).collect(Collectors.joining(", "));
        throw new ValidationException("Invalid %s (%s) for table %s: the stored table has %s."
                .formatted(
                        clause,
                        String.join(", ", names),
                        table.name(),
                        ids.isEmpty()
                                ? "no such columns. Leave the clause out"
                                : clause + " (" + stored + "). Declare that, or leave the clause out"));
    }
}
