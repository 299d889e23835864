package io.flinklake.planner.vector;

import io.flinklake.exec.TopN;
import io.flinklake.expr.Expr;
import io.flinklake.planner.expression.Unsupported;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.core.Window;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.planner.plan.nodes.exec.spec.SortSpec;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalCalc;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalSortLimit;
import org.apache.flink.table.planner.plan.utils.SortUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.jspecify.annotations.Nullable;

/**
 * A node's wish for only the first rows of each group of its input.
 *
 * @param consumer the node whose input may be cut down to those rows
 */
record TopRequest(RelNode consumer, List<Integer> groupBy, RelCollation order, long count, boolean keepsTies) {
    /** More rows than this are better sorted by Flink, in managed memory. */
    private static final long MOST_ROWS = 100_000;

    /** The request of an ORDER BY with a LIMIT, or of a filter on RANK or ROW_NUMBER; null for any other node. */
    static @Nullable TopRequest of(RelNode node) {
        if (node instanceof BatchPhysicalSortLimit && node instanceof Sort sort && sort.fetch instanceof RexLiteral) {
            return new TopRequest(
                    node, List.of(), sort.getCollation(), SortUtil.getLimitEnd(sort.offset, sort.fetch), false);
        } else if (node instanceof BatchPhysicalRank rank) {
            return new TopRequest(node, rank.partitionKey().asList(), rank.orderKey(), rank.rankEnd(), true);
        }
        return node instanceof BatchPhysicalCalc calc && calc.getInput() instanceof BatchPhysicalOverAggregate over
                ? ofWindow(calc, over)
                : null;
    }

    /** Throws {@link Unsupported} if a scan cannot pick these rows. */
    Fragment applyTo(Fragment input) {
        if (count < 1 || count > MOST_ROWS || order.getFieldCollations().isEmpty()) {
            throw new Unsupported("a scan keeps from 1 to %,d rows of a sorted group".formatted(MOST_ROWS));
        }
        List<TopN.SortKey> keys = new ArrayList<>();
        for (SortSpec.SortFieldSpec field : SortUtil.getSortSpec(
                        JavaScalaConversionUtil.toScala(order.getFieldCollations()))
                .getFieldSpecs()) {
            keys.add(new TopN.SortKey(
                    Aggregates.primitive(input.columns().get(field.getFieldIndex())),
                    !field.getIsAscendingOrder(),
                    !field.getNullIsLast()));
        }
        if (keys.stream().anyMatch(key -> key.value().type().is(LogicalTypeFamily.BINARY_STRING))) {
            throw new Unsupported("it sorts by a binary string");
        }
        List<Expr> partition = groupBy.stream()
                .map(key -> Aggregates.primitive(input.columns().get(key)))
                .toList();
        return input.reduce(
                new TopN(Expr.types(input.input()), partition, List.copyOf(keys), (int) count, keepsTies), 1);
    }

    /** Later rows must not affect the window's results, so it may only number its rows, in one order. */
    private static @Nullable TopRequest ofWindow(Calc calc, BatchPhysicalOverAggregate over) {
        List<Window.Group> groups = JavaScalaConversionUtil.toJava(over.offsetAndInsensitiveSensitiveGroups());
        List<SqlKind> calls = groups.stream()
                .flatMap(group -> group.aggCalls.stream())
                .map(call -> call.getOperator().getKind())
                .toList();
        if (groups.isEmpty()
                || !Set.of(SqlKind.ROW_NUMBER, SqlKind.RANK).containsAll(calls)
                || groups.stream().map(group -> group.orderKeys).distinct().count() > 1) {
            return null;
        }
        int width = over.getInput().getRowType().getFieldCount();
        return FragmentBuilder.conjuncts(calc).stream()
                .flatMap(test ->
                        RelOptUtil.conjunctions(
                                RexUtil.expandSearch(calc.getCluster().getRexBuilder(), null, test))
                                .stream())
                .flatMapToLong(test -> greatestNumber(test, width).stream())
                .boxed()
                .min(Comparator.naturalOrder())
                .map(count -> new TopRequest(
                        over,
                        groups.get(0).keys.asList(),
                        groups.get(0).orderKeys,
                        count,
                        calls.contains(SqlKind.RANK)))
                .orElse(null);
    }

    /** The greatest value that a test allows for one of the window's results, which are the columns from {@code width} on. */
    private static OptionalLong greatestNumber(RexNode test, int width) {
        if (!(test instanceof RexCall call) || !call.isA(SqlKind.BINARY_COMPARISON)) {
            return OptionalLong.empty();
        }
        int side = call.getOperands().get(0) instanceof RexLiteral ? 1 : 0;
        SqlKind kind = side == 0 ? call.getKind() : call.getKind().reverse();
        return kind.belongsTo(Set.of(SqlKind.EQUALS, SqlKind.LESS_THAN, SqlKind.LESS_THAN_OR_EQUAL))
                        && call.getOperands().get(side) instanceof RexInputRef column
                        && column.getIndex() >= width
                        && call.getOperands().get(1 - side) instanceof RexLiteral literal
                        && literal.getValue() instanceof BigDecimal bound
                ? OptionalLong.of((long) bound.doubleValue())
                : OptionalLong.empty();
    }
}
