package io.flinklake.planner.workaround;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexOver;
import org.apache.calcite.rex.RexWindow;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;

/**
 * Makes NaN the greatest number for MIN and MAX in a batch plan. Flink's result is NaN if that comes first, and
 * otherwise ignores it. So each gets a second aggregate: a MAX the sum of squares, which is NaN just if a value is, and
 * a MIN the least of the numbers alone.
 */
record NanExtremes(NanKeys keys) {
    Optional<RelNode> correct(Aggregate aggregate) {
        RexBuilder builder = keys.builder();
        List<RexNode> columns =
                new ArrayList<>(builder.identityProjects(aggregate.getInput().getRowType()));
        List<AggregateCall> calls = new ArrayList<>(aggregate.getAggCallList());
        List<Integer> extremes = IntStream.range(0, calls.size())
                .filter(i -> isExtreme(calls.get(i).getAggregation())
                        && NanKeys.isReal(columns.get(calls.get(i).getArgList().get(0))))
                .boxed()
                .toList();
        if (extremes.isEmpty()) {
            return Optional.empty();
        }
        int width = columns.size();
        extremes.forEach(i -> columns.add(operand(
                calls.get(i).getAggregation(),
                columns.get(calls.get(i).getArgList().get(0)))));
        RelNode input = LogicalProject.create(aggregate.getInput(), List.of(), columns, (List<String>) null, Set.of());
        for (int n = 0; n < extremes.size(); n++) {
            AggregateCall extreme = calls.get(extremes.get(n));
            calls.add(AggregateCall.create(
                    second(extreme.getAggregation()),
                    false,
                    false,
                    false,
                    List.of(),
                    List.of(width + n),
                    extreme.filterArg,
                    null,
                    RelCollations.EMPTY,
                    aggregate.getGroupCount(),
                    input,
                    null,
                    null));
        }
        RelNode both = aggregate.copy(
                aggregate.getTraitSet(), input, aggregate.getGroupSet(), aggregate.getGroupSets(), calls);
        List<RexNode> results = new ArrayList<>(builder.identityProjects(both.getRowType()));
        int count = aggregate.getRowType().getFieldCount();
        for (int n = 0; n < extremes.size(); n++) {
            int place = aggregate.getGroupCount() + extremes.get(n);
            results.set(
                    place,
                    result(calls.get(extremes.get(n)).getAggregation(), results.get(place), results.get(count + n)));
        }
        return Optional.of(
                LogicalProject.create(both, List.of(), results.subList(0, count), aggregate.getRowType(), Set.of()));
    }

    RexNode correct(RexOver over) {
        if (!isExtreme(over.getAggOperator())
                || !NanKeys.isReal(over.getOperands().get(0))) {
            return over;
        }
        RexWindow window = over.getWindow();
        RexNode second = keys.builder()
                .makeOver(
                        keys.cluster().getTypeFactory().createTypeWithNullability(over.getType(), true),
                        second(over.getAggOperator()),
                        List.of(operand(
                                over.getAggOperator(), over.getOperands().get(0))),
                        window.partitionKeys,
                        window.orderKeys,
                        window.getLowerBound(),
                        window.getUpperBound(),
                        window.isRows(),
                        true,
                        false,
                        false,
                        false);
        return result(over.getAggOperator(), over, second);
    }

    private static boolean isExtreme(SqlAggFunction function) {
        return function.getKind() == SqlKind.MIN || function.getKind() == SqlKind.MAX;
    }

    private static SqlAggFunction second(SqlAggFunction extreme) {
        return extreme.getKind() == SqlKind.MAX ? FlinkSqlOperatorTable.SUM : extreme;
    }

    private RexNode operand(SqlAggFunction extreme, RexNode real) {
        return extreme.getKind() == SqlKind.MAX
                ? keys.square(real)
                : keys.builder()
                        .makeCall(
                                SqlStdOperatorTable.CASE,
                                keys.isNumber(real),
                                real,
                                keys.builder().makeNullLiteral(real.getType()));
    }

    private RexNode result(SqlAggFunction extreme, RexNode flinks, RexNode second) {
        RexBuilder builder = keys.builder();
        RexNode right = extreme.getKind() == SqlKind.MAX
                ? builder.makeCall(SqlStdOperatorTable.CASE, keys.isNotNegative(second), flinks, second)
                : builder.makeCall(
                        SqlStdOperatorTable.CASE,
                        builder.makeCall(SqlStdOperatorTable.IS_NULL, second),
                        flinks,
                        second);
        return builder.ensureType(flinks.getType(), right, false);
    }
}
