package io.flinklake.planner.pushdown;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.planner.condition.SealedCondition;
import io.flinklake.planner.expression.TimeRanges;
import io.flinklake.predicate.Filter;
import io.flinklake.table.ConditionConverter;
import io.flinklake.table.LakeTableSource;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.logical.LogicalFilter;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.logical.LogicalSnapshot;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.SqlFunction;
import org.apache.calcite.sql.SqlOperator;
import org.apache.flink.table.api.config.OptimizerConfigOptions;
import org.apache.flink.table.connector.source.abilities.SupportsFilterPushDown;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.abilities.source.FilterPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilityContext;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.calcite.LogicalWatermarkAssigner;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.planner.plan.utils.RexNodeToExpressionConverter;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import scala.Option;

/**
 * Pushes filters into lake scans in place of Flink's rule, which overflows the stack on an IN list of a thousand
 * values, and rebuilds the remaining conditions. Here long lists become balanced trees, and conditions that the source
 * does not take over stay exactly as they were. One instance serves one run of the optimizer.
 */
public final class FilterPushDown {
    /** Placeholder statistics. They keep Flink from asking a source for statistics before its filters are pushed. */
    private final TableStats pending = new TableStats(1_000_000);

    /**
     * Hides lake scans from Flink's filter push-down rule, which skips a scan that has a filter spec, even an empty
     * one.
     */
    public RelNode reserveScans(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            TableSourceTable table = LakeScans.tableOf(node);
            if (table == null || !(node instanceof LogicalTableScan scan) || hasFilterSpec(table)) {
                return node;
            }
            SourceAbilitySpec[] none = {new FilterPushDownSpec(List.of())};
            return ScanNodes.withTable(scan, table.copy(table.tableSource(), withStats(table, pending), none));
        });
    }

    public RelNode push(RelNode root, FlinkOptimizeContext context) {
        RelNode pushed = LakeScans.rewrite(root, node -> {
            if (node instanceof LogicalFilter filter
                    && (filter.getInput() instanceof LogicalWatermarkAssigner || isLookup(filter.getInput()))) {
                return filter.copy(
                        filter.getTraitSet(), List.of(pushThrough(filter.getInput(), filter.getCondition(), context)));
            }
            TableSourceTable table = node instanceof LogicalFilter ? LakeScans.tableOf(node.getInput(0)) : null;
            return table != null && node.getInput(0) instanceof LogicalTableScan scan && isReserved(table)
                    ? push((LogicalFilter) node, scan, table, context)
                    : node;
        });
        boolean asks =
                context.getTableConfig().get(OptimizerConfigOptions.TABLE_OPTIMIZER_SOURCE_REPORT_STATISTICS_ENABLED);
        return LakeScans.rewrite(pushed, node -> {
            TableSourceTable table = LakeScans.tableOf(node);
            if (table == null || !(node instanceof LogicalTableScan scan) || !awaitsStats(table)) {
                return node;
            }
            TableStats stats = asks ? ((LakeTableSource) table.tableSource()).reportStatistics() : TableStats.UNKNOWN;
            return ScanNodes.withTable(scan, table.copy(withStats(table, stats)));
        });
    }

    /**
     * Pushes a condition past a lookup's snapshot, a watermark assigner and computed columns into the scan. The filter
     * also stays where it is, because Flink pushes a watermark into the source only if no filter lies between the two.
     */
    private RelNode pushThrough(RelNode node, RexNode condition, FlinkOptimizeContext context) {
        RexBuilder builder = node.getCluster().getRexBuilder();
        RexNode below;
        if (node instanceof LogicalWatermarkAssigner) {
            // Retype the column references: below the assigner, the rowtime column is a plain timestamp.
            below = condition.accept(new RexShuttle() {
                @Override
                public RexNode visitInputRef(RexInputRef field) {
                    return builder.makeInputRef(node.getInput(0), field.getIndex());
                }
            });
        } else if (isLookup(node)) {
            below = condition;
        } else if (node instanceof LogicalProject project && !project.containsOver()) {
            below = RelOptUtil.pushPastProject(condition, project);
        } else {
            TableSourceTable table = LakeScans.tableOf(node);
            if (table == null || !(node instanceof LogicalTableScan scan) || !isReserved(table)) {
                return node;
            }
            RelNode pushed =
                    push(LogicalFilter.create(scan, RexUtil.flatten(builder, condition)), scan, table, context);
            return pushed instanceof LogicalFilter ? pushed.getInput(0) : pushed;
        }
        RelNode input = pushThrough(node.getInput(0), below, context);
        return input.equals(node.getInput(0)) ? node : node.copy(node.getTraitSet(), List.of(input));
    }

    private RelNode push(
            LogicalFilter filter, LogicalTableScan scan, TableSourceTable table, FlinkOptimizeContext context) {
        RexBuilder builder = scan.getCluster().getRexBuilder();
        LakeTableSource source = ((LakeTableSource) table.tableSource()).copy();
        SourceAbilitySpec[] specs = table.abilitySpecs().clone();
        List<RexNode> accepted = new ArrayList<>(((FilterPushDownSpec) specs[specs.length - 1]).getPredicates());
        int acceptedBefore = accepted.size();
        List<RexNode> remaining = new ArrayList<>();
        for (RexNode conjunct : RelOptUtil.conjunctions(filter.getCondition())) {
            RexNode offered = SealedCondition.balanced(
                    RexUtil.expandSearch(builder, null, SealedCondition.open(conjunct, builder)), builder);
            if (accepted.contains(offered)
                    || isMisread(offered)
                    || asExpression(offered, scan.getRowType(), builder, context)
                            .isEmpty()) {
                remaining.add(conjunct);
                continue;
            }
            SupportsFilterPushDown.Result result =
                    FilterPushDownSpec.apply(List.of(offered), source, SourceAbilityContext.from(scan));
            if (!result.getAcceptedFilters().isEmpty()) {
                accepted.add(offered);
            }
            if (!result.getRemainingFilters().isEmpty()) {
                remaining.add(conjunct);
            }
        }
        // A stream's filter identifies its state, so its ranges are applied in another way: see BackfillConditions.
        for (Filter.In ranges :
                table.isStreamingMode() ? List.<Filter.In>of() : TimeRanges.impliedBy(remaining, scan, source)) {
            RexNode implied = SealedCondition.balanced(TimeRanges.toCondition(ranges, scan, source), builder);
            if (!accepted.contains(implied)
                    && !FilterPushDownSpec.apply(List.of(implied), source, SourceAbilityContext.from(scan))
                            .getAcceptedFilters()
                            .isEmpty()) {
                accepted.add(implied);
            }
        }
        if (accepted.size() == acceptedBefore) {
            return filter;
        }
        specs[specs.length - 1] = new FilterPushDownSpec(accepted);
        TableSourceTable filtered = table.replace(source, table.getRowType(), specs);
        RelNode newScan = ScanNodes.withTable(scan, filtered.copy(withStats(table, pending)));
        return remaining.isEmpty()
                ? newScan
                : filter.copy(filter.getTraitSet(), newScan, RexUtil.composeConjunction(builder, remaining));
    }

    /**
     * Whether the node is the table side of a processing-time lookup join. An event-time temporal join must not be
     * filtered early, because a row that fails the filter still ends the previous version.
     */
    private static boolean isLookup(RelNode node) {
        return node instanceof LogicalSnapshot snapshot
                && FlinkTypeFactory.isProctimeIndicatorType(snapshot.getPeriod().getType());
    }

    /**
     * Whether Flink's expression converter would mistranslate the expression. It takes a field of a function's result
     * for a column among the function's arguments. It also looks a function up by its name without underscores, and so
     * takes a user-defined {@code is_null} for IS NULL.
     */
    private static boolean isMisread(RexNode expression) {
        if (expression instanceof RexFieldAccess access) {
            RexNode row = access.getReferenceExpr();
            return row instanceof RexFieldAccess ? isMisread(row) : !(row instanceof RexInputRef);
        }
        return expression instanceof RexCall call
                && (passesForAnother(call.getOperator())
                        || call.getOperands().stream().anyMatch(FilterPushDown::isMisread));
    }

    private static boolean passesForAnother(SqlOperator operator) {
        return operator instanceof SqlFunction
                && !operator.isName("CAST", true)
                && ConditionConverter.understands(operator.getName().replaceAll("[\\s_]", ""));
    }

    /**
     * Converts a condition with Flink's converter, or returns empty if that fails. The converter may also throw, on
     * literals and field accesses that it does not expect.
     */
    static Optional<ResolvedExpression> asExpression(
            RexNode condition, RelDataType row, RexBuilder builder, FlinkOptimizeContext context) {
        RexNodeToExpressionConverter converter = new RexNodeToExpressionConverter(
                builder,
                row.getFieldNames().toArray(new String[0]),
                context.getFunctionCatalog(),
                context.getCatalogManager(),
                Option.apply(row));
        try {
            return JavaScalaConversionUtil.toJava(condition.accept(converter));
        } catch (RuntimeException e) {
            return Optional.empty();
        }
    }

    @SuppressWarnings("ReferenceEquality") // Only that very object is the placeholder.
    private boolean awaitsStats(TableSourceTable table) {
        return table.getStatistic().getTableStats() == pending;
    }

    private static boolean hasFilterSpec(TableSourceTable table) {
        return Arrays.stream(table.abilitySpecs()).anyMatch(FilterPushDownSpec.class::isInstance);
    }

    /** Whether the filter spec is the scan's last ability spec, so that more filters can still be added to it. */
    private static boolean isReserved(TableSourceTable table) {
        SourceAbilitySpec[] specs = table.abilitySpecs();
        return specs.length > 0 && specs[specs.length - 1] instanceof FilterPushDownSpec;
    }

    private static FlinkStatistic withStats(TableSourceTable table, TableStats stats) {
        return FlinkStatistic.builder()
                .statistic(table.getStatistic())
                .tableStats(stats)
                .build();
    }
}
