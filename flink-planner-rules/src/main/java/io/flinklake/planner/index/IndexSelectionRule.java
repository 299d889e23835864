package io.flinklake.planner.index;

import io.flinklake.index.IndexChoice;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.options.LakeOptions;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptRule;
import org.apache.calcite.plan.RelOptRuleCall;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/** Has a scan read from a covering index, or by the bitmaps of some indexes, where the cost model finds that cheapest. */
@SuppressWarnings("deprecation") // The newer base class needs generated configurations.
final class IndexSelectionRule extends RelOptRule {
    private static final String USE = "use";

    private final IndexChoice.Use use;
    private final Function<TableSourceTable, IndexChoice> chooser;

    IndexSelectionRule(IndexChoice.Use use, Function<TableSourceTable, IndexChoice> chooser) {
        super(operand(FlinkLogicalTableSourceScan.class, none()), "LakeIndexSelectionRule_" + use);
        this.use = use;
        this.chooser = chooser;
    }

    @Override
    public boolean matches(RelOptRuleCall call) {
        FlinkLogicalTableSourceScan scan = call.rel(0);
        return scan.getHints().stream().noneMatch(hint -> hint.kvOptions.containsKey(USE))
                && chooser.apply(scan.relOptTable()).use() == use;
    }

    /**
     * The choice goes into the table's options, from which Flink makes the source anew for a compiled plan or a shared
     * scan. The hint shows it, and keeps scans with different choices apart.
     */
    @Override
    public void onMatch(RelOptRuleCall call) {
        FlinkLogicalTableSourceScan scan = call.rel(0);
        TableSourceTable table = scan.relOptTable();
        IndexChoice choice = chooser.apply(table);
        String names = String.join(",", choice.names());
        ContextResolvedTable stored = table.contextResolvedTable();
        Map<String, String> options = new HashMap<>(stored.getResolvedTable().getOptions());
        options.put(LakeOptions.SCAN_INDEX.key(), names);
        TableSourceTable chosen = table.copy(
                ((LakeTableSource) table.tableSource()).withIndexes(choice.names()),
                // A copy would lose its anonymity, by which Flink knows not to ask for its name.
                stored.isAnonymous() ? stored : stored.copy(options),
                table.getRowType(),
                new SourceAbilitySpec[0]);
        RelHint shown = RelHint.builder("OPTIONS")
                .hintOption("index", names)
                .hintOption(USE, use.name().toLowerCase(Locale.ROOT))
                .hintOption("ranges", choice.ranges())
                .build();
        List<RelHint> hints =
                Stream.concat(scan.getHints().stream(), Stream.of(shown)).toList();
        call.transformTo(
                new FlinkLogicalTableSourceScan(
                        scan.getCluster(), scan.getTraitSet(), hints, chosen, scan.eventTimeSnapshotRequired()),
                (old, fresh) -> fresh);
    }

    /** The hints of a scan that has been narrowed, with its own ranges. */
    static List<RelHint> withRanges(List<RelHint> hints, Supplier<String> ranges) {
        return hints.stream()
                .map(hint -> {
                    if (!hint.kvOptions.containsKey(USE)) {
                        return hint;
                    }
                    Map<String, String> options = new LinkedHashMap<>(hint.kvOptions);
                    options.put("ranges", ranges.get());
                    return RelHint.builder(hint.hintName).hintOptions(options).build();
                })
                .toList();
    }
}
