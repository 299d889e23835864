package io.flinklake.write.merge;

import io.flinklake.write.RowKey;
import org.apache.flink.table.data.RowData;
import org.apache.flink.types.RowKind;

/** The engines {@code deduplicate} and {@code first-row}, which keep one of a key's rows as it is. */
final class WholeRowMerger extends RowMerger {
    private final RowKey version;

    WholeRowMerger(Target target) {
        super(target);
        this.version = RowKey.portable(target.fields(), rules.sequence());
    }

    @Override
    public KeyState merge(KeyState state, RowData change, RowKind kind) {
        if (rules.engine() == MergeEngine.FIRST_ROW) {
            return keepFirst(state, change, kind);
        }
        // An UPDATE_BEFORE removes a row only if the update moves it to another key or out of the result. Otherwise an
        // update to
        // an older version would delete the newer one.
        KeyState base = kind == RowKind.UPDATE_AFTER && state.beforeUpdate() != null ? state.beforeUpdate() : state;
        RowData row = base.row();
        byte[] stored = row != null ? versionOf(version, row) : base.deletedVersion();
        int order = stored == null ? 1 : compare(version, change, stored);
        // The old row of an update can arrive after the new one, if a shuffle has sent them different ways.
        if (order < 0 || (kind == RowKind.UPDATE_BEFORE && order == 0 && row != null && !isSame(row, change))) {
            return base.beforeUpdate() == null ? base : new KeyState(row, base.deletedVersion(), null);
        }
        if (!isRetraction(kind)) {
            return KeyState.of(change);
        }
        return new KeyState(
                null,
                rules.remembersDeletes() ? versionOf(version, change) : null,
                kind == RowKind.UPDATE_BEFORE ? new KeyState(row, base.deletedVersion(), null) : null);
    }

    private KeyState keepFirst(KeyState state, RowData change, RowKind kind) {
        if (kind == RowKind.DELETE) {
            throw refusal(
                    change,
                    "it is a delete, which 'first-row' cannot take. Filter deletes out, or set 'ignore-delete' = 'true'");
        }
        return kind == RowKind.UPDATE_BEFORE || state.row() != null ? state : KeyState.of(change);
    }
}
