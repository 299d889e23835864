package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.table.options.LakeJobOptions;
import java.util.Arrays;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.SourceWatermarkSpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Keeps scans with a source watermark from being merged, where that would lose their rowtime attribute. Flink merges
 * scans that differ only in their columns, and the merged scan has no rowtime. Usually that is harmless: each operator
 * that needs watermarks has a waterline guard beneath it, which restores the rowtime.
 */
public final class MergedScanRowtime {
    private MergedScanRowtime() {}

    public static RelNode keep(RelNode root, FlinkOptimizeContext context) {
        boolean emitsRowtime = root.getRowType().getFieldList().stream()
                .anyMatch(field -> FlinkTypeFactory.isRowtimeIndicatorType(field.getType()));
        if (!emitsRowtime && context.getTableConfig().get(LakeJobOptions.RETENTION)) {
            return root;
        }
        return LakeScans.rewrite(root, node -> {
            TableSourceTable table = LakeScans.tableOf(node);
            if (table == null
                    || !(node instanceof FlinkLogicalTableSourceScan scan)
                    || Arrays.stream(table.abilitySpecs()).noneMatch(SourceWatermarkSpec.class::isInstance)) {
                return node;
            }
            return scan.copy(scan.getTraitSet(), ScanNodes.keptApart(table));
        });
    }
}
