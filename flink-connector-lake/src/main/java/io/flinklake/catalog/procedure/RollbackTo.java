package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.Rollback;
import io.flinklake.metastore.TableLocation;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.util.SnapshotUtil;
import org.jspecify.annotations.Nullable;

/** {@code rollback}: makes an earlier snapshot the current one. */
public final class RollbackTo implements Procedure {

    private final TableResolver tables;

    RollbackTo(TableResolver tables) {
        this.tables = tables;
    }

    /** Rolls the table back. Exactly one of {@code snapshot_id}, {@code tag} and {@code as_of} must be given. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "snapshot_id", type = @DataTypeHint("BIGINT"), isOptional = true),
                @ArgumentHint(name = "tag", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "as_of", type = @DataTypeHint("STRING"), isOptional = true)
            },
            output = @DataTypeHint("ROW<previous_snapshot_id BIGINT, current_snapshot_id BIGINT>"))
    public Row[] call(
            ProcedureContext context,
            String table,
            @Nullable Long snapshotId,
            @Nullable String tag,
            @Nullable String asOf) {
        if (Stream.of(snapshotId, tag, asOf).filter(Objects::nonNull).count() != 1) {
            throw new ValidationException(
                    "Invalid arguments of rollback. Give just one of 'snapshot_id', 'tag' and 'as_of'.");
        }
        TableLocation location = tables.location(Arguments.required("table", table));
        Long id = snapshotId;
        if (tag != null) {
            SnapshotRef named = location.load().refs().get(tag);
            id = named == null ? null : named.snapshotId();
        } else if (asOf != null) {
            Instant time = Arguments.time("as_of", asOf, new CallerSession(context).zone());
            id = SnapshotUtil.nullableSnapshotIdAsOfTime(location.load(), time.toEpochMilli());
        }
        if (id == null) {
            throw new ValidationException("Cannot roll %s back: it has no snapshot %s. Its $snapshots table lists them."
                    .formatted(table, tag != null ? "with the tag '" + tag + "'" : "as old as " + asOf));
        }
        return new Row[] {Row.of(Rollback.to(location, id), id)};
    }
}
