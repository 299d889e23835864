package io.flinklake.catalog.procedure;

import io.flinklake.commit.batch.StatementCommit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.flink.table.annotation.ArgumentHint;
import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.ProcedureHint;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.procedures.Procedure;
import org.apache.flink.types.Row;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/** {@code merge_into}: {@code MERGE INTO} as a procedure, for sessions without our SQL extension. */
public final class MergeInto implements Procedure {
    private static final List<String> COUNTS = List.of("lake.rows-inserted", "lake.rows-updated", "lake.rows-deleted");

    private final TableResolver tables;

    MergeInto(TableResolver tables) {
        this.tables = tables;
    }

    /**
     * Runs {@code sourceDdl} if given, and then {@code MERGE INTO table AS t USING source AS s ON condition clauses}.
     */
    @ProcedureHint(
            arguments = {
                @ArgumentHint(name = "table", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "source", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "condition", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "clauses", type = @DataTypeHint("STRING")),
                @ArgumentHint(name = "source_ddl", type = @DataTypeHint("STRING"), isOptional = true)
            },
            output = @DataTypeHint("ROW<inserted_rows BIGINT, updated_rows BIGINT, deleted_rows BIGINT>"))
    public Row[] call(
            ProcedureContext context,
            String table,
            String source,
            String condition,
            String clauses,
            @Nullable String sourceDdl)
            throws InterruptedException, ExecutionException {
        TableEnvironment session = new CallerSession(context).newSession();
        String target = tables.declareIn(session, Arguments.required("table", table));
        if (sourceDdl != null) {
            // Make the source temporary. The lake catalog is the session's current one, and must not store it.
            String temporary = sourceDdl.replaceFirst("(?i)^\\s*CREATE\\s+(?=TABLE|VIEW)", "CREATE TEMPORARY ");
            if (!temporary.matches("(?is)\\s*CREATE\\s+TEMPORARY\\s.*")) {
                throw new ValidationException(
                        "Invalid argument 'source_ddl'. Give one CREATE TABLE or CREATE VIEW statement.");
            }
            session.executeSql(temporary);
        }
        TableResult merge = session.executeSql("MERGE INTO %s AS t USING %s\nAS s ON %s\n%s"
                .formatted(
                        target,
                        Arguments.required("source", source),
                        Arguments.required("condition", condition),
                        Arguments.required("clauses", clauses)));
        merge.await();

        String job = merge.getJobClient().orElseThrow().getJobID().toString();
        Map<String, String> summary = Map.of();
        for (Snapshot snapshot : tables.location(table).load().snapshots()) {
            if (snapshot.summary() != null
                    && snapshot.summary()
                            .getOrDefault(StatementCommit.STATEMENT_ID, "")
                            .startsWith(job)) {
                summary = snapshot.summary();
            }
        }
        Map<String, String> counts = summary;
        return new Row[] {
            Row.of(COUNTS.stream()
                    .map(count -> PropertyUtil.propertyAsLong(counts, count, 0))
                    .toArray())
        };
    }
}
