package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptCluster;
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
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.calcite.util.Util;
import org.apache.calcite.util.mapping.Mappings;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;

/**
 * Makes NaN the greatest number wherever a batch plan may sort by a FLOAT or DOUBLE. Flink's comparator takes NaN for
 * equal to every number, which also misplaces rows that have no NaN. So each such key gets a tie-breaker after it, which
 * is 0 for a number and 1 for NaN. A ROW or an ARRAY with such numbers is sorted by a copy that has integers in their
 * place. Streams keep Flink's keys, as those are part of their state.
 */
public final class NanOrder {
    /** These find the ties of a row with {@code =}, which never holds for NaN. */
    private static final Set<SqlKind> RANKS = Set.of(SqlKind.RANK, SqlKind.DENSE_RANK, SqlKind.PERCENT_RANK);

    private final RexBuilder builder;

    private final NanKeys keys;
    private final NanExtremes extremes;

    private NanOrder(RelOptCluster cluster) {
        builder = cluster.getRexBuilder();
        keys = new NanKeys(cluster);
        extremes = new NanExtremes(keys);
    }

    /** Must run while windows are still expressions. */
    public static RelNode inWindows(RelNode root, FlinkOptimizeContext context) {
        NanOrder order = new NanOrder(root.getCluster());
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
        return LakeScans.touchesLake(root) ? LakeScans.rewrite(root, new NanOrder(root.getCluster())::correct) : root;
    }

    private RelNode correct(RelNode node) {
        if (node instanceof Sort sort) {
            return correctNestedSort(sort);
        } else if (node instanceof Aggregate aggregate) {
            return extremes.correct(aggregate)
                    .map(results -> results.copy(
                            results.getTraitSet(), List.of(correctNestedGroups((Aggregate) results.getInput(0)))))
                    .orElseGet(() -> correctNestedGroups(aggregate));
        }
        return node instanceof Join join ? correctJoin(join) : node;
    }

    private RelNode correctNestedSort(Sort sort) {
        List<Integer> nested = among(sort.getCollation().getKeys(), sort.getInput(), NanKeys::holdsReals);
        if (nested.isEmpty()) {
            return correctSort(sort);
        }
        int width = sort.getRowType().getFieldCount();
        RelCollation order = RelCollations.of(sort.getCollation().getFieldCollations().stream()
                .map(key -> nested.contains(key.getFieldIndex())
                        ? key.withFieldIndex(width + nested.indexOf(key.getFieldIndex()))
                        : key)
                .toList());
        return without(
                correctSort(LogicalSort.create(
                        with(sort.getInput(), width, nested, keys::sortable), order, sort.offset, sort.fetch)),
                width,
                nested.size(),
                sort);
    }

    /** Groups are sorted by their keys from left to right, so the copies go in front. */
    private RelNode correctNestedGroups(Aggregate aggregate) {
        if (!Aggregate.isSimple(aggregate)) {
            return aggregate;
        }
        List<Integer> nested = among(aggregate.getGroupSet().asList(), aggregate.getInput(), NanKeys::holdsReals);
        if (nested.isEmpty()) {
            return correctGroups(aggregate);
        }
        int count = nested.size();
        int width = aggregate.getInput().getRowType().getFieldCount();
        Mappings.TargetMapping shift = Mappings.offsetTarget(Mappings.createIdentity(width), count);
        Aggregate wider = aggregate.copy(
                aggregate.getTraitSet(),
                with(aggregate.getInput(), 0, nested, keys::sortable),
                aggregate.getGroupSet().shift(count).union(ImmutableBitSet.range(count)),
                null,
                aggregate.getAggCallList().stream()
                        .map(call -> call.transform(shift))
                        .toList());
        return without(correctGroups(wider), 0, count, aggregate);
    }

