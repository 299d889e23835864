package io.flinklake.planner.index;

import io.flinklake.planner.PlanAdvice;
import io.flinklake.planner.ScanNodes;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.SavepointSummary;
import io.flinklake.table.ScanAdvisor;
import io.flinklake.table.options.LakeJobOptions;
import io.flinklake.value.SortableValue;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.apache.calcite.plan.RelOptRule;
import org.apache.calcite.plan.RelOptRuleCall;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.flink.table.planner.plan.abilities.source.FilterPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilityContext;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceWatermarkSpec;
import org.apache.flink.table.planner.plan.abilities.source.WatermarkPushDownSpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalUnion;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.types.logical.RowType;

/**
 * Expands a backfill that has an IN list, or ORed equalities, on a prefix of its key into a union with one scan for
 * each value.
 *
 * <p>A branch is the same scan with the list replaced by one equality. The replacement is made in the pushed filters,
 * which a compiled plan stores. Values are deduplicated as the reader compares them, so no two branches emit the same
 * row or change.
 */
@SuppressWarnings("deprecation") // The replacement, RelRule, needs generated Config classes.
final class InExpansionRule extends RelOptRule {
    /** A list with more equalities is not examined. It would have too many values even if most were duplicates. */
    private static final int MAX_ARMS = 1024;

    private record Branch(RexNode equality, LakeTableSource source) {}

    /** An IN list among a scan's pushed filters, and the branches that can replace it. */
    private record Expansion(int filtersAt, RexNode list, List<Branch> branches) {
        boolean isIn(SavepointSummary savepoint) {
            return branches.stream()
                    .allMatch(branch -> branch.source().advisor().isIn(savepoint));
        }
    }

    private final int maxBranches;
    private final Supplier<Optional<SavepointSummary>> savepoint;

    InExpansionRule(int maxBranches, Supplier<Optional<SavepointSummary>> savepoint) {
        super(operand(FlinkLogicalTableSourceScan.class, none()), "LakeInExpansionRule");
        this.maxBranches = maxBranches;
        this.savepoint = savepoint;
    }

    /** Skips scans that emit watermarks, because a branch without rows could hold the watermark back for ever. */
    @Override
    public boolean matches(RelOptRuleCall call) {
        FlinkLogicalTableSourceScan scan = call.rel(0);
        List<SourceAbilitySpec> specs = List.of(scan.relOptTable().abilitySpecs());
        return maxBranches > 1
                && specs.stream()
                        .noneMatch(spec -> spec instanceof WatermarkPushDownSpec || spec instanceof SourceWatermarkSpec)
                && specs.stream()
                        .anyMatch(spec -> spec instanceof FilterPushDownSpec filters
                                && filters.getPredicates().stream().anyMatch(each -> each.isA(SqlKind.OR)));
    }

    @Override
    public void onMatch(RelOptRuleCall call) {
        FlinkLogicalTableSourceScan scan = call.rel(0);
        TableSourceTable table = scan.relOptTable();
        ScanAdvisor advisor = ((LakeTableSource) table.tableSource()).advisor();
        if (!advisor.mayBranch()) {
            return;
        }
        Optional<Expansion> chosen = advisor.branchColumn().flatMap(column -> worthwhile(table, column));
        savepoint
                .get()
                .map(saved -> asSaved(table, chosen, saved))
                .orElse(chosen)
                .ifPresent(expansion -> call.transformTo(union(scan, expansion), (old, fresh) -> fresh));
    }

    private Optional<Expansion> worthwhile(TableSourceTable table, ColumnRef column) {
        for (Expansion expansion : expansions(table, column)) {
            if (expansion.branches().size() <= maxBranches) {
                return Optional.of(expansion);
            }
            PlanAdvice.note(
                    table,
                    "The %s values of '%s' stay in one scan, as '%s' is %s."
                            .formatted(
                                    expansion.branches().size(),
                                    column.name(),
                                    LakeJobOptions.MAX_BRANCHES.key(),
                                    maxBranches));
        }
        return Optional.empty();
    }

