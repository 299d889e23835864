package io.flinklake.planner.pushdown;

import io.flinklake.planner.LakeScans;
import io.flinklake.table.LakeTableSource;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Aggregate;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Sort;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.plan.abilities.source.LimitPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilityContext;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.optimize.program.BatchOptimizeContext;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** Pushes the projections and limits into lake scans that Flink's own rules miss. */
public final class ScanAbilities {
    private ScanAbilities() {}

    /** Adds a constant projection under {@code COUNT(*)}. Without one, Flink has the scan read every column. */
    public static RelNode projectUnderCounts(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof Aggregate aggregate)
                    || !RelOptUtil.getAllFields(aggregate).isEmpty()) {
                return node;
            }
            RelNode input = aggregate.getInput();
            // In a stream, the columns that a join keeps are part of its state, and so must stay as they are.
            boolean isInBatch = context instanceof BatchOptimizeContext
                    && input.getRowType().getFieldCount() > 1
                    && LakeScans.touchesLake(input);
            if (!isInBatch && LakeScans.tableOf(input instanceof Filter filter ? filter.getInput() : input) == null) {
                return node;
            }
            RexNode nothing = node.getCluster().getRexBuilder().makeExactLiteral(BigDecimal.ZERO);
            RelNode project = LogicalProject.create(input, List.of(), List.of(nothing), List.of("$f0"), Set.of());
            return node.copy(node.getTraitSet(), List.of(project));
        });
    }

    /**
     * Pushes down limits regardless of estimates. Flink pushes a limit only if it expects more rows than that, and its
     * estimate can be far too low.
     */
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
}
