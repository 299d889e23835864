package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.logical.LogicalSort;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexFieldCollation;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.rex.RexWindow;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.calcite.util.Util;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Makes NaN the greatest number wherever a batch plan may sort by a FLOAT or DOUBLE. Flink's comparator takes NaN for
 * equal to every number, which also misplaces rows that have no NaN. So each such key gets a tie-breaker after it, which
 * is 0 for a number and 1 for NaN. Streams keep Flink's keys, as those are part of their state.
 */
public final class NanOrder {
    /** These find the ties of a row with {@code =}, which never holds for NaN. */
    private static final Set<SqlKind> RANKS = Set.of(SqlKind.RANK, SqlKind.DENSE_RANK, SqlKind.PERCENT_RANK);

    private final RexBuilder builder;

    private NanOrder(RexBuilder builder) {
        this.builder = builder;
    }

    /** Must run while windows are still expressions. */
    public static RelNode inWindows(RelNode root, FlinkOptimizeContext context) {
        NanOrder order = new NanOrder(root.getCluster().getRexBuilder());
        return LakeScans.touchesLake(root)
                ? LakeScans.rewrite(
                        root,
                        node -> node instanceof Project project && project.containsOver()
                                ? order.correctWindows(project)
                                : node)
                : root;
    }

    /** Must run once joins have their conditions. */
    public static RelNode inOtherNodes(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.touchesLake(root)
                ? LakeScans.rewrite(root, new NanOrder(root.getCluster().getRexBuilder())::correct)
                : root;
    }

    private RelNode correct(RelNode node) {
        if (node instanceof Sort sort) {
            return correctSort(sort);
        } else if (node instanceof Aggregate aggregate && Aggregate.isSimple(aggregate)) {
            return correctGroups(aggregate);
        }
        return node instanceof Join join ? correctJoin(join) : node;
    }

    private RelNode correctSort(Sort sort) {
        List<Integer> reals = realsAmong(sort.getCollation().getKeys(), sort.getInput());
        if (reals.isEmpty()) {
            return sort;
        }
        int width = sort.getRowType().getFieldCount();
        RelCollation order = RelCollations.of(sort.getCollation().getFieldCollations().stream()
                .flatMap(key -> reals.contains(key.getFieldIndex())
                        ? Stream.of(key, key.withFieldIndex(width + reals.indexOf(key.getFieldIndex())))
                        : Stream.of(key))
                .toList());
        return without(
                LogicalSort.create(withTieBreakers(sort.getInput(), reals), order, sort.offset, sort.fetch),
                width,
                reals.size(),
                sort);
    }

    private RelNode correctGroups(Aggregate aggregate) {
        List<Integer> reals = realsAmong(aggregate.getGroupSet().asList(), aggregate.getInput());
        if (reals.isEmpty()) {
            return aggregate;
        }
        int width = aggregate.getInput().getRowType().getFieldCount();
        ImmutableBitSet keys = aggregate.getGroupSet().union(ImmutableBitSet.range(width, width + reals.size()));
        return without(
                aggregate.copy(
                        aggregate.getTraitSet(),
                        withTieBreakers(aggregate.getInput(), reals),
                        keys,
                        null,
                        aggregate.getAggCallList()),
                aggregate.getGroupCount(),
                reals.size(),
                aggregate);
    }

    /** A sort-merge join needs its inputs in order, too. */
    private RelNode correctJoin(Join join) {
        List<RexNode> conjuncts = new ArrayList<>(RelOptUtil.conjunctions(join.getCondition()));
        int width = join.getLeft().getRowType().getFieldCount();
        List<RexNode> added = new ArrayList<>();
        for (RexNode conjunct : conjuncts) {
            if (conjunct instanceof RexCall call
                    && call.isA(Set.of(SqlKind.EQUALS, SqlKind.IS_NOT_DISTINCT_FROM))
                    && call.getOperands().get(0) instanceof RexInputRef left
                    && call.getOperands().get(1) instanceof RexInputRef right
                    && left.getIndex() < width != right.getIndex() < width
                    && isReal(left)
                    && isReal(right)) {
                added.add(builder.makeCall(SqlStdOperatorTable.EQUALS, tieBreaker(left), tieBreaker(right)));
            }
        }
        conjuncts.addAll(added);
        return added.isEmpty() || LakeScans.nodes(join).anyMatch(Snapshot.class::isInstance)
                ? join
                : RelOptUtil.pushDownJoinConditions(
                        join.copy(
                                join.getTraitSet(),
                                RexUtil.composeConjunction(builder, conjuncts),
                                join.getLeft(),
                                join.getRight(),
                                join.getJoinType(),
                                join.isSemiJoinDone()),
                        RelFactories.LOGICAL_BUILDER.create(join.getCluster(), null));
    }

