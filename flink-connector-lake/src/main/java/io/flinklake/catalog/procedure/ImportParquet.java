package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.adopt.ParquetImport;
import io.flinklake.metastore.TableLocation;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;

/** {@code import_parquet}: adds a Parquet file or folder to a table without copying it. */
public final class ImportParquet implements Procedure {
    private final TableResolver tables;

    ImportParquet(TableResolver tables) {
        this.tables = tables;
    }

    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "path", type = @DataTypeHint("STRING"))
            },
            output = @DataTypeHint("ROW<added_files BIGINT, added_rows BIGINT, added_bytes BIGINT>"))
    public Row[] call(ProcedureContext context, String table, String path) {
        TableLocation source = tables.files(Arguments.required("path", path));
        ParquetImport.Result done = tables.createAndPopulate(
                Arguments.required("table", table),
                () -> ParquetImport.designFor(source),
                location -> ParquetImport.run(location, source));
        return new Row[] {Row.of(done.files(), done.rows(), done.bytes())};
    }
}
