package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.table.StatementContext;
import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Keeps apart sorts and windows that differ only in NULLS FIRST or NULLS LAST. Their digests lack that, so Flink merges
 * them if their inputs are equal. This step makes the scans beneath them differ.
 */
public final class NullOrderDigests {
    /** @param isUsual whether NULL counts as the least value, as it does by default and in the sorts that Flink adds */
    private record SortKey(String text, boolean isUsual) {
        static SortKey of(String name, boolean descending, RelFieldCollation.NullDirection nulls) {
            return new SortKey(
                    name + (descending ? " DESC" : " ASC"),
                    nulls
                            != (descending
                                    ? RelFieldCollation.NullDirection.FIRST
                                    : RelFieldCollation.NullDirection.LAST));
        }
    }

    private NullOrderDigests() {}

    public static RelNode setApart(RelNode root, FlinkOptimizeContext context) {
        if (!LakeScans.touchesLake(root)) {
            return root;
        }
        StatementContext statement = StatementContext.of(context.getTableConfig());
        return LakeScans.rewriteWithSubqueries(root, node -> {
            List<SortKey> keys = keysOf(node);
            if (keys.isEmpty()) {
                return node;
            }
            List<Boolean> nulls = keys.stream().map(SortKey::isUsual).toList();
            String alike = LakeScans.scans(node).stream()
                            .map(scan -> scan.getTable().getQualifiedName())
                            .toList() + " by "
                    + keys.stream().map(SortKey::text).toList();
            boolean clashes = statement.variantNumber(alike, nulls) > 0;
            // A stream's state depends on which scans are shared, so its plan changes only where two orders clash.
            if (!clashes && !(context instanceof BatchOptimizeContext && nulls.contains(false))) {
                return node;
            }
            int number = statement.variantNumber("orders of NULL", nulls);
            RelNode marked = LakeScans.rewrite(
                    node,
                    each -> each instanceof LogicalTableScan scan
                                    && scan.getTable().unwrap(TableSourceTable.class) != null
                            ? ScanNodes.beneathNullOrder(scan, number)
                            : each);
            if (clashes && marked.equals(node) && !LakeScans.scans(node).isEmpty()) {
                throw new ValidationException(
                        "Cannot sort one shared sub-plan in two ways that differ only in NULLS FIRST or NULLS LAST: Flink would take them for one. Run the statements one by one.");
            }
            return marked;
        });
    }

    private static List<SortKey> keysOf(RelNode node) {
        List<SortKey> keys = new ArrayList<>();
        if (node instanceof Sort sort) {
            sort.getCollation()
                    .getFieldCollations()
                    .forEach(key -> keys.add(SortKey.of(
                            sort.getRowType().getFieldNames().get(key.getFieldIndex()),
                            key.getDirection().isDescending(),
                            key.nullDirection)));
        } else if (node instanceof Project project && project.containsOver()) {
            project.accept(new RexShuttle() {
                @Override
                public RexNode visitOver(RexOver over) {
                    over.getWindow()
                            .orderKeys
                            .forEach(key -> keys.add(SortKey.of(
                                    key.left instanceof RexInputRef column
                                            ? project.getInput()
                                                    .getRowType()
                                                    .getFieldNames()
                                                    .get(column.getIndex())
                                            : key.left.toString(),
                                    key.getDirection().isDescending(),
                                    key.getNullDirection())));
                    return over;
                }
            });
        }
        return keys;
    }
}
