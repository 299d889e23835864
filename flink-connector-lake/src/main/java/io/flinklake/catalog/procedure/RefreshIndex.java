package io.flinklake.catalog.procedure;

import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/** {@code refresh_index}: {@code ALTER INDEX ... REFRESH} as a procedure, for sessions without our SQL extension. */
public final class RefreshIndex implements Procedure {

    private final TableResolver tables;

    RefreshIndex(TableResolver tables) {
        this.tables = tables;
    }

    /** Refreshes the index, and returns its description afterwards. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "name", type = @DataTypeHint("STRING"))
            },
            output = @DataTypeHint(IndexProcedures.RESULT))
    public Row[] call(ProcedureContext context, String table, String name) {
        IndexProcedures statement = new IndexProcedures(context, tables, table, name);
        statement.run("ALTER INDEX", "REFRESH");
        return statement.describe();
    }
}
