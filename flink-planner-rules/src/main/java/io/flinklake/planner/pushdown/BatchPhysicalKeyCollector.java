package io.flinklake.planner.pushdown;

import java.util.Arrays;
import java.util.List;
import org.apache.calcite.plan.RelTraitSet;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.exec.ExecNode;
import org.apache.flink.table.planner.plan.nodes.exec.InputProperty;
import org.apache.flink.table.planner.plan.nodes.exec.batch.BatchExecDynamicFilteringDataCollector;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalDynamicFilteringDataCollector;
import org.apache.flink.table.planner.utils.ShortcutUtils;

/**
 * Flink's collector of join keys for dynamic filtering, changed to pass its fields as a plain Java list. Flink's own
 * list cannot be deserialized on a cluster without Scala.
 */
final class BatchPhysicalKeyCollector extends BatchPhysicalDynamicFilteringDataCollector {
    BatchPhysicalKeyCollector(RelTraitSet traits, RelNode input, int[] keys) {
        super(
                input.getCluster(),
                traits,
                input,
                ((FlinkTypeFactory) input.getCluster().getTypeFactory()).projectStructType(input.getRowType(), keys),
                keys);
    }

    @Override
    public RelNode copy(RelTraitSet traits, List<RelNode> inputs) {
        return new BatchPhysicalKeyCollector(traits, inputs.get(0), dynamicFilteringFieldIndices());
    }

    @Override
    public ExecNode<?> translateToExecNode() {
        return new BatchExecDynamicFilteringDataCollector(
                Arrays.stream(dynamicFilteringFieldIndices()).boxed().toList(),
                ShortcutUtils.unwrapTableConfig(this),
                InputProperty.DEFAULT,
                FlinkTypeFactory.toLogicalRowType(getRowType()),
                getRelDetailedDescription());
    }
}
