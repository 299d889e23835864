package io.flinklake.catalog.procedure;

import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/** {@code refresh_index}: the twin of {@code ALTER INDEX ... REFRESH}. */
public final class RefreshIndex implements Procedure {

    private final TableResolver tables;

    RefreshIndex(TableResolver tables) {
        this.tables = tables;
    }

    /** Returns the index as it is then. */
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
