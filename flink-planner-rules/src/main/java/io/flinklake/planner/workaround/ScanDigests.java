package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.planner.ScanNodes;
import io.flinklake.table.StatementContext;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rel.logical.LogicalTableScan;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexProgram;
import org.apache.calcite.rex.RexProgramBuilder;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Makes the digests of different lake scans and lookups differ. Flink merges plan nodes that have the same digest,
 * which is roughly their line in EXPLAIN.
 *
 * <p>A scan's digest has the table's name, the hints, and the pushed filters, columns, limit and aggregates, with
 * columns given by name. {@link ScanNodes} adds time travel, the chosen index and the role as the target of a change.
 * This class handles the remaining cases: one table name with two definitions, column names that are ambiguous when
 * printed, and lookups, whose digest has no hints at all.
 */
public final class ScanDigests {
    private static final Pattern LITERAL = Pattern.compile("-?\\d[\\d.]*|true|false|null|(_UTF-16LE)?'.*");

    private ScanDigests() {}

    public static RelNode setScansApart(RelNode root, FlinkOptimizeContext context) {
        StatementContext statement = StatementContext.of(context.getTableConfig());
        return LakeScans.rewriteWithSubqueries(root, node -> {
            TableSourceTable table = LakeScans.tableOf(node);
            if (table == null || !(node instanceof LogicalTableScan scan)) {
                return node;
            }
            statement.noteLakeScan();
            // A scan with ambiguous names gets a unique digest, so neither it nor any node above it is merged.
            Object identity = hasAmbiguousNames(scan.getRowType()) ? scan.getId() : definition(table);
            int variant = statement.variantNumber(table.getNames() + " " + scan.getHints(), identity);
            return variant == 0 ? scan : ScanNodes.asVariant(scan, variant);
        });
    }

    /**
     * Returns what identifies a table's definition. Its name is not enough: a program can redefine a temporary table
     * between creating two Table objects from it.
     */
    private static Object definition(TableSourceTable table) {
        ResolvedCatalogTable declared = table.contextResolvedTable().getResolvedTable();
        return List.of(
                declared.getOptions(),
                declared.getResolvedSchema().toSourceRowDataType(),
                declared.getResolvedSchema().getPrimaryKey());
    }

    /** Whether a column is named like a literal, like the path of a field, or like a list of other columns. */
    private static boolean hasAmbiguousNames(RelDataType row) {
        List<String> names = new ArrayList<>();
        addPaths("", row, names);
        return names.stream().distinct().count() < names.size()
                || row.getFieldNames().stream()
                        .anyMatch(name -> LITERAL.matcher(name).matches()
                                || (name.contains(", ") && names.containsAll(List.of(name.split(", ")))));
    }

    private static void addPaths(String prefix, RelDataType row, List<String> paths) {
        for (RelDataTypeField field : row.getFieldList()) {
            paths.add(prefix + field.getName());
            if (field.getType().isStruct()) {
                addPaths(prefix + field.getName() + ".", field.getType(), paths);
            }
        }
    }

    /**
     * Makes the digests of lookups with different hints differ. For the table side, a lookup's digest shows only the
     * columns and the condition. We therefore add an always-true condition that is different for each set of hints. It
     * uses CHAR_LENGTH, because a simpler one would be folded away.
     */
    public static RelNode setLookupsApart(RelNode root, FlinkOptimizeContext context) {
        return LakeScans.rewrite(root, node -> {
            if (!(node instanceof Snapshot lookup)
                    || !FlinkTypeFactory.isProctimeIndicatorType(
                            lookup.getPeriod().getType())) {
                return node;
            }
            RelNode side = lookup.getInput();
            RelNode input = side instanceof Calc calc ? calc.getInput() : side;
            if (LakeScans.tableOf(input) == null
                    || ((TableScan) input).getHints().isEmpty()) {
                return node;
            }
            int variant = StatementContext.of(context.getTableConfig())
                    .variantNumber("lookups", ((TableScan) input).getHints().toString());
            RexBuilder builder = node.getCluster().getRexBuilder();
            RexNode length =
                    builder.makeCall(SqlStdOperatorTable.CHAR_LENGTH, builder.makeLiteral("hints " + (variant + 1)));
            RexProgramBuilder program = RexProgramBuilder.forProgram(
                    side instanceof Calc calc ? calc.getProgram() : RexProgram.createIdentity(input.getRowType()),
                    builder,
                    true);
            program.addCondition(builder.makeCall(
                    SqlStdOperatorTable.GREATER_THAN, length, builder.makeZeroLiteral(length.getType())));
            return lookup.copy(lookup.getTraitSet(), List.of(FlinkLogicalCalc.create(input, program.getProgram())));
        });
    }
}
