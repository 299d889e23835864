package io.flinklake.planner.pushdown;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import java.time.LocalDateTime;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.TimestampString;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.planner.hint.FlinkHints;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.utils.TimestampStringUtils;

/**
 * Applies {@code FOR SYSTEM_TIME AS OF <constant>} to the lake scans beneath it. Flink asks a catalog for a past state
 * only if the table has no alias. With an alias, and for a view or a table declared by path, it silently reads the
 * current state.
 */
public final class TimeTravelScans {

    private TimeTravelScans() {}

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewriteWithSubqueries(
                root, node -> node instanceof Snapshot snapshot ? travel(snapshot, context) : node);
    }

    private static RelNode travel(Snapshot snapshot, FlinkOptimizeContext context) {
        RexNode period = snapshot.getPeriod();
        List<TableScan> scans = LakeScans.scans(snapshot);
        // A time from the other side of a join means a lookup or temporal join, and not time travel.
        if (RexUtil.containsFieldAccess(period)) {
            return snapshot;
        } else if (scans.stream().noneMatch(LakeScans::readsLake)) {
            checkNoOptions(snapshot);
            return snapshot;
        }
        TimestampString time = period instanceof RexLiteral literal && SqlTypeUtil.isTimestamp(literal.getType())
                ? literal.getValueAs(TimestampString.class)
                : null;
        if (time == null) {
            throw new ValidationException(
                    "Cannot read a table FOR SYSTEM_TIME AS OF %s: it is not a constant. Write the time as TIMESTAMP '2026-01-31 12:00:00'."
                            .formatted(period));
        }
        if (scans.stream().anyMatch(scan -> LakeScans.tableOf(scan) == null)) {
            throw new ValidationException(
                    "Cannot apply FOR SYSTEM_TIME AS OF to a view that also reads other connectors' tables, or that statements of a set share. Put the clause on each lake table inside the view.");
        }
        LocalDateTime local = TimestampStringUtils.toLocalDateTime(time);
        long millis = local.atZone(context.getTableConfig().getLocalTimeZone())
                .toInstant()
                .toEpochMilli();
        // Remove the Snapshot node. On the right side of a join, Flink would take it for a temporal join.
        return LakeScans.rewriteWithSubqueries(
                snapshot.getInput(),
                node -> node instanceof LogicalTableScan scan ? asOf(scan, millis, context) : node);
    }

    /** A scan of another connector that has kept its OPTIONS hint was planned for the present. */
    private static void checkNoOptions(Snapshot snapshot) {
        if (snapshot.getPeriod() instanceof RexLiteral
                && snapshot.getInput() instanceof TableScan scan
                && scan.getTable() instanceof TableSourceTable table
                && !FlinkHints.getHintedOptions(scan.getHints()).isEmpty()) {
            throw new ValidationException(
                    "Cannot read table %s with both an OPTIONS hint and FOR SYSTEM_TIME AS OF: Flink would ignore one of them. Leave one out."
                            .formatted(
                                    table.contextResolvedTable().getIdentifier().asSummaryString()));
        }
    }

    /** Applies the time to one scan, unless an inner clause has already given it a time. */
    private static RelNode asOf(LogicalTableScan scan, long millis, FlinkOptimizeContext context) {
        TableSourceTable table = LakeScans.tableOf(scan);
        if (table == null || ScanNodes.hasTime(scan)) {
            return scan;
        }
        if (!ScanNodes.isDeclaredAt(table, millis)) {
            checkColumns(table.contextResolvedTable(), millis, context);
        }
        return ScanNodes.atTime(scan, table, millis);
    }

    /**
     * Refuses a table whose columns have changed since that time. Flink may have validated the query against the past
     * columns, and then built the plan on the current ones.
     */
    private static void checkColumns(ContextResolvedTable table, long millis, FlinkOptimizeContext context) {
        if (!table.isPermanent()) {
            return;
        }
        boolean same = context.getCatalogManager()
                .getTable(table.getIdentifier(), millis)
                .map(past -> past.getResolvedSchema().toSourceRowDataType())
                .map(table.getResolvedSchema().toSourceRowDataType()::equals)
                .orElse(true);
        if (!same) {
            throw new ValidationException(
                    "Cannot read table %s FOR SYSTEM_TIME AS OF that time in this way: its columns have changed since. Write (SELECT * FROM %<s FOR SYSTEM_TIME AS OF ...), with no hint or alias inside the brackets, or use the option 'scan.timestamp' to read the past with today's columns."
                            .formatted(table.getIdentifier().asSummaryString()));
        }
    }
}
