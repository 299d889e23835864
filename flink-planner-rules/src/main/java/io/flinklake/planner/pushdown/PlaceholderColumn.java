package io.flinklake.planner.pushdown;

import io.flinklake.planner.LakeScans;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.table.LakeTableSource;
import java.util.List;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.flink.table.planner.plan.abilities.source.LimitPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.ProjectPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.ReadingMetadataSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.utils.TypeConversions;
import org.jspecify.annotations.Nullable;

/**
 * Replaces the placeholder column of a scan. Where a query needs no column, as for {@code COUNT(*)}, Flink projects the
 * table's first one. This step picks a column that the filter reads anyway, which saves reading the first column and
 * lets an index on the filter's columns be a covering index.
 */
public final class PlaceholderColumn {
    private PlaceholderColumn() {}

    public static RelNode replace(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            if (node instanceof Aggregate aggregate
                    && RelOptUtil.getAllFields(aggregate).isEmpty()) {
                RelNode scan = withTestedColumn(aggregate.getInput());
                return scan == null ? node : node.copy(node.getTraitSet(), List.of(scan));
            }
            if (node instanceof Calc calc) {
                RexProgram program = calc.getProgram();
                List<RexNode> projects = program.expandList(program.getProjectList());
                RexNode condition =
                        program.getCondition() == null ? null : program.expandLocalRef(program.getCondition());
                RelNode scan = RelOptUtil.InputFinder.bits(projects, condition).isEmpty()
                        ? withTestedColumn(calc.getInput())
                        : null;
                return scan == null
                        ? node
                        : calc.copy(
                                calc.getTraitSet(),
                                scan,
                                RexProgram.create(
                                        scan.getRowType(),
                                        projects,
                                        condition,
                                        calc.getRowType(),
                                        calc.getCluster().getRexBuilder()));
            }
            return node;
        });
    }

    /**
     * Returns the scan projected to a column that its filter tests. Returns null unless the node scans exactly one
     * column of a lake table, and nothing that was pushed down depends on which column that is.
     */
    private static @Nullable RelNode withTestedColumn(RelNode node) {
        TableSourceTable table = LakeScans.tableOf(node);
        if (table == null
                || !(node instanceof FlinkLogicalTableSourceScan scan)
                || node.getRowType().getFieldCount() != 1) {
            return null;
        }
        LakeTableSource source = ((LakeTableSource) table.tableSource()).copy();
        ColumnRef column = source.testedColumn().orElse(null);
        if (column == null) {
            return null;
        }
        int[][] path = {{column.path().get(0)}};
        RowType produced = new RowType(false, List.of(new RowType.RowField(column.name(), column.type())));
        SourceAbilitySpec[] specs = table.abilitySpecs().clone();
        boolean projected = false;
        for (int i = 0; i < specs.length; i++) {
            if (specs[i] instanceof ProjectPushDownSpec && !projected) {
                specs[i] = new ProjectPushDownSpec(path, produced);
                projected = true;
            } else if (specs[i] instanceof ReadingMetadataSpec metadata
                    && projected
                    && metadata.getMetadataKeys().isEmpty()) {
                specs[i] = new ReadingMetadataSpec(List.of(), produced);
            } else if (projected && !(specs[i] instanceof LimitPushDownSpec)) {
                return null;
            }
        }
        if (!projected) {
            return null;
        }
        source.applyProjection(path, TypeConversions.fromLogicalToDataType(produced));
        return scan.copy(
                scan.getTraitSet(),
                table.replace(source, table.flinkTypeFactory().buildRelNodeRowType(produced), specs));
    }
}
