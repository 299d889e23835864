package io.flinklake.planner.changelog;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.workaround.TopOnes;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.apache.calcite.rel.RelCollation;
import org.apache.calcite.rel.RelCollations;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Exchange;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalRank;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalSink;

/**
 * Makes Flink's changelog inference see that a Top-1 updates its rows. Over insert-only input, Flink treats every Top-1
 * as an insert-only "keep the first row by time", unless its order is a single descending column. We therefore give an
 * affected Top-1 that order during inference, and restore its real order afterwards.
 */
final class UpdatingTopOnes {
    private final UnaryOperator<RelNode> inference;

    /** The real orders of the affected nodes, by position among the plan's Top-Ns. Inference keeps those positions. */
    private final Map<Integer, RelCollation> orders = new HashMap<>();

    UpdatingTopOnes(UnaryOperator<RelNode> inference) {
        this.inference = inference;
    }

    RelNode infer(RelNode root) {
        while (true) {
            Map<Integer, RelCollation> disguises = new HashMap<>();
            orders.keySet()
                    .forEach(at -> disguises.put(
                            at, RelCollations.of(new RelFieldCollation(0, RelFieldCollation.Direction.DESCENDING))));
            RelNode inferred = inference.apply(withOrders(root, disguises, new AtomicInteger()));
            List<StreamPhysicalRank> ranks = ranks(inferred);
            // Correct the lowest Top-1 first: once it emits updates, Flink infers the ones above it correctly.
            int at = ranks.size() - 1;
            while (at >= 0 && (orders.containsKey(at) || !TopOnes.isMistaken(ranks.get(at)))) {
                at--;
            }
            if (at < 0) {
                return withOrders(inferred, orders, new AtomicInteger());
            }
            orders.put(at, ranks.get(at).orderKey());
        }
    }

    /**
     * Whether Flink's wrong inference would have changed the result. It would not if the Top-1's rows go straight to an
     * upsert sink with the same key.
     */
    boolean matters(RelNode inferred) {
        if (orders.isEmpty()) {
            return false;
        } else if (orders.size() > 1 || !(inferred instanceof StreamPhysicalSink sink) || sink.upsertMaterialize()) {
            return true;
        }
        RelNode node = inferred.getInput(0);
        while (node instanceof Exchange
                || (node instanceof Calc calc && calc.getProgram().getCondition() == null)) {
            node = node.getInput(0);
        }
        return !(isFlinksRank(node) && orders.containsKey(0));
    }

    private static List<StreamPhysicalRank> ranks(RelNode root) {
        return LakeScans.nodes(root)
                .filter(UpdatingTopOnes::isFlinksRank)
                .map(StreamPhysicalRank.class::cast)
                .toList();
    }

    /** Matches Flink's own class only. Our waterline-bounded subclass corrects the inference itself. */
    private static boolean isFlinksRank(RelNode node) {
        return node.getClass() == StreamPhysicalRank.class;
    }

    private static RelNode withOrders(RelNode node, Map<Integer, RelCollation> orders, AtomicInteger position) {
        RelCollation order = isFlinksRank(node) ? orders.get(position.getAndIncrement()) : null;
        List<RelNode> inputs = node.getInputs().stream()
                .map(input -> withOrders(input, orders, position))
                .toList();
        if (order == null) {
            return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
        }
        StreamPhysicalRank rank = (StreamPhysicalRank) node;
        return new StreamPhysicalRank(
                rank.getCluster(),
                rank.getTraitSet(),
                inputs.get(0),
                rank.partitionKey(),
                order,
                rank.rankType(),
                rank.rankRange(),
                rank.rankNumberType(),
                rank.outputRankNumber(),
                rank.rankStrategy(),
                rank.sortOnRowTime());
    }
}
