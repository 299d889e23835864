package io.flinklake.planner.subquery;

import static org.apache.calcite.sql.fun.SqlStdOperatorTable.AND;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.CASE;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.EQUALS;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.GREATER_THAN;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.IS_NULL;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.LESS_THAN_OR_EQUAL;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.OR;
import static org.apache.calcite.sql.fun.SqlStdOperatorTable.ROW_NUMBER;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.CorrelationId;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.core.SetOp;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalAggregate;
import org.apache.calcite.rel.logical.LogicalJoin;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexSubQuery;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.rex.RexWindow;
import org.apache.calcite.rex.RexWindowBounds;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.tools.RelBuilder;
import org.apache.calcite.util.ImmutableBitSet;

/**
 * Evaluates a correlated plan for all outer rows at once, following Neumann and Kemper, "Unnesting Arbitrary Queries"
 * (2015). The <em>domain</em> is the set of distinct outer values that the plan reads. It is joined in at the plan's
 * leaves, and every node above passes the domain's columns on, after its own columns.
 */
final class DependentJoin {
    /** Thrown for a subquery that we cannot decorrelate, such as one with a node that cannot pass the domain on. */
    static final class UnsupportedShape extends RuntimeException {
        private static final long serialVersionUID = 1;

        UnsupportedShape(String what) {
            super(what);
        }
    }

    private final Set<CorrelationId> variables;
    private final List<RexNode> references;
    private final RelNode domain;
    private final RexBuilder builder;

    /** @param references the outer references that the domain's columns stand for */
    DependentJoin(Set<CorrelationId> variables, List<RexNode> references, RelNode domain) {
        this.variables = variables;
        this.references = references;
        this.domain = domain;
        this.builder = domain.getCluster().getRexBuilder();
    }

    /** The plan's rows for each row of the domain, with the domain's columns last. */
    RelNode evaluate(RelNode node) {
        if (!Correlations.isCorrelated(node)) {
            return join(node, domain, builder.makeLiteral(true), JoinRelType.INNER);
        } else if (node instanceof Filter filter) {
            RelNode input = evaluate(filter.getInput());
            Binding binding = new Binding(filter, input);
            RexNode condition = RexUtil.flatten(builder, filter.getCondition().accept(binding));
            return RelFactories.DEFAULT_FILTER_FACTORY.createFilter(input, condition, binding.defined());
        } else if (node instanceof Project project) {
            RelNode input = evaluate(project.getInput());
            Binding binding = new Binding(project, input);
            List<RexNode> values = concat(
                    partitioned(binding.apply(project.getProjects()), domainColumns(input)), domainColumns(input));
            return LogicalProject.create(input, List.of(), values, (List<String>) null, binding.defined());
        } else if (node instanceof Aggregate aggregate && Aggregate.isSimple(aggregate)) {
            return aggregate(aggregate);
        } else if (node instanceof Join join
                && join.getJoinType() != JoinRelType.FULL
                && join.getJoinType().projectsRight()) {
            return joinInputs(join);
        } else if (node instanceof SetOp operation) {
            return operation.copy(
                    operation.getTraitSet(),
                    node.getInputs().stream().map(this::evaluate).toList());
        } else if (node instanceof Sort sort) {
            return firstRows(sort);
        }
        throw new UnsupportedShape("it reads the outer row under a FULL JOIN, grouping sets or a table function");
    }

    /** Makes each OVER window run separately for each row of the domain. */
    private List<RexNode> partitioned(List<RexNode> values, List<RexNode> domainColumns) {
        return new RexShuttle() {
            @Override
            public RexNode visitOver(RexOver over) {
                RexWindow window = over.getWindow();
                return builder.makeOver(
                        over.getType(),
                        over.getAggOperator(),
                        over.getOperands(),
                        concat(window.partitionKeys, domainColumns),
                        window.orderKeys,
                        window.getLowerBound(),
                        window.getUpperBound(),
                        window.isRows(),
                        true,
                        false,
                        over.isDistinct(),
                        over.ignoreNulls());
            }
        }.apply(values);
    }

