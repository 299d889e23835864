package io.flinklake.catalog.procedure;

import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code drop_index}: {@code DROP INDEX} as a procedure, for sessions without our SQL extension. */
public final class DropIndex implements Procedure {

    private final TableResolver tables;

    DropIndex(TableResolver tables) {
        this.tables = tables;
    }

    /** Drops the index, and returns its description from before the drop. */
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
