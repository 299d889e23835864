package io.flinklake.catalog.procedure;

import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code create_index}: {@code CREATE INDEX} as a procedure, for sessions without our SQL extension. */
public final class CreateIndex implements Procedure {

    private final TableResolver tables;

    CreateIndex(TableResolver tables) {
        this.tables = tables;
    }

    /** Creates the index. {@code columns} and {@code include} are written as in the statement, without brackets. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "name", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "columns", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "include", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "if_not_exists", type = @DataTypeHint("BOOLEAN"), isOptional = true)
            },
            output = @DataTypeHint(IndexProcedures.RESULT))
    public Row[] call(
            ProcedureContext context,
            String table,
            String name,
            String columns,
            @Nullable String include,
            @Nullable Boolean ifNotExists) {
        IndexProcedures statement = new IndexProcedures(context, tables, table, name);
        statement.run(
                ifNotExists != null && ifNotExists ? "CREATE INDEX IF NOT EXISTS" : "CREATE INDEX",
                "(" + Arguments.required("columns", columns) + ")"
                        + (include == null ? "" : " INCLUDE (" + include + ")"));
        return statement.describe();
    }
}
