package io.flinklake.planner.subquery;

import static io.flinklake.planner.subquery.Correlations.isCorrelated;

import io.flinklake.planner.LakeScans;
import java.util.Collections;
import java.util.Set;
import org.apache.calcite.plan.RelOptPredicateList;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.core.TableFunctionScan;
import org.apache.calcite.rel.core.Uncollect;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexSimplify;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;

/**
 * Recognizes the correlated subqueries for which Flink gives wrong rows on some data. {@link SubqueryShapes} recognizes
 * those for which it never does. A subquery that is in neither group keeps Flink's plan in a stream.
 *
 * <p>Flink joins a subquery's rows back to the outer rows with "=". That loses what the subquery finds for an outer
 * NULL, and the row that an aggregate yields over no input (CALCITE-7010). It also confuses the outer rows of nested
 * subqueries.
 */
final class FaultySubqueries {
    private FaultySubqueries() {}

    /** Whether a conjunct of WHERE has a known fault. There, Flink has a separate rewrite for EXISTS and IN. */
    static boolean inConjunct(RexNode conjunct) {
        RexSubQuery test = SubqueryShapes.testIn(conjunct);
        if (test == null) {
            return inValue(conjunct);
        }
        boolean keepsOnlyMatches = test.equals(conjunct) && test.isA(SqlKind.IN);
        return test.getOperands().stream().anyMatch(FaultySubqueries::inValue)
                || LakeScans.nodes(test.rel).anyMatch(FaultySubqueries::filtersMovedColumn)
                || (!SubqueryShapes.onlyCompares(test.rel)
                        && inPlan(test.rel, keepsOnlyMatches && SubqueryShapes.isNullIfEmpty(test.rel)));
    }

    static boolean inValue(RexNode value) {
        return Correlations.subqueries(value)
                .anyMatch(query -> inPlan(query.rel, query.isA(SqlKind.SCALAR_QUERY) && isPaddedRightly(query.rel)));
    }

    static boolean inLateral(Correlate join) {
        RelNode plan = join.getRight();
        return inPlan(
                plan,
                join.getJoinType() == JoinRelType.LEFT && DependentJoin.width(plan) == 1 && isPaddedRightly(plan));
    }

    /**
     * Whether Flink would shift a column that this filter tests. Inside EXISTS and IN, it adds the columns that are
     * compared with the outer row to each node above them. A filter such as HAVING on a column that was shifted to make
     * room then tests the neighbouring column (FLINK-39720).
     */
    private static boolean filtersMovedColumn(RelNode node) {
        return node instanceof Filter filter
                && RelOptUtil.InputFinder.bits(filter.getCondition()).length() > unmovedColumns(filter.getInput());
    }

    /** Returns how many leading columns of a node keep their positions when Flink adds those columns. */
    private static int unmovedColumns(RelNode node) {
        if (node instanceof Aggregate aggregate && isCorrelated(node)) {
            return aggregate.getGroupCount();
        } else if (node instanceof Join join && isCorrelated(node)) {
            int left = DependentJoin.width(join.getLeft());
            boolean leftGrows = LakeScans.nodes(join.getLeft())
                    .anyMatch(below -> (below instanceof Project || below instanceof Aggregate) && isCorrelated(below));
            return leftGrows ? Math.min(left, unmovedColumns(join.getLeft())) : left + unmovedColumns(join.getRight());
        }
        return node instanceof Filter || node instanceof Sort
                ? unmovedColumns(node.getInput(0))
                : DependentJoin.width(node);
    }

    /**
     * Whether a subquery's plan has a known fault.
     *
     * @param mayEndInAggregate whether Flink correctly handles an aggregate without GROUP BY at the top of this plan
     */
    private static boolean inPlan(RelNode plan, boolean mayEndInAggregate) {
        Set<CorrelationId> outer = Correlations.free(plan);
        if (outer.isEmpty()) {
            return false;
        }
        long aggregates = LakeScans.nodes(plan)
                .filter(node -> node instanceof Aggregate all && all.getGroupCount() == 0 && isCorrelated(node))
                .count();
        // Flink runs an OVER window across the rows of all outer rows (CALCITE-7584).
        boolean hasWindow = LakeScans.nodes(plan)
                .anyMatch(node -> node instanceof Project project && project.containsOver() && isCorrelated(node));
        return hasWindow
                || aggregates > (mayEndInAggregate ? 1 : 0)
                || Correlations.references(plan).stream()
                        .anyMatch(value -> value.getType().isNullable() && !findsNothingForNull(plan, value, outer))
                || LakeScans.nodes(plan).anyMatch(node -> isCorrelated(node) && hasFaultyNesting(node, outer));
    }

    private static boolean hasFaultyNesting(RelNode node, Set<CorrelationId> outer) {
        return Correlations.expressions(node).stream()
                .flatMap(expression -> RelOptUtil.conjunctions(expression).stream())
                .anyMatch(part -> (node instanceof Filter ? inConjunct(part) : inValue(part))
                        || Correlations.subqueries(part)
                                .anyMatch(inner -> !Collections.disjoint(Correlations.free(inner.rel), outer)));
    }

    /**
     * Whether the plan ends in an aggregate whose result over no input Flink supplies correctly, for an outer row that
     * has no match.
     */
    private static boolean isPaddedRightly(RelNode plan) {
        RelNode top = plan instanceof Project project ? project.getInput() : plan;
        return SubqueryShapes.isNullIfEmpty(plan)
                || (top instanceof Aggregate aggregate
                        && aggregate.getGroupCount() == 0
                        && SubqueryShapes.onlyCorrelatedFilter(aggregate.getInput()) != null);
    }

    /** Whether the node, or the input of the aggregate in it, has no rows when this outer value is NULL. */
    private static boolean findsNothingForNull(RelNode node, RexNode value, Set<CorrelationId> outer) {
        if (node instanceof Uncollect || node instanceof TableFunctionScan) {
            // Flink calls a table function for each outer row, and joins nothing back.
            return Correlations.references(node).contains(value);
        } else if (node instanceof Filter filter && failsForNull(node, filter.getCondition(), value, outer)) {
            return true;
        } else if (node instanceof Join join) {
            JoinRelType type = join.getJoinType();
            return (type == JoinRelType.INNER && failsForNull(node, join.getCondition(), value, outer))
                    || (!type.generatesNullsOnLeft() && findsNothingForNull(join.getLeft(), value, outer))
                    || (!type.generatesNullsOnRight() && findsNothingForNull(join.getRight(), value, outer));
        }
        return !node.getInputs().isEmpty()
                && node.getInputs().stream().allMatch(input -> findsNothingForNull(input, value, outer));
    }

    private static boolean failsForNull(RelNode node, RexNode condition, RexNode value, Set<CorrelationId> outer) {
        RexBuilder builder = node.getCluster().getRexBuilder();

        return RelOptUtil.conjunctions(condition).stream()
                .filter(Correlations::isCorrelated)
                .map(conjunct -> conjunct.accept(Correlations.replacing(
                        outer, found -> found.equals(value) ? builder.makeNullLiteral(value.getType()) : found)))
                .anyMatch(conjunct -> neverHolds(conjunct, builder));
    }

    static boolean neverHolds(RexNode condition, RexBuilder builder) {
        return new RexSimplify(builder, RelOptPredicateList.EMPTY, RexUtil.EXECUTOR)
                .simplifyUnknownAsFalse(condition)
                .isAlwaysFalse();
    }
}
