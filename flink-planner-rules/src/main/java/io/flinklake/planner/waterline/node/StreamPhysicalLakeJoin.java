package io.flinklake.planner.waterline.node;

import io.flinklake.planner.waterline.analysis.Band;
import io.flinklake.retention.JoinOperator;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.RelWriter;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.util.ImmutableBitSet;
import org.apache.flink.table.planner.plan.metadata.FlinkRelMetadataQuery;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalJoin;
import org.jspecify.annotations.Nullable;

/** The join on a time band that a waterline bounds. */
public final class StreamPhysicalLakeJoin extends StreamPhysicalJoin {
    private final RetentionSummary bound;
    private final Band band;
    private final @Nullable Integer probes;

    /** Creates the node. {@code probes} is the probe side of an as-of join; see {@link JoinOperator.Spec#asOf}. */
    public StreamPhysicalLakeJoin(
            Join like,
            RelTraitSet traits,
            RelNode left,
            RelNode right,
            RetentionSummary bound,
            Band band,
            @Nullable Integer probes) {
        super(like.getCluster(), traits, left, right, like.getCondition(), like.getJoinType(), like.getHints());
        this.bound = bound;
        this.band = band;
        this.probes = probes;
    }

    public Band band() {
        return band;
    }

    @Override
    public boolean requireWatermark() {
        return true;
    }

    @Override
    public Join copy(
            RelTraitSet traits,
            RexNode test,
            RelNode newLeft,
            RelNode newRight,
            JoinRelType kind,
            boolean semiJoinDone) {
        return new StreamPhysicalLakeJoin(this, traits, newLeft, newRight, bound, band, probes);
    }

    /**
     * Makes a copy equal to its original, which Flink's join never is. With mini-batches on, Flink 2.3 copies a node
     * that requires watermarks until the copy is equal, so planning would never end.
     */
    @Override
    public boolean deepEquals(@Nullable Object other) {
        return other instanceof StreamPhysicalLakeJoin join
                && deepEquals0(join)
                && bound.equals(join.bound)
                && band.equals(join.band)
                && Objects.equals(probes, join.probes);
    }

    @Override
    public int deepHashCode() {
        return deepHashCode0();
    }

    @Override
    public RelWriter explainTerms(RelWriter writer) {
        return bound.explain(super.explainTerms(writer));
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        JoinOperator.Spec spec = new JoinOperator.Spec(
                band.left().time(),
                band.right().time(),
                band.least(),
                band.most(),
                List.of(
                        rowKey(getLeft(), joinSpec().getLeftKeys()),
                        rowKey(getRight(), joinSpec().getRightKeys())),
                probes);
        return new StreamExecRetaining(this, bound.retention(), new JoinShape(joinSpec(), spec));
    }

    private List<Integer> rowKey(RelNode input, int[] joinKeys) {
        Set<ImmutableBitSet> keys = FlinkRelMetadataQuery.reuseOrCreate(
                        getCluster().getMetadataQuery())
                .getUpsertKeysInKeyGroupRange(input, joinKeys);
        return keys == null || keys.isEmpty()
                ? List.of()
                : Collections.min(keys, Comparator.comparingInt(ImmutableBitSet::cardinality))
                        .toList();
    }
}
