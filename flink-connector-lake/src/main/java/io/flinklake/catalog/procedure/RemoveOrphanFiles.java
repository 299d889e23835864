package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.expire.OrphanFiles;
import io.flinklake.metastore.TableLocation;
import java.time.Duration;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code remove_orphan_files}: deletes old files that nothing refers to. */
public final class RemoveOrphanFiles implements Procedure {

    private final TableResolver tables;

    RemoveOrphanFiles(TableResolver tables) {
        this.tables = tables;
    }

    /** Returns one row for each orphan file. With {@code dry_run}, the files are only listed. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "older_than", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "dry_run", type = @DataTypeHint("BOOLEAN"), isOptional = true)
            },
            output = @DataTypeHint("ROW<orphan_file STRING, size_in_bytes BIGINT>"))
    public Row[] call(ProcedureContext context, String table, @Nullable String olderThan, @Nullable Boolean dryRun) {
        TableLocation location = tables.location(Arguments.required("table", table));
        Duration age = olderThan == null ? OrphanFiles.DEFAULT_AGE : Arguments.duration("older_than", olderThan);
        return (dryRun != null && dryRun
                        ? OrphanFiles.find(location, age, tables.tablesThatMayShareFiles(table))
                        : OrphanFiles.remove(location, age, tables.tablesThatMayShareFiles(table)))
                .stream().map(file -> Row.of(file.location(), file.size())).toArray(Row[]::new);
    }
}
