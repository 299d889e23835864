package io.flinklake.catalog.procedure;

import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.procedure.ProcedureContext;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.types.Row;

/**
 * The shared code of the index procedures. It runs an index statement in a new session, and builds the procedure's
 * result from the index's row in {@code SHOW INDEXES}.
 */
final class IndexProcedures {
    static final String RESULT =
            "ROW<name STRING, segments BIGINT, covered_files BIGINT, total_files BIGINT, size_in_bytes BIGINT>";

    private static final int[] SHOWN = {0, 3, 4, 5, 6};

    private final TableEnvironment session;
    private final String table;
    private final String index;

    IndexProcedures(ProcedureContext context, TableResolver tables, String table, String index) {
        this.session = new CallerSession(context).newSession();
        this.table = tables.declareIn(session, Arguments.required("table", table));
        this.index = Arguments.required("name", index);
    }

    /** Runs the statement {@code <start> <index> ON <table> <end>}. */
    void run(String start, String end) {
        session.executeSql("%s %s ON %s %s".formatted(start, EncodingUtils.escapeIdentifier(index), table, end));
    }

    /** Returns the index's row from {@code SHOW INDEXES}, or no row if there is no such index. */
    Row[] describe() {
        return CallerSession.rows(session.executeSql("SHOW INDEXES FROM " + table)).stream()
                .filter(row -> index.equals(row.getField(0)))
                .map(row -> Row.project(row, SHOWN))
                .toArray(Row[]::new);
    }
}
