package io.flinklake.planner.subquery;

import static io.flinklake.planner.subquery.DependentJoin.columns;
import static io.flinklake.planner.subquery.DependentJoin.project;
import static io.flinklake.planner.subquery.DependentJoin.width;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.CASE;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.EQUALS;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NOT_NULL;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NULL;

import io.flinklake.planner.LakeScans;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalAggregate;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlOperator;
import org.apache.calcite.sql.fun.SqlQuantifyOperator;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;

/**
 * Replaces each correlated subquery in the expressions over one input by a column, which a left join adds to that
 * input. The join's right side has one row for each combination of outer values for which the subquery returns rows.
 */
final class SubqueryJoins extends RexShuttle {
    /** Three-valued logic as numbers, so that MAX over them computes their OR. */
    private static final int FALSE = 0;

    private static final int UNKNOWN = 1;
    private static final int TRUE = 2;

    private final RelNode input;
    private final RexBuilder builder;
    private RelNode joined;

    SubqueryJoins(RelNode input) {
        this.input = input;
        this.joined = input;
        this.builder = input.getCluster().getRexBuilder();
    }

    /** The input with the columns for the subqueries that have been replaced so far. */
    RelNode joined() {
        return joined;
    }

    @Override
    public RexNode visitSubQuery(RexSubQuery original) {
        RexSubQuery query = (RexSubQuery) super.visitSubQuery(original);
        if (!Correlations.isCorrelated(query.rel)) {
            return query;
        }
        RexNode value =
                switch (query.getKind()) {
                    case SCALAR_QUERY -> join(query.rel, SqlStdOperatorTable.SINGLE_VALUE);
                    case EXISTS ->
                        builder.makeCall(
                                IS_NOT_NULL, join(project(query.rel, List.of(number(TRUE))), SqlStdOperatorTable.MAX));
                    case IN -> any(query, EQUALS);
                    case SOME ->
                        any(query, RelOptUtil.op(((SqlQuantifyOperator) query.getOperator()).comparisonKind, EQUALS));
                    default -> throw new DependentJoin.UnsupportedShape("it is of the kind " + query.getKind());
                };
        return value.getType().equals(query.getType())
                ? value
                : builder.makeAbstractCast(query.getType(), value, false);
    }

    /** Rewrites IN and SOME. The left side of the comparison moves into the subquery, as further outer references. */
    private RexNode any(RexSubQuery query, SqlOperator comparison) {
        RexNode row =
                builder.makeCorrel(joined.getRowType(), joined.getCluster().createCorrel());
        List<RexNode> tests = new ArrayList<>();
        for (RexNode operand : query.getOperands()) {
            RexNode outer = operand.accept(new RexShuttle() {
                @Override
                public RexNode visitInputRef(RexInputRef column) {
                    return builder.makeFieldAccess(row, column.getIndex());
                }
            });
            tests.add(builder.makeCall(comparison, outer, builder.makeInputRef(query.rel, tests.size())));
        }
        RexNode test = RexUtil.composeConjunction(builder, tests);
        RexNode truth = builder.makeCall(
                CASE, test, number(TRUE), builder.makeCall(IS_NULL, test), number(UNKNOWN), number(FALSE));
        RexNode best = join(project(query.rel, List.of(truth)), SqlStdOperatorTable.MAX);
        return builder.makeCall(
                CASE,
                builder.makeCall(EQUALS, best, number(TRUE)),
                builder.makeLiteral(true),
                builder.makeCall(EQUALS, best, number(UNKNOWN)),
                builder.makeNullLiteral(builder.getTypeFactory().createSqlType(SqlTypeName.BOOLEAN)),
                builder.makeLiteral(false));
    }

    /** Adds a column with the aggregate of a plan's only column. It is NULL where the plan has no rows. */
    private RexNode join(RelNode plan, SqlAggFunction function) {
        Evaluated evaluated = evaluate(plan);
        RelNode found = evaluated.rows();
        int count = evaluated.outer().size();
        RelNode results;
        if (hasOneRowAtMost(plan)) {
            List<RexNode> reordered = new ArrayList<>(columns(found, 1, count + 1));
            reordered.add(builder.makeInputRef(found, 0));
            results = project(found, reordered);
        } else {
            results = aggregate(found, count, function);
        }
        RexNode match = DependentJoin.match(
                evaluated.outer(), DependentJoin.shifted(columns(results, 0, count), width(joined)), builder);
        joined = DependentJoin.join(joined, results, match, JoinRelType.LEFT);
        return builder.makeInputRef(joined, width(joined) - 1);
    }

