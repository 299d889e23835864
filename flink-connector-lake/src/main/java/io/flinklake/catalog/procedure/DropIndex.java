package io.flinklake.catalog.procedure;

import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code drop_index}: the twin of {@code DROP INDEX}. */
public final class DropIndex implements Procedure {

    private final TableResolver tables;

    DropIndex(TableResolver tables) {
        this.tables = tables;
    }

    /** Returns the index as it was. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "name", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "if_exists", type = @DataTypeHint("BOOLEAN"), isOptional = true)
            },
            output = @DataTypeHint(IndexProcedures.RESULT))
    public Row[] call(ProcedureContext context, String table, String name, @Nullable Boolean ifExists) {
        IndexProcedures statement = new IndexProcedures(context, tables, table, name);
        Row[] dropped = statement.describe();
        statement.run(ifExists != null && ifExists ? "DROP INDEX IF EXISTS" : "DROP INDEX", "");
        return dropped;
    }
}
