package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.erase.Erasure;
import io.flinklake.metastore.TableLocation;
import io.flinklake.write.rowlevel.FilePositions;
import java.time.Duration;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.jspecify.annotations.Nullable;

/** {@code erase}: deletes rows, and removes their bytes from all files of the table. */
public final class Erase implements Procedure {
    private static final Duration DEFAULT_WAIT = Duration.ofSeconds(10);

    private final TableResolver tables;

    Erase(TableResolver tables) {
        this.tables = tables;
    }

    /** Erases the rows that meet a SQL condition. Running streams get the time {@code wait} to read their removal. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "condition", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "wait", type = @DataTypeHint("STRING"), isOptional = true)
            },
            output = @DataTypeHint("ROW<erased_rows BIGINT, rewritten_files BIGINT, deleted_files BIGINT>"))
    public Row[] call(ProcedureContext context, String table, String condition, @Nullable String wait)
            throws Exception {
        CallerSession caller = new CallerSession(context);
        TableLocation location = tables.location(Arguments.required("table", table));
        Duration grace = wait == null ? DEFAULT_WAIT : Arguments.duration("wait", wait);
        if (Arguments.required("condition", condition).isBlank()) {
            throw new ValidationException("Invalid argument 'condition': it is empty. Say which rows to erase.");
        }
        TableEnvironment session = caller.newSession();
        session.executeSql(
                "CREATE TEMPORARY TABLE `$rows` (`$file` STRING METADATA FROM '_file' VIRTUAL, `$pos` BIGINT METADATA FROM '_pos' VIRTUAL) LIKE "
                        + tables.declareIn(session, table));
        String query = "SELECT `$file`, `$pos` FROM `$rows` WHERE (%s\n)".formatted(condition);
        Erasure.Result done = new Erasure(location, caller, () -> tables.tablesThatMayShareFiles(table))
                .run(condition, () -> positions(session, query), grace);
        return new Row[] {Row.of(done.rows(), done.rewrittenFiles(), done.deletedFiles())};
    }

    private static FilePositions positions(TableEnvironment session, String query) throws Exception {
        FilePositions found = new FilePositions();
        try (CloseableIterator<Row> rows = session.sqlQuery(query).execute().collect()) {
            rows.forEachRemaining(row -> found.of(row.getFieldAs(0)).add(Math.toIntExact(row.<Long>getFieldAs(1))));
        }
        return found;
    }
}
