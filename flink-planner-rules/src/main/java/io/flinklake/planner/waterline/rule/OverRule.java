package io.flinklake.planner.waterline.rule;

import static java.util.Objects.requireNonNull;

import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.OverWindow;
import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeOverAggregate;
import io.flinklake.retention.Keep;
import io.flinklake.retention.OverOperator;
import io.flinklake.retention.RowList;
import io.flinklake.retention.SortKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregate;

/**
 * Bounds the state of an OVER window that is ordered by time. It keeps only the frozen rows that a later row's frame or
 * LAG can still reach.
 */
final class OverRule {
    private OverRule() {}

    static RelNode apply(StreamPhysicalOverAggregate over, RuleContext context) {
        if (over.requireWatermark()) {
            return RuleContext.leaveUnbounded(over, "its input only inserts. Flink keeps just what the window needs");
        }
        OverWindow window =
                new OverWindow(over.logicWindow(), over.logicWindow().groups.get(0));
        String unsupported = window.whyUnsupported();
        if (unsupported != null || !window.shiftsNeedNoCast()) {
            return RuleContext.leaveUnbounded(over, unsupported != null ? unsupported : "a LAG or LEAD needs a cast");
        }
        Waterlines waterlines = context.analysis.of(over.getInput());
        SortKey first = window.order().get(0);
        Waterlines.Column time = first.ascending() && window.isOrderedByTime()
                ? waterlines.finest(column -> column.field() == first.field())
                : null;
        Waterlines.Column closing = waterlines.closing(window.group().keys);
        long preceding = requireNonNull(window.preceding());
        boolean rangeOfTime = !window.group().isRows && preceding != OverOperator.UNBOUNDED;
        if (time == null && (closing == null || rangeOfTime)) {
            RuleContext.leaveUnbounded(over, "its window is not in the ascending order of a column that has one");
            if (rangeOfTime || window.suitsFlinksGeneralOperator()) {
                return over;
            }
        }

        RowList list =
                new RowList(true, window.order(), time == null ? List.of(new Keep.All()) : keeps(window, preceding));
        return new StreamPhysicalLakeOverAggregate(
                over,
                over.getTraitSet(),
                StreamPhysicalFence.around(over.getInput()),
                context.bound(
                        over.getInput(),
                        List.of(Map.entry("", list)),
                        time == null ? List.of() : List.of(time),
                        closing),
                time == null ? null : time.time());
    }

    /**
     * Returns which frozen rows to keep. Rows are stored with their results, so a frozen row that a LEAD updates does
     * not need its own preceding rows to be kept.
     */
    private static List<Keep> keeps(OverWindow window, long preceding) {
        long rows = window.shifts().stream()
                .mapToLong(shift -> Math.abs((long) shift.distance()))
                .max()
                .orElse(0);
        List<Keep> keeps = new ArrayList<>();
        if (window.hasAggregates()) {
            if (preceding == OverOperator.UNBOUNDED) {
                rows = Math.max(rows, 1);
            } else if (window.group().isRows) {
                rows = Math.max(rows, preceding);
            } else {
                keeps.add(new Keep.Within(preceding));
            }
        }
        if (rows > 0) {
            keeps.add(new Keep.Last(rows));
        }
        return keeps;
    }
}
