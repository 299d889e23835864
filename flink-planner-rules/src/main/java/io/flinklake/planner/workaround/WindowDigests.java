package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.table.StatementContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlOperator;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Keeps apart OVER windows that differ only in their constants, such as {@code LAG(v, 1)} and {@code LAG(v, 2)} in two
 * subqueries. A window's digest lacks its constants (CALCITE-6632), so Flink merges such windows if their inputs are equal.
 * This step makes the scans beneath them differ.
 */
public final class WindowDigests {
    private record Windows(
            Project node, Set<SqlOperator> functions, List<RexLiteral> constants, Set<List<String>> tables) {
        static Windows of(Project node) {
            Set<SqlOperator> functions = new HashSet<>();
            List<RexLiteral> constants = new ArrayList<>();
            RexShuttle literals = new RexShuttle() {
                @Override
                public RexNode visitLiteral(RexLiteral literal) {
                    constants.add(literal);
                    return literal;
                }
            };
            node.accept(new RexShuttle() {
                @Override
                public RexNode visitOver(RexOver over) {
                    functions.add(over.getOperator());
                    return over.accept(literals);
                }
            });
            return new Windows(
                    node,
                    functions,
                    constants,
                    LakeScans.scans(node).stream()
                            .map(scan -> scan.getTable().getQualifiedName())
                            .collect(Collectors.toSet()));
        }

        boolean mayMergeWith(Windows other) {
            return !constants.isEmpty()
                    && !other.constants.isEmpty()
                    && !constants.equals(other.constants)
                    && !Collections.disjoint(functions, other.functions)
                    && tables.equals(other.tables)
                    && !LakeScans.nodesWithSubqueries(node).contains(other.node)
                    && !LakeScans.nodesWithSubqueries(other.node).contains(node);
        }
    }

    private WindowDigests() {}

    public static RelNode setApart(RelNode root, FlinkOptimizeContext context) {
        if (!LakeScans.touchesLake(root)) {
            return root;
        }
        List<Windows> earlier = new ArrayList<>();
        return LakeScans.rewriteWithSubqueries(root, node -> {
            if (!(node instanceof Project project && project.containsOver())) {
                return node;
            }
            Windows windows = Windows.of(project);
            if (earlier.stream().noneMatch(windows::mayMergeWith)) {
                earlier.add(windows);
                return node;
            }
            Project marked = (Project) mark(
                    project,
                    StatementContext.of(context.getTableConfig()).variantNumber("windows", windows.constants()));
            earlier.add(Windows.of(marked));
            return marked;
        });
    }

    private static RelNode mark(Project window, int number) {
        RelNode marked = LakeScans.rewrite(
                window,
                node -> node instanceof LogicalTableScan scan && scan.getTable().unwrap(TableSourceTable.class) != null
                        ? ScanNodes.beneathWindow(scan, number)
                        : node);
        if (marked.equals(window)) {
            throw new ValidationException(
                    "Cannot compute two OVER windows that differ only in a constant over the same VALUES or shared sub-plan: Flink would take them for one. Put both into one SELECT list.");
        }
        return marked;
    }
}
