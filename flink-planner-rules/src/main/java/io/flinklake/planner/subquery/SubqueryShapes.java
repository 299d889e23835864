package io.flinklake.planner.subquery;

import static io.flinklake.planner.subquery.Correlations.isCorrelated;

import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.sql.SqlKind;
import org.jspecify.annotations.Nullable;

/**
 * Recognizes the correlated subqueries that Flink always decorrelates correctly. Flink joins a subquery back to the
 * outer rows with "=". That is correct only if a NULL in the outer row makes the subquery empty, and an empty subquery
 * gives NULL or false.
 */
final class SubqueryShapes {
    /** Aggregates that are NULL over no rows. */
    static final Set<SqlKind> NULL_IF_EMPTY = Set.of(
            SqlKind.SUM,
            SqlKind.MIN,
            SqlKind.MAX,
            SqlKind.AVG,
            SqlKind.STDDEV_POP,
            SqlKind.STDDEV_SAMP,
            SqlKind.VAR_POP,
            SqlKind.VAR_SAMP,
            SqlKind.LISTAGG,
            SqlKind.FIRST_VALUE,
            SqlKind.LAST_VALUE);

    private static final Set<SqlKind> KEEPS_NULL = Set.of(
            SqlKind.INPUT_REF,
            SqlKind.LITERAL,
            SqlKind.CAST,
            SqlKind.PLUS,
            SqlKind.MINUS,
            SqlKind.TIMES,
            SqlKind.DIVIDE);

    private SubqueryShapes() {}

    /** Returns the subquery if the conjunct is just an EXISTS or IN, with or without NOT; otherwise null. */
    static @Nullable RexSubQuery testIn(RexNode conjunct) {
        RexNode test =
                conjunct.isA(SqlKind.NOT) ? ((RexCall) conjunct).getOperands().get(0) : conjunct;
        return test instanceof RexSubQuery query && (query.isA(SqlKind.EXISTS) || query.isA(SqlKind.IN)) ? query : null;
    }

    /** Whether Flink handles all subqueries in a conjunct of WHERE correctly. */
    static boolean isSafeConjunct(RexNode conjunct) {
        RexSubQuery test = testIn(conjunct);
        if (test == null || !isCorrelated(test.rel)) {
            return isSafeValue(conjunct);
        }
        return comparesPlainly(test.rel, SqlKind.BINARY_COMPARISON, SubqueryShapes::isOuterColumn)
                && test.getOperands().stream().allMatch(SubqueryShapes::isSafeValue);
    }

    static boolean isSafeLateral(RelNode plan) {
        return comparesPlainly(plan, Set.of(SqlKind.EQUALS), SubqueryShapes::isOuterColumn);
    }

    static boolean isSafeValue(RexNode value) {
        return Correlations.subqueries(value)
                .allMatch(query ->
                        !isCorrelated(query.rel) || (query.isA(SqlKind.SCALAR_QUERY) && isPlainAggregate(query.rel)));
    }

    /** Whether the outer row is used only in conjuncts of WHERE that compare an outer value with an inner one. */
    static boolean onlyCompares(RelNode plan) {
        return comparesPlainly(plan, SqlKind.BINARY_COMPARISON, SubqueryShapes::isOuterValue);
    }

    /** Whether the plan is an aggregate without GROUP BY whose results are all NULL over no rows. */
    static boolean isNullIfEmpty(RelNode plan) {
        if (plan instanceof Project project) {
            List<SqlKind> kinds = project.getProjects().stream()
                    .flatMap(Correlations::parts)
                    .map(RexNode::getKind)
                    .toList();
            return kinds.contains(SqlKind.INPUT_REF)
                    && KEEPS_NULL.containsAll(kinds)
                    && isNullIfEmpty(project.getInput());
        }
        return plan instanceof Aggregate aggregate
                && aggregate.getGroupCount() == 0
                && aggregate.getAggCallList().stream()
                        .allMatch(call ->
                                NULL_IF_EMPTY.contains(call.getAggregation().getKind()));
    }

    /**
     * Returns a subquery's WHERE filter if it holds all the outer references and no nested subquery; otherwise null.
     */
    static @Nullable Filter onlyCorrelatedFilter(RelNode plan) {
        if (plan instanceof Project project) {
            return project.containsOver() || project.getProjects().stream().anyMatch(Correlations::isCorrelated)
                    ? null
                    : onlyCorrelatedFilter(project.getInput());
        }
        return plan instanceof Filter filter
                        && !isCorrelated(filter.getInput())
                        && Correlations.subqueries(filter.getCondition())
                                .findAny()
                                .isEmpty()
                ? filter
                : null;
    }

    private static boolean isPlainAggregate(RelNode plan) {
        return isNullIfEmpty(plan)
                && (plan instanceof Project project
                        ? isPlainAggregate(project.getInput())
                        : comparesPlainly(plan.getInput(0), Set.of(SqlKind.EQUALS), SubqueryShapes::isOuterColumn));
    }

    /** Whether each use of the outer row compares an outer value of the given form with a value of the inner row. */
    private static boolean comparesPlainly(RelNode plan, Set<SqlKind> comparisons, Predicate<RexNode> isOuter) {
        Filter filter = onlyCorrelatedFilter(plan);
        return filter != null
                && RelOptUtil.conjunctions(filter.getCondition()).stream()
                        .filter(Correlations::isCorrelated)
                        .allMatch(conjunct -> conjunct.isA(comparisons)
                                && !conjunct.isA(Set.of(SqlKind.IS_DISTINCT_FROM, SqlKind.IS_NOT_DISTINCT_FROM))
                                && ((RexCall) conjunct).getOperands().stream().anyMatch(isOuter)
                                && ((RexCall) conjunct).getOperands().stream().anyMatch(SubqueryShapes::isInnerValue));
    }

    private static boolean isOuterColumn(RexNode value) {
        return value.isA(SqlKind.CAST)
                ? isOuterColumn(((RexCall) value).getOperands().get(0))
                : value instanceof RexFieldAccess access && access.getReferenceExpr() instanceof RexCorrelVariable;
    }

    private static boolean isOuterValue(RexNode value) {
        return RelOptUtil.InputFinder.bits(value).isEmpty();
    }

    private static boolean isInnerValue(RexNode value) {
        return !isCorrelated(value) && !RelOptUtil.InputFinder.bits(value).isEmpty();
    }
}
