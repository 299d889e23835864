package io.flinklake.write.merge;

import io.flinklake.write.CommitRefusedException;
import io.flinklake.write.InputField;
import io.flinklake.write.RowKey;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Applies changes to the rows of one table. Rows and changes have all its columns, in their stored types. Not thread-safe. */
public abstract sealed class RowMerger permits WholeRowMerger, ColumnMerger {
    /**
     * The table whose rows are merged.
     *
     * @param name for error messages
     * @param fields the columns, each with its position in the rows
     */
    public record Target(String name, MergeRules rules, List<InputField> fields, List<Integer> keyIds) {}

    final Target target;
    final MergeRules rules;
    private final RowKey key;
    private final List<InputField> versionColumns;
    private final RowDataSerializer one;
    private final RowDataSerializer other;

    RowMerger(Target target) {
        this.target = target;
        this.rules = target.rules();
        this.key = RowKey.portable(target.fields(), target.keyIds());
        this.versionColumns = target.fields().stream()
                .filter(field -> rules.sequence().contains(field.stored().fieldId()))
                .toList();
        this.one = new RowDataSerializer(
                target.fields().stream().map(InputField::declared).toArray(LogicalType[]::new));
        this.other = (RowDataSerializer) one.duplicate();
    }

    /**
     * Creates the merger of a table's engine.
     *
     * @param supplied the columns that the changes bring, by field id, with their types in the writer's DDL. The changes hold
     *     the default value of any other
     */
    public static RowMerger of(Target target, Map<Integer, LogicalType> supplied) {
        return target.rules().engine().mergesColumns()
                ? new ColumnMerger(target, supplied)
                : new WholeRowMerger(target);
    }

    /** Applies a change, or refuses it. Returns the same object if the change is passed over. */
    public final KeyState apply(KeyState state, RowData change, RowKind kind) {
        if (rules.ignoresDeletes() && isRetraction(kind)) {
            return state;
        }
        for (InputField column : versionColumns) {
            // The old row of an update may be only a key. The new one then brings the version.
            if (change.isNullAt(column.position()) && kind != RowKind.UPDATE_BEFORE) {
                throw refusal(
                        change,
                        "its version in column '%s' is NULL. Give every change a version, deletes too"
                                .formatted(column.path()));
            }
        }
        return merge(state, change, kind);
    }

    /** Like {@link #apply}, without the checks. It also serves a second stored row of a key, which another engine has added. */
    public abstract KeyState merge(KeyState state, RowData change, RowKind kind);

    /** Refuses a merged row that the table cannot store. */
    public final void checkComplete(RowData row) {
        for (InputField field : target.fields()) {
            if (field.stored().isRequired() && row.isNullAt(field.position())) {
                throw refusal(
                        row,
                        "column '%s' is NOT NULL, and the row would have no value for it. Write the key's first row with that column, or let the column be NULL"
                                .formatted(field.path()));
            }
        }
    }

    @SuppressWarnings("ReferenceEquality") // The same object needs no comparison.
    public final boolean isSame(@Nullable RowData first, @Nullable RowData second) {
        return first == second
                || (first != null && second != null && one.toBinaryRow(first).equals(other.toBinaryRow(second)));
    }

    static boolean isRetraction(RowKind kind) {
        return kind == RowKind.DELETE || kind == RowKind.UPDATE_BEFORE;
    }

    static int compare(RowKey version, RowData change, byte[] stored) {
        version.set(change);
        return Arrays.compareUnsigned(version.bytes(), 0, version.length(), stored, 0, stored.length);
    }

    static byte[] versionOf(RowKey version, RowData row) {
        version.set(row);
        return version.copy();
    }

    final CommitRefusedException refusal(RowData change, String reason) {
        return new CommitRefusedException("Cannot merge a change to the primary key %s into table %s: %s."
                .formatted(key.values(change), target.name(), reason));
    }
}
