package io.flinklake.planner.changelog;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.OptimizerSteps;
import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.table.LakeTableSink;
import io.flinklake.table.StatementContext;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeProgram;
import org.apache.flink.table.planner.plan.optimize.program.FlinkStreamProgram;
import org.apache.flink.table.planner.plan.optimize.program.StreamOptimizeContext;

/**
 * Keeps UPDATE_BEFORE rows where a statement on lake tables needs them. For an upsert sink, Flink drops them as far
 * upstream as it can, even ahead of joins that need them.
 *
 * <p>The sink cannot simply request UPDATE_BEFORE. Flink would then no longer add the upsert materializer, which
 * repairs out-of-order changes. Every job's topology would also change, so that no savepoint could be restored.
 */
public final class ChangelogRules {
    private ChangelogRules() {}

    /** Wraps the step in which Flink infers changelog modes. */
    public static void addTo(OptimizerSteps<StreamOptimizeContext> program) {
        program.wrap(
                FlinkStreamProgram.PHYSICAL_REWRITE(), inference -> (root, context) -> infer(root, inference, context));
    }

    private static RelNode infer(
            RelNode root, FlinkOptimizeProgram<StreamOptimizeContext> inference, StreamOptimizeContext context) {
        StatementContext statement = StatementContext.of(context.getTableConfig());
        boolean writesLake =
                statement.writesLake() || (root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink);
        if (!writesLake && !statement.readsLake()) {
            return inference.optimize(root, context);
        }
        UpdatingTopOnes topOnes = new UpdatingTopOnes(plan -> inference.optimize(plan, context));
        RelNode inferred = topOnes.infer(root);
        Set<RelNode> fenced = Collections.newSetFromMap(new IdentityHashMap<>());
        while (fenced.addAll(unsafeJoins(root, inferred))) {
            inferred = topOnes.infer(fence(root, fenced));
        }
        if (!fenced.isEmpty()) {
            inferred = StreamPhysicalFence.removeAll(inferred);
            SavepointCheck.refuseUpsertJoins(context);
        }
        if (topOnes.matters(inferred)) {
            SavepointCheck.refuseTopOnes(context);
        }
        SavepointCheck.refuseRisingSums(inferred, context);
        return writesLake ? StreamPhysicalSplitKeyChanges.addTo(inferred) : inferred;
    }

    /**
     * Returns the joins of the original plan that need UPDATE_BEFORE. Inference copies the plan but keeps the order of
     * its joins, so they are matched by position. If their number differs and any is unsafe, all count as unsafe.
     */
    private static List<RelNode> unsafeJoins(RelNode root, RelNode inferred) {
        List<RelNode> before = joins(root).toList();
        List<RelNode> after = joins(inferred).toList();
        if (before.size() != after.size()) {
            return after.stream().anyMatch(UpsertSafety::needsUpdateBefore) ? before : List.of();
        }
        return IntStream.range(0, after.size())
                .filter(at -> UpsertSafety.needsUpdateBefore(after.get(at)))
                .mapToObj(before::get)
                .toList();
    }

    private static Stream<RelNode> joins(RelNode node) {
        return LakeScans.nodes(node).filter(UpsertSafety::isJoin);
    }

    /**
     * Puts a fence above each of these joins. The fence makes Flink request UPDATE_BEFORE from the join, which then
     * requests it from its inputs.
     */
    private static RelNode fence(RelNode node, Set<RelNode> joins) {
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> fence(input, joins)).toList();
        RelNode copy = inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
        return joins.contains(node) ? StreamPhysicalFence.around(copy) : copy;
    }
}
