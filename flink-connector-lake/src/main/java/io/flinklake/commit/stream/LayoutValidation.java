package io.flinklake.commit.stream;

import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.InputField;
import io.flinklake.write.plan.WritePlan;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types.NestedField;

/** Refuses a streaming commit if the table's schema has changed so that the job's files are no longer valid for it. */
final class LayoutValidation {
    private LayoutValidation() {}

    /** The fields in which the plan's files hold no NULL. */
    static List<Integer> requiredIds(WritePlan plan) {
        return TypeUtil.indexById(InputField.struct(plan.layout().fields())).values().stream()
                .filter(NestedField::isRequired)
                .map(NestedField::fieldId)
                .toList();
    }

    /**
     * Refuses a schema that has dropped a written column, or that requires a column in which the files may hold NULL.
     *
     * @param requiredIds the {@link #requiredIds} of the plan that wrote the files, which may predate a restore
     */
    static void check(WritePlan plan, List<Integer> requiredIds, Schema later) {
        check(plan, requiredIds, "", plan.layout().fields(), later.columns());
    }

    private static void check(
            WritePlan plan,
            List<Integer> requiredIds,
            String prefix,
            List<InputField> written,
            List<NestedField> stored) {
        Map<Integer, InputField> left = new HashMap<>();
        written.forEach(field -> left.put(field.stored().fieldId(), field));
        for (NestedField field : stored) {
            InputField input = left.remove(field.fieldId());
            boolean mayBeNull = input == null ? field.initialDefault() == null : !requiredIds.contains(field.fieldId());
            if (field.isRequired() && mayBeNull) {
                throw refusal(
                        plan,
                        "column '" + prefix + field.name()
                                + "' has become required. Make it optional again, or start the job without its state, as an INSERT OVERWRITE that rebuilds its target");
            }
            if (input != null && field.type().isNestedType()) {
                check(
                        plan,
                        requiredIds,
                        prefix + field.name() + ".",
                        input.children(),
                        field.type().asNestedType().fields());
            }
        }
        for (InputField field : left.values()) {
            if (!field.isOmitted()) {
                throw refusal(
                        plan,
                        "column '" + field.path()
                                + "' was dropped. Change the DDL to fit the table, and restore the job from its last checkpoint");
            }
        }
    }

    private static CommitRefusedException refusal(WritePlan plan, String change) {
        return new CommitRefusedException("Cannot go on writing to table %s: %s.".formatted(plan.table(), change));
    }
}
