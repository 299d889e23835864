package io.flinklake.planner.changelog;

import io.flinklake.planner.LakeScans;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalDropUpdateBefore;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalTemporalJoin;

/**
 * Replaces Flink's DropUpdateBefore node by one that turns an update of the key into a delete and an insert. Flink's
 * node assumes that an update never changes the primary key, so the row under the old key would remain. Both are a
 * single stateless operator, so a job keeps its topology and can restore its savepoints.
 */
final class StreamPhysicalSplitKeyChanges extends StreamPhysicalDropUpdateBefore {
    private final int[] key;

    private StreamPhysicalSplitKeyChanges(RelTraitSet traits, RelNode input, int[] key) {
        super(input.getCluster(), traits, input);
        this.key = key;
    }

    static RelNode addTo(RelNode node) {
        if (node instanceof StreamPhysicalTemporalJoin join) {
            // Skip the versioned side: a delete there would carry the old row's time, and erase that past version.
            return join.copy(join.getTraitSet(), List.of(addTo(join.getLeft()), join.getRight()));
        }
        // A lake source already emits a key change as a delete and an insert.
        if (node instanceof StreamPhysicalDropUpdateBefore drop && LakeScans.tableOf(drop.getInput()) == null) {
            Optional<ImmutableBitSet> key =
                    UpsertSafety.upsertKeys(drop.getInput()).stream().min(Comparator.naturalOrder());
            return key.isEmpty()
                    ? node
                    : new StreamPhysicalSplitKeyChanges(
                            drop.getTraitSet(), drop.getInput(), key.get().toArray());
        }
        List<RelNode> inputs = node.getInputs().stream()
                .map(StreamPhysicalSplitKeyChanges::addTo)
                .toList();
        return inputs.equals(node.getInputs()) ? node : node.copy(node.getTraitSet(), inputs);
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new StreamPhysicalSplitKeyChanges(traits, inputs.get(0), key);
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new StreamExecSplitKeyChanges(this, key);
    }
}
