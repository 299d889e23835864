package io.flinklake.planner.changelog;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.OptimizerSteps;
import io.flinklake.planner.waterline.node.StreamPhysicalFence;
import io.flinklake.table.LakeTableSink;
import io.flinklake.table.Translation;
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
 * Keeps UPDATE_BEFORE where a statement on lake tables needs it. For a sink that takes upserts, Flink leaves it out as
 * far up the plan as it can, and further than is right. The sink cannot simply ask for it: Flink would then stop sorting
 * out changes that arrive out of order, and every job would change its shape, so that no savepoint would restore.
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
        Translation statement = Translation.of(context.getTableConfig());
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

    /** Inference copies the plan, but keeps its joins in their order. If it has not, all of them count as unsafe. */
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

    /** Flink asks a join for UPDATE_BEFORE if a fence stands above it, and the join then asks its inputs. */
    private static RelNode fence(RelNode node, Set<RelNode> joins) {
        List<RelNode> inputs =
                node.getInputs().stream().map(input -> fence(input, joins)).toList();
        RelNode copy = inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
        return joins.contains(node) ? StreamPhysicalFence.around(copy) : copy;
    }
}
