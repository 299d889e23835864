package io.flinklake.store.write;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;

/** Refuses a later schema of a table that files of a running job's layout no longer fit. */
final class LayoutFit {
    private LayoutFit() {}

    static void check(WritePlan plan, Schema later) {
        check(plan, "", plan.layout().fields(), later.columns());
    }

    private static void check(WritePlan plan, String prefix, List<InputField> written, List<NestedField> stored) {
        Map<Integer, InputField> left = new HashMap<>();
        written.forEach(field -> left.put(field.stored().fieldId(), field));
        for (NestedField field : stored) {
            InputField input = left.remove(field.fieldId());
            boolean mayBeNull = input == null
                    ? field.initialDefault() == null
                    : input.stored().isOptional();
            if (field.isRequired() && mayBeNull) {
                throw refusal(plan, "column '" + prefix + field.name() + "' has become required");
            }
            if (input != null && field.type().isNestedType()) {
                check(
                        plan,
                        prefix + field.name() + ".",
                        input.children(),
                        field.type().asNestedType().fields());
            }
        }
        for (InputField field : left.values()) {
            if (!field.isOmitted()) {
                throw refusal(plan, "column '" + field.path() + "' was dropped");
            }
        }
    }

    private static CommitRefusedException refusal(WritePlan plan, String change) {
        return new CommitRefusedException(
                "Cannot go on writing to table %s: %s. Change the DDL to fit the table, and restore the job from its last checkpoint."
                        .formatted(plan.table(), change));
    }
}
