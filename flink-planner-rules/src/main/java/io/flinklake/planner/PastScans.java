package io.flinklake.planner;

import io.flinklake.table.LakeOptions;
import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.planner.hint.FlinkHints;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** A scan's digest leaves out FOR SYSTEM_TIME AS OF, so Flink would take scans of different times for one. */
final class PastScans {
    private PastScans() {}

    /** Gives each scan of a past state a hint with its time, also in subqueries. */
    static RelNode setApart(RelNode root, FlinkOptimizeContext context) {
        RexShuttle subqueries = new RexShuttle() {
            @Override
            public RexNode visitSubQuery(RexSubQuery query) {
                RexSubQuery visited = (RexSubQuery) super.visitSubQuery(query);
                RelNode marked = setApart(visited.rel, context);
                return marked.equals(visited.rel) ? visited : visited.clone(marked);
            }
        };
        return LakeScans.rewrite(root, node -> withTime(node).accept(subqueries));
    }

    private static RelNode withTime(RelNode node) {
        TableSourceTable table = LakeScans.tableOf(node);
        if (table == null || !(node instanceof LogicalTableScan scan)) {
            return node;
        }
        ResolvedCatalogTable declared = table.contextResolvedTable().getResolvedTable();
        String option = LakeOptions.SCAN_TIMESTAMP.key();
        String time = declared.getOptions().get(option);
        if (time == null || declared.getSnapshot().isEmpty()) {
            return node;
        }
        List<RelHint> hints = new ArrayList<>(scan.getHints());
        hints.add(RelHint.builder(FlinkHints.HINT_NAME_OPTIONS)
                .hintOption(option, time)
                .build());
        return scan.withHints(hints);
    }
}
