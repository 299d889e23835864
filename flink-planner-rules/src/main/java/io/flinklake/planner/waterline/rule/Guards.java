package io.flinklake.planner.waterline.rule;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantee;
import io.flinklake.planner.waterline.analysis.WaterlineGuarantees;
import io.flinklake.planner.waterline.analysis.Waterlines;
import io.flinklake.planner.waterline.node.Projections;
import io.flinklake.planner.waterline.node.StreamPhysicalWaterlineGuard;
import io.flinklake.retention.GuardOperator;
import java.util.List;
import java.util.Set;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.core.Union;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.nodes.calcite.WatermarkAssigner;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalChangelogNormalize;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalIntervalJoin;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalMiniBatchAssigner;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRel;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.trait.MiniBatchInterval;
import org.apache.flink.table.planner.plan.trait.MiniBatchIntervalTrait;
import org.apache.flink.table.planner.plan.trait.MiniBatchIntervalTraitDef;
import org.apache.flink.table.planner.plan.trait.MiniBatchMode;
import org.jspecify.annotations.Nullable;

/**
 * Adds a late-row guard above each table whose waterline some operator relies on. Other tables get none, so a late
 * change does not fail their streams.
 */
final class Guards {
    /**
     * What the operators downstream of a node do.
     *
     * @param relies one of them acts on watermarks
     * @param merges one of them forwards the watermark of one input while another input is idle
     * @param buffers one of them may buffer rows until its next mini-batch
     */
    private record Above(boolean relies, boolean merges, boolean buffers) {
        Above and(RelNode node) {
            boolean watches = node instanceof StreamPhysicalRel physical && physical.requireWatermark();
            boolean streams =
                    node instanceof Calc || node instanceof Exchange || node instanceof Union || node instanceof Sink;
            return new Above(
                    relies || watches,
                    merges || node instanceof Union || node instanceof StreamPhysicalIntervalJoin,
                    buffers || !streams);
        }
    }

    private final WaterlineGuarantees guarantees;
    private final WaterlineAnalysis analysis;

    Guards(WaterlineGuarantees guarantees, WaterlineAnalysis analysis) {
        this.guarantees = guarantees;
        this.analysis = analysis;
    }

    static boolean batchesByClock(RelNode node) {
        return interval(node).getMode() == MiniBatchMode.ProcTime;
    }

    RelNode addTo(RelNode root) {
        return visit(root, new Above(false, false, false));
    }

    /**
     * Switches a sub-plan that a statement set shares to event-time mini-batches, so that its watermarks survive. Flink
     * gives it the mini-batch mode of the last statement, even if another statement needs watermarks.
     */
    RelNode keepWatermarks(RelNode shared) {
        RelNode byWaterline = LakeScans.rewrite(shared, node -> {
            if (!(node instanceof StreamPhysicalMiniBatchAssigner) || !batchesByClock(node)) {
                return node;
            }
            MiniBatchInterval interval = new MiniBatchInterval(interval(node).getInterval(), MiniBatchMode.RowTime);
            return node.copy(node.getTraitSet().replace(new MiniBatchIntervalTrait(interval)), node.getInputs());
        });
        return analysis.of(byWaterline).finest(column -> column.waterline().isGuaranteedColumn()) == null
                ? shared
                : byWaterline;
    }

    private static MiniBatchInterval interval(RelNode node) {
        return node.getTraitSet().getTrait(MiniBatchIntervalTraitDef.INSTANCE()).getMiniBatchInterval();
    }

    private RelNode visit(RelNode node, Above above) {
        // Guard above a ChangelogNormalize, because the old images of updates exist only from there on.
        boolean isSource = node instanceof TableScan
                || node instanceof WatermarkAssigner
                || node instanceof StreamPhysicalChangelogNormalize;
        RelNode guarded = isSource && above.relies() ? guard(node, above) : null;
        if (guarded != null) {
            return guarded;
        }
        if (node instanceof TableScan scan && scan.getTable() instanceof IntermediateRelTable shared) {
            return batchesByWaterline(shared.relNode()) ? byClockAgain(node, above) : node;
        }
        Above below = above.and(node);
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> visit(input, below)).toList();
        if (inputs.equals(node.getInputs())) {
            return node;
        }
        RelNode copy = node.copy(node.getTraitSet(), inputs);
        return below.relies() ? byClockAgain(copy, above) : copy;
    }

    /**
     * Adds a processing-time mini-batch assigner for the operators above. A waterline can stand still while rows
     * change, so it must not be what triggers their mini-batches.
     */
    private static RelNode byClockAgain(RelNode node, Above above) {
        return !above.relies() && above.buffers() && batchesByClock(node)
                ? new StreamPhysicalMiniBatchAssigner(node.getCluster(), node.getTraitSet(), node)
                : node;
    }

    private boolean batchesByWaterline(RelNode node) {
        return node instanceof StreamPhysicalMiniBatchAssigner
                ? !batchesByClock(node) && guarantees.areReadBy(node)
                : node.getInputs().stream().anyMatch(this::batchesByWaterline);
    }

    private @Nullable RelNode guard(RelNode source, Above above) {
        Waterlines.Computed computed = analysis.of(source).computed();
        RelNode input = computed == null ? source : Projections.append(source, computed.expression());
        Waterlines.Column time =
                analysis.of(input).finest(column -> column.waterline().isGuaranteedColumn());
        if (time == null) {
            return null;
        }
        WaterlineGuarantee guarantee = time.waterline().guarantees().iterator().next();
        GuardOperator.Spec spec = new GuardOperator.Spec(
                guarantee.table(),
                guarantee.column(),
                time.field(),
                !guarantee.stored(),
                above.merges() && !guarantee.stored(),
                guarantees.dropLate(Set.of(guarantee)));
        RelNode guard = new StreamPhysicalWaterlineGuard(input.getTraitSet(), input, input.getRowType(), spec);
        return Projections.without(guard, time.field(), source.getRowType());
    }
}