    private RelNode aggregate(Aggregate aggregate) {
        RelNode input = evaluate(aggregate.getInput());
        int keys = aggregate.getGroupCount();
        int grouped = keys + references.size();
        List<Integer> groups = Stream.concat(
                        aggregate.getGroupSet().toList().stream(),
                        IntStream.range(ownWidth(input), width(input)).boxed())
                .toList();
        RelNode result = group(input, groups, aggregate.getAggCallList(), keys);
        if (keys > 0) {
            return project(
                    result,
                    concat(
                            concat(columns(result, 0, keys), columns(result, grouped, width(result))),
                            columns(result, keys, grouped)));
        }
        // An aggregate without GROUP BY yields a row even over no input, so left-join it back to the domain.
        List<RexNode> found = shifted(columns(result, 0, grouped), grouped);
        RelNode all = join(domain, result, match(columns(domain, 0, grouped), found, builder), JoinRelType.LEFT);
        List<RexNode> values = new ArrayList<>();
        for (AggregateCall call : aggregate.getAggCallList()) {
            RexNode value = builder.makeInputRef(all, 2 * grouped + values.size());
            SqlKind kind = call.getAggregation().getKind();
            if (kind == SqlKind.COUNT) {
                value = builder.makeCall(
                        CASE, builder.makeCall(IS_NULL, value), builder.makeZeroLiteral(call.getType()), value);
            } else if (!SubqueryShapes.NULL_IF_EMPTY.contains(kind)) {
                throw new UnsupportedShape(
                        "it has the aggregate " + call.getAggregation().getName());
            }
            values.add(
                    value.getType().equals(call.getType())
                            ? value
                            : builder.makeAbstractCast(call.getType(), value, false));
        }
        return project(all, concat(values, columns(all, 0, grouped)));
    }

    private RelNode joinInputs(Join join) {
        if (Correlations.subqueries(join.getCondition()).findAny().isPresent()) {
            throw new UnsupportedShape("it has a further subquery in the condition of a join");
        }
        // The preserved side of the join needs the domain. The other side needs it only if it is correlated.
        boolean fromRight = join.getJoinType() == JoinRelType.RIGHT
                || (join.getJoinType() == JoinRelType.INNER && !Correlations.isCorrelated(join.getLeft()));
        boolean inLeft = !fromRight || Correlations.isCorrelated(join.getLeft());
        boolean inRight = fromRight || Correlations.isCorrelated(join.getRight());
        RelNode left = inLeft ? evaluate(join.getLeft()) : join.getLeft();
        RelNode right = inRight ? evaluate(join.getRight()) : join.getRight();
        int ownLeft = width(join.getLeft());
        List<RexNode> leftDomain = inLeft ? domainColumns(left) : List.of();
        List<RexNode> rightDomain = inRight ? shifted(domainColumns(right), width(left)) : List.of();
        List<RexNode> outer = fromRight ? rightDomain : leftDomain;
        RexNode condition = RexUtil.shift(join.getCondition(), ownLeft, width(left) - ownLeft)
                .accept(Correlations.replacing(variables, reference -> outer.get(references.indexOf(reference))));
        if (inLeft && inRight) {
            condition =
                    RexUtil.composeConjunction(builder, List.of(condition, match(leftDomain, rightDomain, builder)));
        }
        RelNode joined = join(left, right, condition, join.getJoinType());
        List<RexNode> own =
                concat(columns(joined, 0, ownLeft), columns(joined, width(left), width(left) + width(join.getRight())));
        return project(joined, concat(own, outer));
    }

    /**
     * Applies LIMIT and OFFSET separately for each row of the domain. A sort without them is dropped, because the outer
     * query cannot observe the order.
     */
    private RelNode firstRows(Sort sort) {
        RelNode input = evaluate(sort.getInput());
        if (sort.fetch == null && sort.offset == null) {
            return input;
        }
        RelBuilder plan =
                RelFactories.LOGICAL_BUILDER.create(input.getCluster(), null).push(input);
        List<RexNode> order = plan.fields(sort.getCollation());
        RexNode place = plan.aggregateCall(ROW_NUMBER)
                .over()
                .partitionBy(domainColumns(input))
                .orderBy(order.isEmpty() ? domainColumns(input) : order)
                .rowsTo(RexWindowBounds.CURRENT_ROW)
                .toRex();
        long skipped = sort.offset == null ? 0 : RexLiteral.intValue(sort.offset);
        long last = sort.fetch == null ? Long.MAX_VALUE : skipped + RexLiteral.intValue(sort.fetch);
        plan.projectPlus(place);
        return plan.filter(
                        plan.call(GREATER_THAN, plan.field(width(input)), plan.literal(skipped)),
                        plan.call(LESS_THAN_OR_EQUAL, plan.field(width(input)), plan.literal(last)))
                .project(plan.fields().subList(0, width(input)))
                .build();
    }