    /** Joins the input with a LATERAL subquery. The result has the columns of both. */
    RelNode lateral(RelNode plan, JoinRelType type) {
        Evaluated found = evaluate(plan);
        List<RexNode> domain = columns(found.rows(), width(plan), width(found.rows()));
        RexNode match = DependentJoin.match(found.outer(), DependentJoin.shifted(domain, width(input)), builder);
        RelNode both = DependentJoin.join(input, found.rows(), match, type);
        return project(both, columns(both, 0, width(input) + width(plan)));
    }

    /** A decorrelated plan. Each of its rows ends with the values of the {@code outer} expressions that produced it. */
    private record Evaluated(RelNode rows, List<RexNode> outer) {}

    private Evaluated evaluate(RelNode plan) {
        List<RexNode> references = Correlations.references(plan);
        List<RexNode> outer = references.stream()
                .map(reference -> Correlations.onInput(reference, joined))
                .toList();
        RelNode rows = RelOptUtil.InputFinder.bits(outer, null).length() > width(input) ? joined : input;
        if (!isRepeatable(rows)) {
            throw new DependentJoin.UnsupportedShape(
                    "the outer query has a LIMIT or a function that is not deterministic");
        }
        RelNode domain = LogicalAggregate.create(
                project(rows, outer), List.of(), ImmutableBitSet.range(outer.size()), null, List.of());
        return new Evaluated(new DependentJoin(Correlations.free(plan), references, domain).evaluate(plan), outer);
    }

    /** Groups by the domain's columns, and applies the function to the subquery's only column. */
    private RelNode aggregate(RelNode found, int keys, SqlAggFunction function) {
        List<Integer> groups = IntStream.rangeClosed(1, keys).boxed().toList();
        if (function.getKind() != SqlKind.SINGLE_VALUE) {
            return DependentJoin.group(found, groups, List.of(call(function, -1, keys, found)), keys);
        }
        // Flink would push SINGLE_VALUE below the join, where it fails on rows that no outer row asks for. It does not
        // move an aggregate that has a call with a FILTER, so we add one.
        List<RexNode> withFilter = new ArrayList<>(columns(found, 0, keys + 1));
        withFilter.add(builder.makeLiteral(true));
        RelNode rows = project(found, withFilter);
        RelNode both = DependentJoin.group(
                rows,
                groups,
                List.of(call(function, -1, keys, rows), call(SqlStdOperatorTable.COUNT, keys + 1, keys, rows)),
                keys);
        List<RexNode> values = new ArrayList<>(columns(both, 0, keys));
        RexNode single = builder.makeInputRef(both, keys);
        RexNode isNull = builder.makeCall(EQUALS, builder.makeInputRef(both, keys + 1), number(0));
        values.add(builder.makeCall(CASE, isNull, builder.makeNullLiteral(single.getType()), single));
        return project(both, values);
    }

    private static AggregateCall call(SqlAggFunction function, int filter, int keys, RelNode input) {
        return AggregateCall.create(
                function,
                false,
                false,
                false,
                List.of(),
                List.of(0),
                filter,
                null,
                RelCollations.EMPTY,
                keys,
                input,
                null,
                null);
    }

    /**
     * Whether the outer rows are deterministic. They are read twice, once for the domain, and must be equal both times.
     */
    private static boolean isRepeatable(RelNode rows) {
        return LakeScans.nodes(rows)
                .allMatch(node ->
                        !(node instanceof Sort sort && (sort.fetch != null || sort.offset != null) && !isTotal(sort))
                                && Correlations.expressions(node).stream().allMatch(SubqueryJoins::isRepeatable));
    }

    /** PROCTIME() counts as repeatable: a lookup join needs it, but does not read its value. */
    private static boolean isRepeatable(RexNode value) {
        return RexUtil.isDeterministic(value) || FlinkTypeFactory.isProctimeIndicatorType(value.getType());
    }

    private static boolean isTotal(Sort sort) {
        return sort.getCollation().getKeys().size() == width(sort);
    }

    private static boolean hasOneRowAtMost(RelNode plan) {
        if (plan instanceof Project || plan instanceof Filter) {
            return hasOneRowAtMost(plan.getInput(0));
        }
        return plan instanceof Sort sort
                ? sort.fetch != null && RexLiteral.intValue(sort.fetch) <= 1
                : plan instanceof Aggregate aggregate && aggregate.getGroupCount() == 0;
    }

    private RexNode number(int value) {
        return builder.makeExactLiteral(BigDecimal.valueOf(value));
    }
}
