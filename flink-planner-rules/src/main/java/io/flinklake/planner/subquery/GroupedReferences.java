package io.flinklake.planner.subquery;

import io.flinklake.planner.LakeScans;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;

/**
 * Corrects the outer references of subqueries in HAVING, or in the SELECT list of a GROUP BY. Calcite numbers the
 * referenced columns as they were before the grouping, so Flink would read the wrong column. We recognize such
 * references by their correlation variable, which Calcite declares on no node.
 */
final class GroupedReferences {
    private final Set<CorrelationId> undeclared;
    private final Set<CorrelationId> declared = new HashSet<>();
    private boolean moved;

    GroupedReferences(RelNode root) {
        this.undeclared = Correlations.free(root);
    }

    /** Whether a reference has been found that Flink would have read from the wrong column. */
    boolean hasMoved() {
        return moved;
    }

    RelNode correct(RelNode root) {
        return undeclared.isEmpty() ? root : LakeScans.rewriteWithSubqueries(root, this::correctNode);
    }

    private RelNode correctNode(RelNode node) {
        if (!(node instanceof Filter || node instanceof Project)) {
            return node;
        }
        RelNode input = node.getInput(0) instanceof Filter having ? having.getInput() : node.getInput(0);
        Set<CorrelationId> own = Correlations.expressions(node).stream()
                .flatMap(Correlations::subqueries)
                .flatMap(query -> Correlations.free(query.rel).stream())
                .filter(undeclared::contains)
                .collect(Collectors.toSet());
        if (!(input instanceof Aggregate grouping)) {
            return node;
        }
        // If one such subquery is nested in another, we cannot tell which query an undeclared variable belongs to.
        if (Correlations.expressions(node).stream()
                .flatMap(Correlations::subqueries)
                .flatMap(query -> LakeScans.nodesWithSubqueries(query.rel).stream())
                .anyMatch(inner -> !Collections.disjoint(inner.getVariablesSet(), declared))) {
            throw new DependentJoin.UnsupportedShape("it is above a GROUP BY, inside another subquery above one");
        }
        if (own.isEmpty()) {
            return node;
        }
        RexBuilder builder = node.getCluster().getRexBuilder();
        CorrelationId variable = node.getCluster().createCorrel();
        declared.add(variable);
        RexNode grouped = builder.makeCorrel(grouping.getRowType(), variable);
        RelNode corrected = Correlations.throughout(node, new RexShuttle() {
            @Override
            public RexNode visitFieldAccess(RexFieldAccess access) {
                if (!(access.getReferenceExpr() instanceof RexCorrelVariable row) || !own.contains(row.id)) {
                    return super.visitFieldAccess(access);
                }
                int key = keyOf(access.getField().getIndex(), row.getType(), grouping);
                moved |= key != access.getField().getIndex();
                return builder.makeFieldAccess(grouped, key);
            }
        });
        return corrected instanceof Project project
                ? LogicalProject.create(
                        node.getInput(0),
                        project.getHints(),
                        project.getProjects(),
                        node.getRowType(),
                        Set.of(variable))
                : RelFactories.DEFAULT_FILTER_FACTORY.createFilter(
                        node.getInput(0), ((Filter) corrected).getCondition(), Set.of(variable));
    }

    /** Maps a column of the row before grouping to its position among the grouping keys. */
    private static int keyOf(int column, RelDataType ungrouped, Aggregate grouping) {
        List<Integer> keys = grouping.getGroupSet().asList();
        int key = -1;
        if (hasSameColumns(ungrouped, grouping.getInput())) {
            key = keys.indexOf(column);
        } else if (grouping.getInput() instanceof Project project && hasSameColumns(ungrouped, project.getInput())) {
            key = keys.stream().map(project.getProjects()::get).toList().indexOf(RexInputRef.of(column, ungrouped));
        }
        if (key < 0 || !Aggregate.isSimple(grouping)) {
            throw new DependentJoin.UnsupportedShape(
                    "it reads a key of grouping sets, or of a GROUP BY over a subquery");
        }
        return key;
    }

    private static boolean hasSameColumns(RelDataType row, RelNode node) {
        return row.getFieldNames().equals(node.getRowType().getFieldNames());
    }
}
