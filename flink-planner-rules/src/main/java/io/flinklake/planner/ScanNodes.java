package io.flinklake.planner;

import io.flinklake.index.IndexChoice;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.options.LakeOptions;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.planner.hint.FlinkHints;
import org.apache.flink.table.planner.plan.abilities.source.FilterPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Attaches the parts of a scan's plan to Flink's nodes. Each part has to reach three places: the node's source, which runs
 * it; the node's digest, since Flink merges nodes whose digests are equal; and whatever Flink makes the source anew from, for
 * a merged scan or a compiled plan. Flink's formats are closed, so no part can have a field of its own there.
 *
 * <table>
 *   <caption>How each part travels</caption>
 *   <tr><th>Part<th>In the digest as<th>Restored from
 *   <tr><td>Columns, filter, limit, aggregates<td>Flink's ability specs<td>The same specs
 *   <tr><td>Time travel, indexes<td>A hint<td>The table's options
 *   <tr><td>The role as a change's target<td>A hint<td>The position column, which only a target reads
 *   <tr><td>Join keys, whole-file deletes<td>Nothing: they are set last, on a target<td>Nothing: no such scan is merged
 * </table>
 */
public final class ScanNodes {
    private static final String AS_OF = LakeOptions.SCAN_AS_OF.key();
    private static final String INDEX_USE = "use";
    private static final String INDEX_RANGES = "ranges";

    private ScanNodes() {}

    public static LogicalTableScan withTable(LogicalTableScan scan, TableSourceTable table) {
        return new LogicalTableScan(scan.getCluster(), scan.getTraitSet(), scan.getHints(), table);
    }

    public static TableSourceTable withSource(TableSourceTable table, LakeTableSource source) {
        return table.copy(source, table.getStatistic(), new SourceAbilitySpec[0]);
    }

    /** The node with its source replaced, if it is a logical or a batch scan of a lake table. */
    public static RelNode withSource(RelNode node, UnaryOperator<LakeTableSource> change) {
        TableSourceTable table = LakeScans.tableOf(node);
        if (table == null) {
            return node;
        }
        TableSourceTable changed = withSource(table, change.apply((LakeTableSource) table.tableSource()));
        return node instanceof BatchPhysicalTableSourceScan scan
                ? scan.copy(scan.getTraitSet(), changed)
                : withTable((LogicalTableScan) node, changed);
    }

    /** Whether {@link #atTime} has been applied to the scan. */
    public static boolean hasTime(TableScan scan) {
        return hasHint(scan, AS_OF);
    }

    /** Whether the table's own options say that it is read at this time, as when its catalog was asked for the past. */
    public static boolean isDeclaredAt(TableSourceTable table, long millis) {
        return Long.toString(millis)
                .equals(table.contextResolvedTable()
                        .getResolvedTable()
                        .getOptions()
                        .get(AS_OF));
    }

    /** The scan of a lake table as it was at a time, in milliseconds since 1970. */
    public static LogicalTableScan atTime(LogicalTableScan scan, TableSourceTable table, long millis) {
        String time = Long.toString(millis);
        TableSourceTable past = isDeclaredAt(table, millis)
                ? table
                : table.copy(
                        ((LakeTableSource) table.tableSource()).asOf(millis),
                        withOption(table.contextResolvedTable(), AS_OF, time),
                        table.getRowType(),
                        new SourceAbilitySpec[0]);
        return withHint(withTable(scan, past), AS_OF, time);
    }

    /** Whether {@link #withIndexes} has been applied to the scan. */
    public static boolean hasIndexes(TableScan scan) {
        return hasHint(scan, INDEX_USE);
    }

    public static FlinkLogicalTableSourceScan withIndexes(FlinkLogicalTableSourceScan scan, IndexChoice choice) {
        TableSourceTable table = scan.relOptTable();
        String names = String.join(",", choice.names());
        ContextResolvedTable stored = table.contextResolvedTable();
        TableSourceTable chosen = table.copy(
                ((LakeTableSource) table.tableSource()).withIndexes(choice.names()),
                // A copy would lose its anonymity, by which Flink knows not to ask for its name.
                stored.isAnonymous() ? stored : withOption(stored, LakeOptions.SCAN_INDEX.key(), names),
                table.getRowType(),
                new SourceAbilitySpec[0]);
        RelHint shown = RelHint.builder(FlinkHints.HINT_NAME_OPTIONS)
                .hintOption("index", names)
                .hintOption(INDEX_USE, choice.use().name().toLowerCase(Locale.ROOT))
                .hintOption(INDEX_RANGES, choice.ranges())
                .build();
        return new FlinkLogicalTableSourceScan(
                scan.getCluster(),
                scan.getTraitSet(),
                hintsWith(scan, shown),
                chosen,
                scan.eventTimeSnapshotRequired());
    }

    /** The hints of a scan whose filter has been narrowed, with the key ranges that it now reads of its index. */
    public static List<RelHint> withIndexRanges(List<RelHint> hints, Supplier<String> ranges) {
        return hints.stream()
                .map(hint -> {
                    if (!hint.kvOptions.containsKey(INDEX_USE)) {
                        return hint;
                    }
                    Map<String, String> options = new LinkedHashMap<>(hint.kvOptions);
                    options.put(INDEX_RANGES, ranges.get());
                    return RelHint.builder(hint.hintName).hintOptions(options).build();
                })
                .toList();
    }

    /** Keeps the scan that finds the rows of a DELETE, UPDATE or MERGE apart from a subquery on the same table. */
    public static LogicalTableScan asTarget(LogicalTableScan scan) {
        return withHint(scan, "lake.role", "target");
    }

    /** Keeps a scan apart from those that print alike and have another number. */
    public static LogicalTableScan asVariant(LogicalTableScan scan, int number) {
        return withHint(scan, "lake.variant", Integer.toString(number));
    }

    /** Keeps a scan from being merged with one of other columns. Flink merges none that has a filter after its projection. */
    public static TableSourceTable keptApart(TableSourceTable table) {
        // A copy of the table would put the empty filter in the place of the real one.
        SourceAbilitySpec[] specs = Arrays.copyOf(table.abilitySpecs(), table.abilitySpecs().length + 1);
        specs[specs.length - 1] = new FilterPushDownSpec(List.of());
        return table.replace(table.tableSource(), table.getRowType(), specs);
    }

    private static ContextResolvedTable withOption(ContextResolvedTable table, String key, String value) {
        Map<String, String> options = new HashMap<>(table.getResolvedTable().getOptions());
        options.put(key, value);
        return table.copy(options);
    }

    /** Flink has applied a scan's OPTIONS hints by now, so a further one changes only the digest. */
    private static LogicalTableScan withHint(LogicalTableScan scan, String key, String value) {
        return (LogicalTableScan) scan.withHints(hintsWith(
                scan,
                RelHint.builder(FlinkHints.HINT_NAME_OPTIONS)
                        .hintOption(key, value)
                        .build()));
    }

    private static List<RelHint> hintsWith(TableScan scan, RelHint further) {
        return Stream.concat(scan.getHints().stream(), Stream.of(further)).toList();
    }

    private static boolean hasHint(TableScan scan, String key) {
        return scan.getHints().stream().anyMatch(hint -> hint.kvOptions.containsKey(key));
    }
}
