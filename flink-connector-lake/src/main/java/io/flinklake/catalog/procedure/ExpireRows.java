package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.expire.RowExpiry;
import io.flinklake.metastore.TableLocation;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.apache.iceberg.Table;
import org.jspecify.annotations.Nullable;

/** {@code expire_rows}: removes the rows that are older than some age. */
public final class ExpireRows implements Procedure {
    private final TableResolver tables;

    ExpireRows(TableResolver tables) {
        this.tables = tables;
    }

    /** Expires rows. Omitted arguments default to the table's {@code expire.*} options, and then to its watermark's column. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "older_than", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "column", type = @DataTypeHint("STRING"), isOptional = true)
            },
            output = @DataTypeHint("ROW<expired_rows BIGINT, removed_files BIGINT>"))
    public Row[] call(ProcedureContext context, String table, @Nullable String olderThan, @Nullable String column) {
        TableLocation location = tables.location(Arguments.required("table", table));
        Table stored = location.load();
        String age = olderThan != null ? olderThan : stored.properties().get(RowExpiry.AGE);
        if (age == null) {
            throw new ValidationException(
                    "Cannot expire rows of %s: it has no option 'expire.after'. Give 'older_than'."
                            .formatted(location));
        }
        String time = Optional.ofNullable(column)
                .or(() -> Optional.ofNullable(stored.properties().get(RowExpiry.COLUMN)))
                .or(() -> tables.watermarkColumn(stored))
                .orElseThrow(() -> new ValidationException(
                        "Cannot expire rows of %s: nothing says by which column they age. Set the option 'expire.column', or give `column`."
                                .formatted(location)));
        RowExpiry.Result done = new RowExpiry(
                        time, Arguments.duration("older_than", age), new CallerSession(context).zone())
                .run(location, new ReentrantLock());
        return new Row[] {Row.of(done.rows(), done.wholeFiles())};
    }
}
