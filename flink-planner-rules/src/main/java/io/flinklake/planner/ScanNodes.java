package io.flinklake.planner;

import io.flinklake.index.IndexChoice;
import io.flinklake.table.LakeTableSource;
import io.flinklake.table.StatementContext;
import io.flinklake.table.options.LakeOptions;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.hint.RelHint;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.plan.stats.TableStats;
import org.apache.flink.table.planner.hint.FlinkHints;
import org.apache.flink.table.planner.plan.abilities.source.FilterPushDownSpec;
import org.apache.flink.table.planner.plan.abilities.source.SourceAbilitySpec;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalTableSourceScan;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalDynamicFilteringTableSourceScan;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalTableSourceScan;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.planner.plan.stats.FlinkStatistic;
import org.apache.flink.table.planner.plan.utils.FlinkRelOptUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;

/**
 * Attaches the parts of a scan's plan, such as its filter or index, to Flink's scan nodes. Each part must reach three
 * places: the node's source, which executes it; the node's digest, because Flink merges nodes with equal digests; and
 * the data from which Flink recreates the source for a merged scan or a compiled plan. Flink's formats cannot be
 * extended, so each part has to be encoded in something that they already store.
 *
 * <table>
 *   <caption>How each part is encoded</caption>
 *   <tr><th>Part<th>In the digest as<th>Restored from
 *   <tr><td>Columns, filter, limit, aggregates<td>Flink's ability specs<td>The same specs
 *   <tr><td>Time travel, indexes<td>A hint<td>The table's options
 *   <tr><td>Being the target of a DELETE, UPDATE or MERGE<td>A hint<td>The position column, which only a target reads
 *   <tr><td>A condition, stages, join keys<td>A hint<td>Nothing: only equal scans are merged, and no compiled plan has them
 *   <tr><td>Whole-file deletes<td>Nothing: they are set last, on a target<td>Nothing: no such scan is merged
 * </table>
 */
public final class ScanNodes {
    private static final String AS_OF = LakeOptions.SCAN_AS_OF.key();
    private static final String VECTORIZED = "VECTORIZED";
    private static final String JOIN_KEYS = "JOIN_KEYS";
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

    /**
     * Whether the table's options already select this time, as they do when the catalog has resolved the time travel.
     */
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

    /** Keeps a scan apart from those beneath OVER windows with other constants. */
    public static LogicalTableScan beneathWindow(LogicalTableScan scan, int number) {
        return withHint(scan, "lake.window", Integer.toString(number));
    }

    /** Keeps a scan apart from those beneath sorts that place NULL elsewhere. */
    public static LogicalTableScan beneathNullOrder(LogicalTableScan scan, int number) {
        return withHint(scan, "lake.nulls", Integer.toString(number));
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
                // An anonymous table is not copied: the copy would not be anonymous, and Flink would ask for its name.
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

    /** The scan of a lookup join's table, made to offer an asynchronous lookup. */
    public static FlinkLogicalTableSourceScan withAsyncLookup(FlinkLogicalTableSourceScan scan) {
        TableSourceTable table = scan.relOptTable();
        ContextResolvedTable stored = table.contextResolvedTable();
        TableSourceTable async = table.copy(
                ((LakeTableSource) table.tableSource()).withAsyncLookup(),
                stored.isAnonymous() ? stored : withOption(stored, LakeOptions.LOOKUP_ASYNC.key(), "true"),
                table.getRowType(),
                new SourceAbilitySpec[0]);
        return new FlinkLogicalTableSourceScan(
                scan.getCluster(), scan.getTraitSet(), scan.getHints(), async, scan.eventTimeSnapshotRequired());
    }

    /** Updates the index key ranges that a scan's hints show, after its filter has been narrowed. */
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

    /**
     * Gives the target scan of a DELETE, UPDATE or MERGE its own digest, so that Flink does not merge it with a
     * subquery's scan of the same table.
     */
    public static LogicalTableScan asTarget(LogicalTableScan scan) {
        return withHint(scan, "lake.role", "target");
    }

    /**
     * A batch scan whose source runs stages, and so emits other columns and fewer rows.
     *
     * @param steps what EXPLAIN shows
     * @param identity is equal for scans that emit the same rows. The text of the steps leaves too much out for that
     */
    public static RelNode fused(
            BatchPhysicalTableSourceScan scan,
            LakeTableSource source,
            RelDataType row,
            double rowCount,
            String steps,
            Object identity) {
        int variant = StatementContext.of(ShortcutUtils.unwrapTableConfig(scan)).variantNumber(steps, identity);

        TableSourceTable table = scan.tableSourceTable()
                .copy(source, row, new SourceAbilitySpec[0])
                .copy(FlinkStatistic.builder()
                        .tableStats(new TableStats(Math.round(rowCount)))
                        .build());
        return new BatchPhysicalTableSourceScan(
                scan.getCluster(), scan.getTraitSet(), hintsWith(scan, shown(VECTORIZED, steps, variant)), table);
    }

    /** A batch scan that waits for the keys of a join, which must match the given fields. */
    public static RelNode narrowed(
            BatchPhysicalTableSourceScan scan, LakeTableSource source, RelNode keys, List<Integer> fields) {
        String names =
                fields.stream().map(scan.getRowType().getFieldNames()::get).collect(Collectors.joining(", "));
        int variant = StatementContext.of(ShortcutUtils.unwrapTableConfig(scan))
                .variantNumber(
                        JOIN_KEYS + names,
                        List.of(FlinkRelOptUtil.getDigest(scan), FlinkRelOptUtil.getDigest(keys), fields));
        return new BatchPhysicalDynamicFilteringTableSourceScan(
                scan.getCluster(),
                scan.getTraitSet(),
                hintsWith(scan, shown(JOIN_KEYS, names, variant)),
                withSource(scan.tableSourceTable(), source),
                keys,
                fields);
    }

    private static RelHint shown(String name, String text, int variant) {
        return RelHint.builder(name)
                .hintOption(variant == 0 ? text : text + " #" + variant)
                .build();
    }

    /** Adds a variant number to a scan's digest, so that Flink does not merge different scans that print alike. */
    public static LogicalTableScan asVariant(LogicalTableScan scan, int number) {
        return withHint(scan, "lake.variant", Integer.toString(number));
    }

    /**
     * Prevents Flink from merging a scan with one that reads other columns. Flink does not merge a scan that has a
     * filter spec after its projection, so this appends an empty one.
     */
    public static TableSourceTable keptApart(TableSourceTable table) {
        // Append by hand: TableSourceTable.copy would replace the real filter spec with the empty one.
        SourceAbilitySpec[] specs = Arrays.copyOf(table.abilitySpecs(), table.abilitySpecs().length + 1);
        specs[specs.length - 1] = new FilterPushDownSpec(List.of());
        return table.replace(table.tableSource(), table.getRowType(), specs);
    }

    private static ContextResolvedTable withOption(ContextResolvedTable table, String key, String value) {
        Map<String, String> options = new HashMap<>(table.getResolvedTable().getOptions());
        options.put(key, value);
        return table.copy(options);
    }

    /** Adds an OPTIONS hint. Flink has already applied the scan's hints, so this one changes only the digest. */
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
