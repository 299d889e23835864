package io.flinklake.metastore;

import org.apache.flink.table.api.ValidationException;
import org.jspecify.annotations.Nullable;

/** A catalog has no table of some name. */
public final class MissingTableException extends ValidationException {
    private static final long serialVersionUID = 1L;

    MissingTableException(String table, @Nullable Throwable cause) {
        super("Cannot find table " + table + ". Check its name, or create it in a catalog of 'type' = 'lake'.", cause);
    }
}