    /**
     * Returns the expansion that matches the savepoint. The cost-based choice depends on the table's rows and indexes,
     * but a restored job must keep its topology. State of release 0.1.0 records no filters, so it can only show that
     * the job had too few streams for a union.
     */
    private static Optional<Expansion> asSaved(
            TableSourceTable table, Optional<Expansion> chosen, SavepointSummary saved) {
        ScanAdvisor whole = ((LakeTableSource) table.tableSource()).advisor();
        if (whole.isIn(saved)) {
            return chosen.filter(expansion -> expansion.isIn(saved));
        }
        return whole.testedColumns().stream()
                .flatMap(column -> expansions(table, column).stream())
                .filter(expansion -> expansion.isIn(saved))
                .findFirst()
                .or(() -> chosen.filter(expansion ->
                        expansion.branches().size() <= saved.streams().size()));
    }

    private static List<Expansion> expansions(TableSourceTable table, ColumnRef column) {
        List<Expansion> expansions = new ArrayList<>();
        SourceAbilitySpec[] specs = table.abilitySpecs();
        RowType rowType = (RowType) table.contextResolvedTable()
                .getResolvedSchema()
                .toPhysicalRowDataType()
                .getLogicalType();
        for (int at = 0; at < specs.length; at++) {
            if (specs[at] instanceof FilterPushDownSpec filters) {
                SourceAbilityContext context =
                        new SourceAbilityContext(table.flinkContext(), table.flinkTypeFactory(), rowType);
                for (RexNode list : filters.getPredicates()) {
                    List<Branch> branches = branches(list, column, (LakeTableSource) table.tableSource(), context);
                    if (branches.size() > 1) {
                        expansions.add(new Expansion(at, list, branches));
                    }
                }
            }
            rowType = specs[at].getProducedType().orElse(rowType);
        }
        return expansions;
    }

    /** Returns one branch for each value, or none unless every term is an equality on the column or always false. */
    private static List<Branch> branches(
            RexNode list, ColumnRef column, LakeTableSource source, SourceAbilityContext context) {
        List<RexNode> arms = RelOptUtil.disjunctions(list);
        if (arms.size() < 2 || arms.size() > MAX_ARMS) {
            return List.of();
        }
        Map<SortableValue, Branch> byValue = new TreeMap<>();
        for (RexNode arm : arms) {
            Filter exact = source.exactFilterOf(blank -> FilterPushDownSpec.apply(List.of(arm), blank, context));
            if (Filter.none().equals(exact)) {
                continue;
            }
            List<SortableValue> value = arm.isA(SqlKind.EQUALS)
                            && exact instanceof Filter.In in
                            && in.column().equals(column)
                            && !in.matchesNull()
                    ? in.values().points(1)
                    : null;
            if (exact == null || value == null) {
                return List.of();
            }
            source.narrowedTo(exact)
                    .ifPresent(narrowed -> byValue.putIfAbsent(value.get(0), new Branch(arm, narrowed)));
        }
        return List.copyOf(byValue.values());
    }

    private static RelNode union(FlinkLogicalTableSourceScan scan, Expansion expansion) {
        TableSourceTable table = scan.relOptTable();
        int filtersAt = expansion.filtersAt();
        List<RelNode> scans = new ArrayList<>();
        for (Branch branch : expansion.branches()) {
            SourceAbilitySpec[] specs = table.abilitySpecs().clone();
            specs[filtersAt] = new FilterPushDownSpec(((FilterPushDownSpec) specs[filtersAt])
                    .getPredicates().stream()
                            .map(predicate -> predicate.equals(expansion.list()) ? branch.equality() : predicate)
                            .toList());
            List<RelHint> hints = ScanNodes.withIndexRanges(
                    scan.getHints(),
                    () -> branch.source().advisor().chooseIndexes(true).ranges());
            scans.add(new FlinkLogicalTableSourceScan(
                    scan.getCluster(),
                    scan.getTraitSet(),
                    hints,
                    table.replace(branch.source(), table.getRowType(), specs),
                    false));
        }
        return FlinkLogicalUnion.create(scans, true);
    }
}
