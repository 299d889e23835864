package io.flinklake.planner.pushdown;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.options.LakeJobOptions;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.LimitPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilityContext;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceWatermarkSpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** Small steps that make Flink's planning of lake scans complete and safe. */
public final class ScanAbilities {
    private ScanAbilities() {}

    /** {@code COUNT(*)} has no projection below it, so Flink would have the scan read every column. */
    public static RelNode projectUnderCounts(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof Aggregate aggregate)
                    || !RelOptUtil.getAllFields(aggregate).isEmpty()) {
                return node;
            }
            RelNode input = aggregate.getInput();
            if (LakeScans.tableOf(input instanceof Filter filter ? filter.getInput() : input) == null) {
                return node;
            }
            RexNode nothing = node.getCluster().getRexBuilder().makeExactLiteral(BigDecimal.ZERO);
            RelNode project = LogicalProject.create(input, List.of(), List.of(nothing), List.of("$f0"), Set.of());
            return node.copy(node.getTraitSet(), List.of(project));
        });
    }

    /** Flink pushes a limit only if it expects more rows than that, and an estimate can be far too low. */
    public static RelNode pushLimits(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            TableSourceTable table = node instanceof Sort ? LakeScans.tableOf(node.getInput(0)) : null;
            if (table == null
                    || !(node instanceof Sort sort && sort.getInput() instanceof FlinkLogicalTableSourceScan scan)
                    || !(sort.fetch instanceof RexLiteral
                            && sort.getCollation().getFieldCollations().isEmpty())
                    || Arrays.stream(table.abilitySpecs()).anyMatch(LimitPushDownSpec.class::isInstance)) {
                return node;
            }
            long offset = sort.offset == null ? 0 : RexLiteral.intValue(sort.offset);
            SourceAbilitySpec[] limit = {new LimitPushDownSpec(offset + RexLiteral.intValue(sort.fetch))};
            LakeTableSource source = ((LakeTableSource) table.tableSource()).copy();
            limit[0].apply(source, SourceAbilityContext.from(scan));
            RelNode limited = scan.copy(scan.getTraitSet(), table.copy(source, table.getStatistic(), limit));
            return node.copy(node.getTraitSet(), List.of(limited));
        });
    }

    /**
     * Keeps {@code COUNT(f(x))} out of lake scans. Flink's rule looks through the calculation between a count and its
     * scan, and offers the source the count of whichever column has the same position. All scans of the plan are
     * treated alike, since the planner takes those that print alike for one.
     */
    public static RelNode guardCounts(RelNode root, FlinkOptimizeContext context) {
        boolean hasCalcOverScan = LakeScans.nodes(root)
                .anyMatch(node -> node instanceof Calc calc && LakeScans.tableOf(calc.getInput()) != null);
        return hasCalcOverScan ? refuseColumnCounts(root, context) : root;
    }

    public static RelNode refuseColumnCounts(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> ScanNodes.withSource(node, LakeTableSource::withoutColumnCounts));
    }

    /**
     * Flink merges scans that differ only in their columns, and under a source watermark the merged scan loses its
     * rowtime. Mostly the scans may be merged: what acts on watermarks has a waterline's guard beneath it, which gives
     * the rowtime back.
     */
    public static RelNode keepRowtime(RelNode root, FlinkOptimizeContext context) {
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
