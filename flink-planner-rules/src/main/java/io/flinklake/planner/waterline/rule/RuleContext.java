package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.PlanAdvice;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantee;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantees;
import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.RetentionSummary;
import io.flinklake.planner.workaround.TopOnes;
import io.flinklake.retention.Retention;
import io.flinklake.retention.RowList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.FlinkRelNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRel;
import org.apache.flink.table.planner.plan.optimize.program.FlinkChangelogModeInferenceProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;
import org.apache.flink.table.planner.plan.utils.ChangelogPlanUtils;
import org.jspecify.annotations.Nullable;

/**
 * The context shared by the retention rules. It answers their questions about an input, builds their retentions, and
 * reports why they leave a node unbounded.
 */
final class RuleContext {
    final WaterlineAnalysis analysis;
    final TimeExposure exposure;
    private final WaterlineGuarantees guarantees;
    private final StreamOptimizeContext context;

    RuleContext(WaterlineGuarantees guarantees, WaterlineAnalysis analysis, StreamOptimizeContext context) {
        this.guarantees = guarantees;
        this.analysis = analysis;
        this.exposure = new TimeExposure(analysis);
        this.context = context;
    }

    /** Whether a node emits updates or deletes. It uses Flink's inference, corrected for mistaken Top-1 nodes. */
    boolean updates(RelNode node) {
        RelNode inferred = new FlinkChangelogModeInferenceProgram().optimize(node, context);
        return !ChangelogPlanUtils.isInsertOnly((StreamPhysicalRel) inferred)
                || LakeScans.nodes(inferred).anyMatch(TopOnes::isMistaken);
    }

    /**
     * Builds an operator's retention and its description for EXPLAIN.
     *
     * @param lists the operator's row lists, each with its label in EXPLAIN, which may be empty
     * @param times the columns by which the rows of those lists freeze
     */
    RetentionSummary bound(
            RelNode input,
            List<Map.Entry<String, RowList>> lists,
            List<Waterlines.Column> times,
            Waterlines.@Nullable Column closing) {
        Set<WaterlineGuarantee> relied = Stream.concat(times.stream(), Stream.ofNullable(closing))
                .flatMap(column -> column.waterline().guarantees().stream())
                .collect(Collectors.toSet());
        List<String> rules = new ArrayList<>();
        if (!times.isEmpty()) {
            lists.forEach(
                    list -> rules.add((list.getKey() + " " + list.getValue().describe()).strip()));
        }
        if (closing != null) {
            rules.add("closed by " + input.getRowType().getFieldNames().get(closing.field()));
        }
        return new RetentionSummary(
                new Retention(
                        lists.stream().map(Map.Entry::getValue).toList(),
                        closing == null ? null : closing.time(),
                        relied.stream()
                                .map(WaterlineGuarantee::table)
                                .distinct()
                                .sorted()
                                .toList(),
                        guarantees.dropLate(relied)),
                rules.isEmpty() ? null : String.join(", ", rules));
    }

    /** Records plan advice on why a node's state is not bounded, and returns the node unchanged. */
    static RelNode leaveUnbounded(RelNode node, String why) {
        PlanAdvice.note((FlinkRelNode) node, "no waterline bounds its state, as " + why + ".");
        return node;
    }

    /** Leaves a node unbounded because its input has no waterline. The advice names the node at which it was lost. */
    RelNode leaveForMissingWaterline(RelNode node, RelNode input) {
        RelNode end = input;
        while (end.getInputs().size() == 1 && isBare(end.getInput(0))) {
            end = end.getInput(0);
        }
        return leaveUnbounded(
                node,
                end.getInputs().isEmpty()
                        ? "its input reads a table without one"
                        : "no column of " + ((FlinkRelNode) end).getRelDetailedDescription() + " has one");
    }

    private boolean isBare(RelNode node) {
        Waterlines waterlines = analysis.of(exposure.expose(node));
        return waterlines.finest() == null;
    }
}
