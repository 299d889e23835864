package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeGroupAggregate;
import io.flinklake.planner.waterline.node.StreamPhysicalLakeOverAggregate;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.sql.fun.SqlMinMaxAggFunction;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.FlinkRelNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGlobalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalGroupAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalOverAggregate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalSortLimit;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;

/**
 * Protects the operators above an OVER window that updates its results. Flink assumes that the output of any OVER
 * window never changes. Its MAX above such a window would ignore retractions, and its Top-N would ignore values that
 * decrease.
 */
final class UpdatingWindows {
    private UpdatingWindows() {}

    /**
     * Makes a node handle retractions from an OVER window beneath it. It is called on the result of a retention rule.
     */
    static RelNode protect(RelNode node, RuleContext context) {
        boolean isOurs = node instanceof Calc || node.getInput(0) instanceof StreamPhysicalFence;
        if (isOurs || !containsUpdatingWindow(node)) {
            return node;
        }
        if (node instanceof StreamPhysicalGroupAggregate aggregate) {
            boolean hasExtremes = JavaScalaConversionUtil.toJava(aggregate.aggCalls()).stream()
                    .anyMatch(call -> call.getAggregation() instanceof SqlMinMaxAggFunction);
            return hasExtremes ? AggregateRule.unbounded(aggregate, context) : node;
        }
        return node.copy(node.getTraitSet(), List.of(StreamPhysicalFence.around(node.getInput(0))));
    }

    /**
     * Whether a node that {@link #protect} has not handled ignores retractions from a window. Changelog modes must
     * already be inferred.
     */
    static boolean ignoresRetractions(RelNode node) {
        boolean ignoresRetractions;
        if (node instanceof StreamPhysicalGlobalGroupAggregate global) {
            ignoresRetractions = global.needRetraction() && hasFalse(global.aggCallNeedRetractions());
        } else if (node instanceof StreamPhysicalGroupAggregate aggregate) {
            ignoresRetractions = !(aggregate instanceof StreamPhysicalLakeGroupAggregate)
                    && AggregateUtil.needRetraction(aggregate)
                    && hasFalse(AggregateUtil.deriveAggCallNeedRetractions(
                            aggregate, aggregate.grouping().length, aggregate.aggCalls()));
        } else {
            // A sort-limit exposes its strategy only in its description.
            ignoresRetractions = (node instanceof StreamPhysicalRank || node instanceof StreamPhysicalSortLimit)
                    && ((FlinkRelNode) node).getRelDetailedDescription().contains("strategy=[UpdateFastStrategy");
        }
        return ignoresRetractions && containsUpdatingWindow(node);
    }

    private static boolean hasFalse(boolean[] flags) {
        return IntStream.range(0, flags.length).anyMatch(i -> !flags[i]);
    }

    private static boolean containsUpdatingWindow(RelNode node) {
        if (node instanceof TableScan scan) {
            return scan.getTable() instanceof IntermediateRelTable shared && containsUpdatingWindow(shared.relNode());
        }
        return node instanceof StreamPhysicalLakeOverAggregate
                || (node instanceof StreamPhysicalOverAggregate over && !isByTimeAttribute(over))
                || node.getInputs().stream().anyMatch(UpdatingWindows::containsUpdatingWindow);
    }

    static boolean isByTimeAttribute(StreamPhysicalOverAggregate over) {
        return over.logicWindow().groups.stream()
                        .flatMap(group -> group.orderKeys.getKeys().stream().limit(1))
                        .anyMatch(key -> FlinkTypeFactory.isProctimeIndicatorType(
                                over.getRowType().getFieldList().get(key).getType()))
                || over.requireWatermark();
    }
}
