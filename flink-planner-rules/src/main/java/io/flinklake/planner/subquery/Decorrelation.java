package io.flinklake.planner.subquery;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.changelog.OldState;
import io.flinklake.store.write.Statement;
import io.flinklake.table.LakeTableSink;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Turns the correlated subqueries that Flink might get wrong into joins, before Flink sees them. In a stream it does so
 * only for IS NOT DISTINCT FROM, since the plan decides which savepoints restore. A subquery that we cannot translate
 * either is left to Flink in a query, and refused in a DELETE, UPDATE or MERGE.
 */
public final class Decorrelation {
    private final FlinkOptimizeContext context;
    private final RexBuilder builder;
    private final Statement statement;

    /** Flink's own decorrelation fails on any plan that has a lookup join. */
    private final boolean hasLookup;

    private Decorrelation(RelNode root, FlinkOptimizeContext context) {
        this.context = context;
        this.builder = root.getCluster().getRexBuilder();
        this.hasLookup = LakeScans.nodesWithSubqueries(root).stream().anyMatch(Snapshot.class::isInstance);
        this.statement = root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink lake
                ? lake.statement()
                : Statement.INSERT;
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.touchesLake(root) ? new Decorrelation(root, context).rewrite(root) : root;
    }

    /** Outer queries go first, so that by a subquery's turn all its outer references are to the node that holds it. */
    private RelNode rewrite(RelNode root) {
        RexShuttle remaining = new RexShuttle() {
            @Override
            public RexNode visitSubQuery(RexSubQuery query) {
                RexSubQuery visited = (RexSubQuery) super.visitSubQuery(query);
                RelNode plan = rewrite(visited.rel);
                return plan.equals(visited.rel) ? visited : visited.clone(plan);
            }
        };
        return LakeScans.rewrite(root, node -> {
            RelNode replaced = node.getVariablesSet().isEmpty() || Correlations.isCorrelated(node)
                    ? node
                    : replaceSubqueries(node);
            return replaced.equals(node) ? node.accept(remaining) : rewrite(replaced);
        });
    }

    private RelNode replaceSubqueries(RelNode node) {
        try {
            if (node instanceof Filter filter) {
                return replaceIn(filter);
            }
            return node instanceof Project project
                            && project.getProjects().stream()
                                    .anyMatch(value -> isSuspect(value, SubqueryShapes.isSafeValue(value)))
                    ? replaceIn(project)
                    : node;
        } catch (DependentJoin.UnsupportedShape shape) {
            if (statement == Statement.INSERT) {
                return node;
            }
            throw new ValidationException(
                    "Cannot run %s with this correlated subquery: %s, and Flink could translate that wrongly. Write it as a join."
                            .formatted(statement, shape.getMessage()));
        }
    }

    private boolean isSuspect(RexNode expression, boolean isKnownSafe) {
        if (!context.isBatchMode()) {
            return SubqueryShapes.matchesNulls(expression, builder);
        }
        return !isKnownSafe
                || (hasLookup
                        && Correlations.subqueries(expression).anyMatch(query -> Correlations.isCorrelated(query.rel)));
    }

    private RelNode replaceIn(Project project) {
        checkOuterRow(project);
        SubqueryJoins joins = new SubqueryJoins(project.getInput());
        List<RexNode> values = joins.apply(project.getProjects());
        noteNewPlan();
        return LogicalProject.create(joins.joined(), project.getHints(), values, project.getRowType(), Set.of());
    }

    private RelNode replaceIn(Filter filter) {
        Map<Boolean, List<RexNode>> bySuspicion = RelOptUtil.conjunctions(filter.getCondition()).stream()
                .collect(Collectors.partitioningBy(
                        conjunct -> isSuspect(conjunct, SubqueryShapes.isSafeConjunct(conjunct))));
        List<RexNode> suspects = bySuspicion.getOrDefault(true, List.of());
        if (suspects.isEmpty()) {
            return filter;
        }
        checkOuterRow(filter);
        List<RexNode> early = new ArrayList<>();
        List<RexNode> late = new ArrayList<>();
        bySuspicion
                .getOrDefault(false, List.of())
                .forEach(conjunct -> (RexUtil.isDeterministic(conjunct) ? early : late).add(conjunct));
        RelNode rows = filter(filter.getInput(), early);
        for (RexNode conjunct : suspects) {
            RexSubQuery test = SubqueryShapes.testIn(conjunct);
            Filter where =
                    test != null && test.isA(SqlKind.EXISTS) ? SubqueryShapes.onlyCorrelatedFilter(test.rel) : null;
            if (where == null) {
                late.add(conjunct);
            } else {
                rows = semiJoin(rows, where, conjunct.isA(SqlKind.NOT) ? JoinRelType.ANTI : JoinRelType.SEMI);
            }
        }
        SubqueryJoins joins = new SubqueryJoins(rows);
        List<RexNode> tests = joins.apply(late);
        noteNewPlan();
        RelNode passed = filter(joins.joined(), tests);
        List<RexNode> own = DependentJoin.columns(passed, 0, DependentJoin.width(filter));
        return LogicalProject.create(passed, List.of(), own, filter.getRowType(), Set.of());
    }

    private RelNode semiJoin(RelNode rows, Filter where, JoinRelType type) {
        Map<Boolean, List<RexNode>> byCorrelation = RelOptUtil.conjunctions(where.getCondition()).stream()
                .collect(Collectors.partitioningBy(Correlations::isCorrelated));
        RexNode condition = RexUtil.composeConjunction(builder, byCorrelation.getOrDefault(true, List.of()));
        return DependentJoin.join(
                rows,
                filter(where.getInput(), byCorrelation.getOrDefault(false, List.of())),
                Correlations.onInput(RexUtil.shift(condition, DependentJoin.width(rows)), rows),
                type);
    }

    private RelNode filter(RelNode input, List<RexNode> conjuncts) {
        RexNode condition = RexUtil.flatten(builder, RexUtil.composeConjunction(builder, conjuncts));
        Set<CorrelationId> defined = Correlations.free(condition);
        return conjuncts.isEmpty()
                ? input
                : RelFactories.DEFAULT_FILTER_FACTORY.createFilter(input, condition, defined);
    }

    /** Above GROUP BY, Calcite numbers the outer row's columns as they were before the grouping. */
    private static void checkOuterRow(RelNode node) {
        RelNode input = node.getInput(0);
        boolean isGrouped = input instanceof Aggregate
                || (input instanceof Filter having && having.getInput() instanceof Aggregate);
        RexShuttle check = new RexShuttle() {
            @Override
            public RexNode visitCorrelVariable(RexCorrelVariable variable) {
                RelDataType row = variable.getType();
                if (node.getVariablesSet().contains(variable.id)
                        && (row.getFieldCount() > DependentJoin.width(input)
                                || (isGrouped
                                        && !row.getFieldNames()
                                                .equals(input.getRowType().getFieldNames())))) {
                    throw new DependentJoin.UnsupportedShape("it reads a column of a GROUP BY in the same SELECT");
                }
                return variable;
            }
        };
        Correlations.expressions(node).stream()
                .flatMap(Correlations::subqueries)
                .forEach(query -> Correlations.throughout(query.rel, check));
    }

    private void noteNewPlan() {
        if (!context.isBatchMode()) {
            OldState.refuseNullSafeSubqueries(context);
        }
    }
}
