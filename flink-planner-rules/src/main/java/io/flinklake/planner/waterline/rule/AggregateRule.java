package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.RetentionSummary;
import io.flinklake.planner.waterline.node.SortKeys;
import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeGroupAggregate;
import io.flinklake.retention.AggregateOperator;
import io.flinklake.retention.Keep;
import io.flinklake.retention.RowList;
import io.flinklake.retention.SortKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.fun.SqlMinMaxAggFunction;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;

/**
 * Bounds the state of a GROUP BY. A key that contains a time bucket is dropped once that bucket is frozen, and MIN and
 * MAX keep only one frozen value each.
 */
final class AggregateRule {
    private AggregateRule() {}

    static RelNode apply(StreamPhysicalGroupAggregate aggregate, RuleContext context) {
        RelNode input = context.exposure.expose(aggregate.getInput());
        Waterlines waterlines = context.analysis.of(input);
        Waterlines.Column time = waterlines.finest();
        if (time == null) {
            return context.leaveForMissingWaterline(aggregate, input);
        }
        ImmutableBitSet key = ImmutableBitSet.of(aggregate.grouping());
        Waterlines.Column closing = waterlines.closing(key);

        List<AggregateCall> calls = JavaScalaConversionUtil.toJava(aggregate.aggCalls());
        List<AggregateOperator.Values> values = new ArrayList<>();
        List<AggregateOperator.Extreme> extremes = new ArrayList<>();
        boolean retracts = calls.stream().anyMatch(call -> isExtreme(call, input)) && context.updates(input);
        for (int place = 0; place < calls.size(); place++) {
            AggregateCall call = calls.get(place);
            if (retracts && isExtreme(call, input)) {
                AggregateOperator.Values list =
                        new AggregateOperator.Values(call.getArgList().get(0), call.filterArg);
                if (!values.contains(list)) {
                    values.add(list);
                }
                extremes.add(new AggregateOperator.Extreme(
                        place, values.indexOf(list), call.getAggregation().getKind() == SqlKind.MAX));
            }
        }
        if (extremes.isEmpty() && closing == null) {
            return RuleContext.leaveUnbounded(
                    aggregate, "no key is a time bucket. It keeps one accumulator for each key");
        }
        if (closing == null && calls.stream().anyMatch(call -> keepsValues(call, input))) {
            RuleContext.leaveUnbounded(aggregate, "an aggregate beside MIN or MAX keeps every distinct value");
        }

        List<Map.Entry<String, RowList>> lists = new ArrayList<>();
        for (int list = 0; list < values.size(); list++) {
            int number = list;
            List<Keep> keeps = extremes.stream()
                    .filter(extreme -> extreme.list() == number)
                    .map(extreme -> extreme.greatest() ? new Keep.Last(1) : (Keep) new Keep.Best(1))
                    .distinct()
                    .toList();
            lists.add(Map.entry(
                    input.getRowType().getFieldNames().get(values.get(list).field()) + ":",
                    new RowList(false, List.of(new SortKey(0, true, false)), keeps)));
        }
        if (!extremes.isEmpty()) {
            return bounded(
                    aggregate,
                    input,
                    context.bound(input, lists, List.of(time), closing),
                    new AggregateOperator.Spec(time.time(), values, extremes, true));
        }
        // Avoid shuffling an added time column if a column of the original input already closes the key.
        Waterlines.Column present = context.analysis.of(aggregate.getInput()).closing(key);
        RelNode needed = present == null ? input : aggregate.getInput();
        return bounded(
                aggregate,
                needed,
                context.bound(needed, lists, List.of(), present == null ? closing : present),
                new AggregateOperator.Spec(null, values, extremes, true));
    }

    /** Replaces the aggregate by our operator without any retention, so that its MIN and MAX handle retractions. */
    static RelNode unbounded(StreamPhysicalGroupAggregate aggregate, RuleContext context) {
        RelNode input = aggregate.getInput();
        return bounded(
                aggregate,
                input,
                context.bound(input, List.of(), List.of(), null),
                new AggregateOperator.Spec(null, List.of(), List.of(), true));
    }

    private static RelNode bounded(
            StreamPhysicalGroupAggregate aggregate,
            RelNode input,
            RetentionSummary bound,
            AggregateOperator.Spec spec) {
        return new StreamPhysicalLakeGroupAggregate(
                aggregate, aggregate.getTraitSet(), StreamPhysicalFence.around(input), bound, spec);
    }

    private static boolean isExtreme(AggregateCall call, RelNode input) {
        return call.getAggregation() instanceof SqlMinMaxAggFunction
                && SortKeys.isSortable(input.getRowType()
                        .getFieldList()
                        .get(call.getArgList().get(0))
                        .getType());
    }

    private static boolean keepsValues(AggregateCall call, RelNode input) {
        return !isExtreme(call, input)
                && (call.isDistinct()
                        || !call.getAggregation()
                                .getKind()
                                .belongsTo(Set.of(SqlKind.COUNT, SqlKind.SUM, SqlKind.SUM0, SqlKind.AVG)));
    }
}