    /**
     * Builds an aggregate whose grouping keys are projected to be its input's first columns. Flink's decorrelation runs
     * over the whole plan if any part needs it, and mixes up the columns of aggregates with other key positions.
     *
     * @param formerKeys the number of grouping keys for which the calls' types were derived
     */
    static RelNode group(RelNode input, List<Integer> keys, List<AggregateCall> calls, int formerKeys) {
        List<RexNode> all = columns(input, 0, width(input));
        RelNode keysFirst = project(input, concat(keys.stream().map(all::get).toList(), all));
        List<AggregateCall> moved = calls.stream()
                .map(call -> call.adaptTo(
                        keysFirst,
                        call.getArgList().stream()
                                .map(argument -> argument + keys.size())
                                .toList(),
                        call.hasFilter() ? call.filterArg + keys.size() : -1,
                        formerKeys,
                        keys.size()))
                .toList();
        return LogicalAggregate.create(keysFirst, List.of(), ImmutableBitSet.range(keys.size()), null, moved);
    }

    /** Builds a null-safe equality, in the form that Flink recognizes as a join key. */
    static RexNode match(List<RexNode> left, List<RexNode> right, RexBuilder builder) {
        List<RexNode> tests = new ArrayList<>();
        for (int i = 0; i < left.size(); i++) {
            RexNode equal = builder.makeCall(EQUALS, left.get(i), right.get(i));
            RexNode bothNull = builder.makeCall(
                    AND, builder.makeCall(IS_NULL, left.get(i)), builder.makeCall(IS_NULL, right.get(i)));
            tests.add(left.get(i).getType().isNullable() ? builder.makeCall(OR, equal, bothNull) : equal);
        }
        return RexUtil.composeConjunction(builder, tests);
    }

    static RelNode join(RelNode left, RelNode right, RexNode condition, JoinRelType type) {
        return LogicalJoin.create(left, right, List.of(), condition, Set.of(), type);
    }

    static RelNode project(RelNode input, List<RexNode> values) {
        return LogicalProject.create(input, List.of(), values, (List<String>) null, Set.of());
    }

    static List<RexNode> columns(RelNode node, int from, int to) {
        return IntStream.range(from, to)
                .<RexNode>mapToObj(column -> node.getCluster().getRexBuilder().makeInputRef(node, column))
                .toList();
    }

    static List<RexNode> shifted(List<RexNode> columns, int offset) {
        return columns.stream().map(column -> RexUtil.shift(column, offset)).toList();
    }

    static int width(RelNode node) {
        return node.getRowType().getFieldCount();
    }

    private int ownWidth(RelNode evaluated) {
        return width(evaluated) - references.size();
    }

    private List<RexNode> domainColumns(RelNode evaluated) {
        return columns(evaluated, ownWidth(evaluated), width(evaluated));
    }

    private static List<RexNode> concat(List<RexNode> first, List<RexNode> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /**
     * Rewrites a node's outer references to read the domain's columns. Subqueries of the node read those columns
     * through a new correlation variable over the node's input.
     */
    private final class Binding extends RexShuttle {
        private final RexShuttle direct;
        private final RexShuttle ownInSubquery;
        private final RexShuttle outerInSubquery;
        private final CorrelationId variable;
        private boolean isUsed;

        Binding(RelNode node, RelNode input) {
            variable = input.getCluster().createCorrel();
            RexNode row = builder.makeCorrel(input.getRowType(), variable);
            direct = Correlations.replacing(
                    variables, reference -> domainColumns(input).get(references.indexOf(reference)));
            outerInSubquery = Correlations.replacing(
                    variables,
                    reference -> builder.makeFieldAccess(row, ownWidth(input) + references.indexOf(reference)));
            ownInSubquery = new RexShuttle() {
                @Override
                public RexNode visitFieldAccess(RexFieldAccess access) {
                    return access.getReferenceExpr() instanceof RexCorrelVariable own
                                    && node.getVariablesSet().contains(own.id)
                            ? builder.makeFieldAccess(row, access.getField().getIndex())
                            : super.visitFieldAccess(access);
                }
            };
        }

        Set<CorrelationId> defined() {
            return isUsed ? Set.of(variable) : Set.of();
        }

        @Override
        public RexNode visitFieldAccess(RexFieldAccess access) {
            return references.contains(access) ? access.accept(direct) : super.visitFieldAccess(access);
        }

        @Override
        public RexNode visitCall(RexCall call) {
            return references.contains(call) ? call.accept(direct) : super.visitCall(call);
        }

        @Override
        public RexNode visitSubQuery(RexSubQuery query) {
            RexSubQuery visited = (RexSubQuery) super.visitSubQuery(query);
            isUsed |= Correlations.isCorrelated(query.rel);
            return visited.clone(
                    Correlations.throughout(Correlations.throughout(query.rel, ownInSubquery), outerInSubquery));
        }
    }
}
