package io.flinklake.metastore;

import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.exceptions.ValidationException;
import org.jspecify.annotations.Nullable;

/**
 * Stops commits to a Glue table while it is renamed. Glue has no rename, so Iceberg copies the table's entry and then
 * deletes the old one, and a commit in between would be lost.
 */
public final class RenameFence {
    /** The table property that holds the old name, as {@code database.table}, during a rename. */
    public static final String PROPERTY = "lake.renaming";

    private RenameFence() {}

    /** Refuses a commit under the old name, unless it is the one that lifts the fence. */
    static void check(String table, @Nullable TableMetadata base, TableMetadata next) {
        String old = base == null ? null : base.properties().get(PROPERTY);
        if (old != null && table.endsWith("." + old) && next.properties().containsKey(PROPERTY)) {
            throw new ValidationException(
                    "Cannot commit to %s: it is being renamed. If that statement has failed, run ALTER TABLE ... RENAME TO again.",
                    table);
        }
    }
}