    @SuppressWarnings("deprecation") // The replacement of toImmutableList is in Flink's private copy of Guava.
    private RelNode correctWindows(Project project) {
        return project.accept(new RexShuttle() {
            @Override
            public RexNode visitOver(RexOver over) {
                RexWindow window = over.getWindow();
                if (Stream.concat(
                                window.partitionKeys.stream(),
                                window.orderKeys.stream().map(key -> key.left))
                        .noneMatch(NanOrder::isReal)) {
                    return over;
                }
                // A RANGE frame with an offset allows only one sort key.
                boolean allowsMoreKeys = window.isRows()
                        || (window.getLowerBound().getOffset() == null
                                && window.getUpperBound().getOffset() == null);
                return builder.makeOver(
                        over.getType(),
                        over.getAggOperator(),
                        over.getOperands(),
                        window.partitionKeys.stream()
                                .flatMap(key -> isReal(key) ? Stream.of(key, tieBreaker(key)) : Stream.of(key))
                                .toList(),
                        window.orderKeys.stream()
                                .flatMap(key -> allowsMoreKeys && isReal(key.left)
                                        ? Stream.of(
                                                        over.isA(RANKS) ? withoutNan(key.left) : key.left,
                                                        tieBreaker(key.left))
                                                .map(value -> new RexFieldCollation(value, key.right))
                                        : Stream.of(key))
                                .collect(Util.toImmutableList()),
                        window.getLowerBound(),
                        window.getUpperBound(),
                        window.isRows(),
                        true,
                        false,
                        over.isDistinct(),
                        over.ignoreNulls());
            }
        });
    }

    private List<Integer> realsAmong(List<Integer> columns, RelNode input) {
        return columns.stream()
                .filter(column -> isReal(builder.makeInputRef(input, column)))
                .distinct()
                .toList();
    }

    private RelNode withTieBreakers(RelNode input, List<Integer> reals) {
        List<RexNode> columns = new ArrayList<>(builder.identityProjects(input.getRowType()));
        List<String> names = new ArrayList<>(input.getRowType().getFieldNames());
        for (int column : reals) {
            columns.add(tieBreaker(columns.get(column)));
            names.add(names.get(column) + "$nan");
        }
        return LogicalProject.create(input, List.of(), columns, SqlValidatorUtil.uniquify(names, true), Set.of());
    }

    /** Drops {@code count} columns, from {@code first} on, which leaves the columns of the original node. */
    private RelNode without(RelNode node, int first, int count, RelNode original) {
        List<RexNode> columns = new ArrayList<>(builder.identityProjects(node.getRowType()));
        columns.subList(first, first + count).clear();
        return LogicalProject.create(node, List.of(), columns, original.getRowType(), Set.of());
    }

    private RexNode tieBreaker(RexNode real) {
        return builder.makeCall(
                SqlStdOperatorTable.CASE,
                isNumber(real),
                builder.makeExactLiteral(BigDecimal.ZERO),
                builder.makeExactLiteral(BigDecimal.ONE));
    }

    /** Replaces NaN by infinity. The result is a DOUBLE, as Flink's planner fails on an infinite FLOAT. */
    private RexNode withoutNan(RexNode real) {
        RelDataTypeFactory types = builder.getTypeFactory();
        RelDataType type = types.createTypeWithNullability(types.createSqlType(SqlTypeName.DOUBLE), true);
        RexNode wide = builder.makeCast(type, real);
        return builder.makeCall(
                SqlStdOperatorTable.CASE,
                isNumber(real),
                wide,
                builder.makeCall(SqlStdOperatorTable.IS_NULL, real),
                wide,
                builder.makeAbstractCast(type, builder.makeLiteral("Infinity"), false));
    }

    /** Calcite would simplify a more direct test, such as {@code x = x}, as if there were no NaN. */
    private RexNode isNumber(RexNode real) {
        return builder.makeCall(
                SqlStdOperatorTable.GREATER_THAN_OR_EQUAL,
                builder.makeCall(SqlStdOperatorTable.MULTIPLY, real, real),
                builder.makeExactLiteral(BigDecimal.ZERO));
    }

    private static boolean isReal(RexNode value) {
        return SqlTypeUtil.isApproximateNumeric(value.getType()) && RexUtil.isDeterministic(value);
    }
}
