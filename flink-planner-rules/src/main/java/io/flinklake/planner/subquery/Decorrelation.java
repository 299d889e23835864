package io.flinklake.planner.subquery;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.changelog.SavepointCheck;
import io.flinklake.table.LakeTableSink;
import io.flinklake.write.rowlevel.StatementKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.core.TableFunctionScan;
import org.apache.calcite.rel.core.Uncollect;
import org.apache.calcite.rel.core.Values;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Rewrites the correlated subqueries that Flink might get wrong into joins, before Flink sees them. In streaming mode
 * it does so only for {@link FaultySubqueries known faults}, because a changed plan cannot restore earlier savepoints.
 * A subquery that we cannot decorrelate either is refused, except in a query or INSERT where it has no known fault.
 */
public final class Decorrelation {
    private final FlinkOptimizeContext context;
    private final RexBuilder builder;
    private final StatementKind statement;

    /** Flink's own decorrelation fails on any plan that has a lookup join. */
    private final boolean hasLookup;

    /**
     * Flink's decorrelation also gives up on a plan with a Values node, even an empty one. Its rewrite of EXISTS and IN
     * into semi-joins is not affected.
     */
    private final boolean hasValues;

    private Decorrelation(RelNode root, FlinkOptimizeContext context) {
        this.context = context;
        this.builder = root.getCluster().getRexBuilder();
        List<RelNode> nodes = LakeScans.nodesWithSubqueries(root);
        this.hasLookup = nodes.stream().anyMatch(Snapshot.class::isInstance);
        this.hasValues = nodes.stream().anyMatch(node -> !node.getVariablesSet().isEmpty())
                && nodes.stream().anyMatch(this::becomesValues);
        this.statement = root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink lake
                ? lake.statement()
                : StatementKind.INSERT;
    }

    public static RelNode apply(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.touchesLake(root) ? new Decorrelation(root, context).translate(root) : root;
    }

    private boolean becomesValues(RelNode node) {
        return node instanceof Values
                || (node instanceof Filter filter && FaultySubqueries.neverHolds(filter.getCondition(), builder));
    }

    private RelNode translate(RelNode root) {
        GroupedReferences references = new GroupedReferences(root);
        RelNode corrected;
        try {
            corrected = references.correct(root);
        } catch (DependentJoin.UnsupportedShape shape) {
            throw refusal(shape);
        }
        if (references.hasMoved()) {
            noteNewPlan();
        }
        return rewrite(corrected);
    }

    /**
     * Rewrites outer queries first. When a subquery's turn comes, all its outer references then point to the node that
     * contains it.
     */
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
            } else if (node instanceof Correlate join) {
                return replaceIn(join);
            }
            return node instanceof Project project
                            && project.getProjects().stream().anyMatch(this::isSuspectValue)
                    ? replaceIn(project)
                    : node;
        } catch (DependentJoin.UnsupportedShape shape) {
            if (statement == StatementKind.INSERT && !hasKnownFault(node)) {
                return node;
            }
            throw refusal(shape);
        }
    }

    private ValidationException refusal(DependentJoin.UnsupportedShape shape) {
        return new ValidationException(
                "Cannot run %s with this correlated subquery: %s, and Flink could translate that wrongly. Write it as a join."
                        .formatted(statement == StatementKind.INSERT ? "a query" : statement, shape.getMessage()));
    }

    private static boolean hasKnownFault(RelNode node) {
        if (node instanceof Filter filter) {
            return RelOptUtil.conjunctions(filter.getCondition()).stream().anyMatch(FaultySubqueries::inConjunct);
        }
        return node instanceof Correlate join
                ? FaultySubqueries.inLateral(join)
                : Correlations.expressions(node).stream().anyMatch(FaultySubqueries::inValue);
    }

    private boolean isSuspectValue(RexNode value) {
        return context.isBatchMode()
                ? !SubqueryShapes.isSafeValue(value) || ((hasLookup || hasValues) && isCorrelated(value))
                : FaultySubqueries.inValue(value);
    }

    private boolean isSuspectConjunct(RexNode conjunct) {
        return context.isBatchMode()
                ? !SubqueryShapes.isSafeConjunct(conjunct)
                        || ((hasLookup || (hasValues && SubqueryShapes.testIn(conjunct) == null))
                                && isCorrelated(conjunct))
                : FaultySubqueries.inConjunct(conjunct);
    }

    private static boolean isCorrelated(RexNode expression) {
        return Correlations.subqueries(expression).anyMatch(query -> Correlations.isCorrelated(query.rel));
    }

    /**
     * Decorrelates a LATERAL subquery. Table functions and lookup joins are Correlate nodes too, but are left alone,
     * because Flink runs them for each outer row.
     */
    private RelNode replaceIn(Correlate join) {
        RelNode pulledUp;
        try {
            pulledUp = LateralProjections.pullUp(join);
        } catch (DependentJoin.UnsupportedShape shape) {
            throw refusal(shape);
        }
        if (!pulledUp.equals(join)) {
            noteNewPlan();
            return pulledUp;
        }
        RelNode right = join.getRight();
        boolean isSubquery = Correlations.isCorrelated(right)
                && LakeScans.nodes(right)
                        .noneMatch(node -> node instanceof Snapshot
                                || node instanceof Uncollect
                                || node instanceof TableFunctionScan);
        if (!isSubquery
                || !(context.isBatchMode()
                        ? hasValues || !SubqueryShapes.isSafeLateral(right)
                        : FaultySubqueries.inLateral(join))) {
            return join;
        }
        RelNode joined = new SubqueryJoins(join.getLeft()).lateral(right, join.getJoinType());
        noteNewPlan();
        return RelOptUtil.createCastRel(joined, join.getRowType(), true);
    }

    private RelNode replaceIn(Project project) {
        SubqueryJoins joins = new SubqueryJoins(project.getInput());
        List<RexNode> values = joins.apply(project.getProjects());
        noteNewPlan();
        return LogicalProject.create(joins.joined(), project.getHints(), values, project.getRowType(), Set.of());
    }

    private RelNode replaceIn(Filter filter) {
        Map<Boolean, List<RexNode>> bySuspicion = RelOptUtil.conjunctions(filter.getCondition()).stream()
                .collect(Collectors.partitioningBy(this::isSuspectConjunct));
        List<RexNode> suspects = bySuspicion.getOrDefault(true, List.of());
        if (suspects.isEmpty()) {
            return filter;
        }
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
        RexNode condition = RexUtil.removeNullabilityCast(
                builder.getTypeFactory(), RexUtil.flatten(builder, RexUtil.composeConjunction(builder, conjuncts)));
        Set<CorrelationId> defined = Correlations.free(condition);
        return conjuncts.isEmpty()
                ? input
                : RelFactories.DEFAULT_FILTER_FACTORY.createFilter(input, condition, defined);
    }

    private void noteNewPlan() {
        if (!context.isBatchMode()) {
            SavepointCheck.refuseSubqueries(context);
        }
    }
}
