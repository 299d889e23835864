package io.flinklake.planner.waterline.analysis;

import io.flinklake.table.LakeTableSource;
import io.flinklake.table.options.LakeJobOptions;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.TableScan;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.ObjectIdentifier;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.apache.flink.table.catalog.WatermarkSpec;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.planner.calcite.FlinkContext;
import org.apache.flink.table.planner.plan.schema.IntermediateRelTable;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/** Which tables of a session have a waterline, and what the job does with their late rows. */
public final class WaterlineGuarantees {
    private static final Pattern NAME = Pattern.compile("(?:`[^`]*`|[^`,])+");
    private static final Pattern PART = Pattern.compile("((?:`[^`]*`)+)|([^`.\\s]+)");

    private final Set<ObjectIdentifier> named = new HashSet<>();
    private final boolean dropsLate;

    public WaterlineGuarantees(FlinkContext context) {
        TableConfig session = context.getTableConfig();
        dropsLate = session.get(LakeJobOptions.WATERLINE_ON_LATE) == LakeJobOptions.LateChange.DROP;
        for (String names : session.get(LakeJobOptions.WATERLINE_TABLES)) {
            NAME.matcher(names)
                    .results()
                    .map(MatchResult::group)
                    .filter(name -> !name.isBlank())
                    .forEach(name -> named.add(context.getCatalogManager().qualifyIdentifier(parse(name))));
        }
    }

    /** Returns the table's guarantee, or null if it has no waterline. */
    public @Nullable WaterlineGuarantee of(TableSourceTable table) {
        ObjectIdentifier name = table.contextResolvedTable().getIdentifier();
        Optional<String> stored = table.tableSource() instanceof LakeTableSource lake && !lake.retractsExpiredRows()
                ? lake.waterlineColumn()
                : Optional.empty();
        if ((stored.isEmpty() && !named.contains(name)) || !(table.tableSource() instanceof ScanTableSource source)) {
            return null;
        }
        List<WatermarkSpec> watermarks =
                table.contextResolvedTable().getResolvedSchema().getWatermarkSpecs();
        if (watermarks.isEmpty()) {
            throw new ValidationException(
                    "Invalid option '%s': table %s has no WATERMARK that could be its waterline. Declare one, or take the table off the list."
                            .formatted(LakeJobOptions.WATERLINE_TABLES.key(), name.asSummaryString()));
        }
        return new WaterlineGuarantee(
                name.asSummaryString(),
                watermarks.get(0).getRowtimeAttribute(),
                stored.isPresent(),
                source.getChangelogMode().containsOnly(RowKind.INSERT),
                source instanceof LakeTableSource own && own.skipsFrozenChanges());
    }

    /** Whether a plan reads a table with a waterline. */
    public boolean areReadBy(RelNode node) {
        return tables(node).map(this::of).filter(Objects::nonNull).count() > 0;
    }

    /**
     * Whether late rows of these tables are dropped. Dropping is refused for a table with updates or deletes, because
     * losing half of an update would corrupt the result, unless that table has asked to skip its frozen changes.
     */
    public boolean dropLate(Collection<WaterlineGuarantee> guarantees) {
        for (WaterlineGuarantee guarantee : guarantees) {
            if (dropsLate && !guarantee.insertOnly() && !guarantee.skipsFrozenChanges()) {
                throw new ValidationException(
                        "Invalid value 'drop' for option '%s': table %s has updates or deletes, and only inserts can be dropped. Use 'fail'."
                                .formatted(LakeJobOptions.WATERLINE_ON_LATE.key(), guarantee.table()));
            }
        }
        return dropsLate || guarantees.stream().anyMatch(WaterlineGuarantee::skipsFrozenChanges);
    }

    /** Returns the tables that a plan scans, including those in sub-plans that a statement set shares. */
    public static Stream<TableSourceTable> tables(RelNode node) {
        if (!(node instanceof TableScan scan)) {
            return node.getInputs().stream().flatMap(WaterlineGuarantees::tables);
        }
        return scan.getTable() instanceof IntermediateRelTable shared
                ? tables(shared.relNode())
                : Stream.ofNullable(scan.getTable().unwrap(TableSourceTable.class));
    }

    private static UnresolvedIdentifier parse(String name) {
        List<String> parts = PART.matcher(name)
                .results()
                .map(part -> part.group(1) == null
                        ? part.group()
                        : part.group().substring(1, part.group().length() - 1).replace("``", "`"))
                .toList();
        if (parts.isEmpty() || parts.size() > 3 || parts.stream().anyMatch(String::isBlank)) {
            throw new ValidationException(
                    "Invalid name '%s' in option '%s'. Use table, database.table or catalog.database.table, with commas between names."
                            .formatted(name, LakeJobOptions.WATERLINE_TABLES.key()));
        }
        return UnresolvedIdentifier.of(parts);
    }
}