    private RelNode correctSort(Sort sort) {
        List<Integer> reals = among(sort.getCollation().getKeys(), sort.getInput(), NanKeys::isReal);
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
                LogicalSort.create(
                        with(sort.getInput(), width, reals, keys::tieBreaker), order, sort.offset, sort.fetch),
                width,
                reals.size(),
                sort);
    }

    private RelNode correctGroups(Aggregate aggregate) {
        List<Integer> reals = among(aggregate.getGroupSet().asList(), aggregate.getInput(), NanKeys::isReal);
        if (reals.isEmpty()) {
            return aggregate;
        }
        int width = aggregate.getInput().getRowType().getFieldCount();
        ImmutableBitSet groups = aggregate.getGroupSet().union(ImmutableBitSet.range(width, width + reals.size()));
        return without(
                aggregate.copy(
                        aggregate.getTraitSet(),
                        with(aggregate.getInput(), width, reals, keys::tieBreaker),
                        groups,
                        null,
                        aggregate.getAggCallList()),
                aggregate.getGroupCount(),
                reals.size(),
                aggregate);
    }

    /** A sort-merge join needs its inputs in order, too. NaN matches NaN in every kind of join, as it does in Flink's hash join. */
    private RelNode correctJoin(Join join) {
        List<RexNode> before = RelOptUtil.conjunctions(join.getCondition());
        List<RexNode> after = before.stream()
                .flatMap(conjunct ->
                        correctEquality(conjunct, join.getLeft().getRowType().getFieldCount()))
                .toList();
        return after.equals(before) || LakeScans.nodes(join).anyMatch(Snapshot.class::isInstance)
                ? join
                : RelOptUtil.pushDownJoinConditions(
                        join.copy(
                                join.getTraitSet(),
                                RexUtil.composeConjunction(builder, after),
                                join.getLeft(),
                                join.getRight(),
                                join.getJoinType(),
                                join.isSemiJoinDone()),
                        RelFactories.LOGICAL_BUILDER.create(join.getCluster(), null));
    }

    private Stream<RexNode> correctEquality(RexNode conjunct, int leftWidth) {
        if (conjunct instanceof RexCall call
                && call.isA(Set.of(SqlKind.EQUALS, SqlKind.IS_NOT_DISTINCT_FROM))
                && call.getOperands().get(0) instanceof RexInputRef left
                && call.getOperands().get(1) instanceof RexInputRef right
                && left.getIndex() < leftWidth != right.getIndex() < leftWidth) {
            if (NanKeys.isReal(left) && NanKeys.isReal(right)) {
                return Stream.of(
                        builder.makeCall(call.getOperator(), keys.withoutNan(left), keys.withoutNan(right)),
                        builder.makeCall(SqlStdOperatorTable.EQUALS, keys.tieBreaker(left), keys.tieBreaker(right)));
            } else if (NanKeys.holdsReals(left)
                    && SqlTypeUtil.equalSansNullability(builder.getTypeFactory(), left.getType(), right.getType())) {
                return Stream.of(builder.makeCall(call.getOperator(), keys.sortable(left), keys.sortable(right)));
            }
        }
        return Stream.of(conjunct);
    }

    private RelNode correctWindows(Project project) {
        return project.accept(new RexShuttle() {
            @Override
            public RexNode visitOver(RexOver over) {
                RexNode ordered = correctWindow(over);
                return ordered instanceof RexOver window ? extremes.correct(window) : ordered;
            }
        });
    }

    @SuppressWarnings("deprecation") // The replacement of toImmutableList is in Flink's private copy of Guava.
    private RexNode correctWindow(RexOver over) {
        RexWindow window = over.getWindow();
        if (Stream.concat(
                        window.partitionKeys.stream(), window.orderKeys.stream().map(key -> key.left))
                .noneMatch(key -> NanKeys.isReal(key) || NanKeys.holdsReals(key))) {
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
                        .flatMap(key -> sortKeys(key, false))
                        .toList(),
                window.orderKeys.stream()
                        .flatMap(key -> (allowsMoreKeys || !NanKeys.isReal(key.left)
                                        ? sortKeys(key.left, over.isA(RANKS))
                                        : Stream.of(keys.finite(key.left)))
                                .map(value -> new RexFieldCollation(value, key.right)))
                        .collect(Util.toImmutableList()),
                window.getLowerBound(),
                window.getUpperBound(),
                window.isRows(),
                true,
                false,
                over.isDistinct(),
                over.ignoreNulls());
    }

    private Stream<RexNode> sortKeys(RexNode key, boolean findsTies) {
        if (NanKeys.isReal(key)) {
            return Stream.of(findsTies ? keys.withoutNan(key) : key, keys.tieBreaker(key));
        }
        return Stream.of(NanKeys.holdsReals(key) ? keys.sortable(key) : key);
    }

    private List<Integer> among(List<Integer> columns, RelNode input, Predicate<RexNode> test) {
        return columns.stream()
                .filter(column -> test.test(builder.makeInputRef(input, column)))
                .distinct()
                .toList();
    }

    /** Inserts a key for each of the sources, from the column {@code first} on. */
    private RelNode with(RelNode input, int first, List<Integer> sources, UnaryOperator<RexNode> key) {
        List<RexNode> columns = new ArrayList<>(builder.identityProjects(input.getRowType()));
        List<String> names = new ArrayList<>(input.getRowType().getFieldNames());
        columns.addAll(first, sources.stream().map(columns::get).map(key).toList());
        names.addAll(
                first,
                sources.stream().map(column -> names.get(column) + "$nan").toList());
        return LogicalProject.create(input, List.of(), columns, SqlValidatorUtil.uniquify(names, true), Set.of());
    }

    /** Drops {@code count} columns, from {@code first} on, which leaves the columns of the original node. */
    private RelNode without(RelNode node, int first, int count, RelNode original) {
        List<RexNode> columns = new ArrayList<>(builder.identityProjects(node.getRowType()));
        columns.subList(first, first + count).clear();
        return LogicalProject.create(node, List.of(), columns, original.getRowType(), Set.of());
    }
}
