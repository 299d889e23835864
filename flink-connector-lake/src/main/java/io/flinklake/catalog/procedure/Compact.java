package io.flinklake.catalog.procedure;

import io.flinklake.maintenance.Compaction;
import io.flinklake.maintenance.compact.Compactor;
import io.flinklake.metastore.TableLocation;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;
import org.jspecify.annotations.Nullable;

/** {@code compact}: packs small files and applies deletes. */
public final class Compact implements Procedure {

    private final TableResolver tables;

    Compact(TableResolver tables) {
        this.tables = tables;
    }

    /** Compacts the table. With a filter, only files that contain a matching row are rewritten. */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "filter", type = @DataTypeHint("STRING"), isOptional = true),
                @ArgumentHint(name = "branch", type = @DataTypeHint("STRING"), isOptional = true)
            },
            output =
                    @DataTypeHint(
                            "ROW<removed_files BIGINT, added_files BIGINT, rewritten_rows BIGINT, skipped_files BIGINT>"))
    public Row[] call(ProcedureContext context, String table, @Nullable String filter, @Nullable String branch) {
        CallerSession caller = new CallerSession(context);
        TableLocation location =
                tables.location(Arguments.required("table", table)).onBranch(branch);
        Predicate<String> wanted =
                filter == null ? any -> true : filesWith(filter, table, location.branch(), caller)::contains;
        Compactor.Result done = Compaction.run(location, caller, wanted);
        return new Row[] {Row.of(done.removedFiles(), done.addedFiles(), done.rows(), done.skippedFiles())};
    }

    private Set<String> filesWith(String filter, String table, String branch, CallerSession caller) {
        TableEnvironment session = caller.newSession();
        session.executeSql(
                "CREATE TEMPORARY TABLE `$files` (`$file` STRING METADATA FROM '_file' VIRTUAL) WITH ('branch' = '%s') LIKE %s"
                        .formatted(EncodingUtils.escapeSingleQuotes(branch), tables.declareIn(session, table)));
        return CallerSession.rows(session.sqlQuery("SELECT DISTINCT `$file` FROM `$files` WHERE " + filter)
                        .execute())
                .stream()
                .map(row -> row.<String>getFieldAs(0))
                .collect(Collectors.toSet());
    }
}
