package io.flinklake.planner.workaround;

import io.flinklake.planner.LakeScans;
import io.flinklake.table.LakeTableSink;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Filter;
import org.apache.calcite.rel.core.Project;
import org.apache.calcite.rel.core.RelFactories;
import org.apache.calcite.rel.core.Union;
import org.apache.calcite.rel.core.Values;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.calcite.util.NlsString;
import org.apache.flink.table.planner.functions.sql.FlinkSqlOperatorTable;
import org.apache.flink.table.planner.plan.nodes.calcite.Sink;
import org.apache.flink.table.planner.plan.optimize.program.FlinkOptimizeContext;
import org.jspecify.annotations.Nullable;

/**
 * Makes the rows of a VALUES list reach a lake table with a primary key in the written order. Unless the list has only
 * plain literals, Flink plans it as a union of its rows, which arrive in any order. We select each row by its number
 * instead. A list whose keys plainly differ keeps Flink's plan, to which a statement set's savepoint refers.
 */
public final class ValuesOrder {
    private ValuesOrder() {}

    public static RelNode keep(RelNode root, FlinkOptimizeContext context) {
        if (!(root instanceof Sink sink && sink.tableSink() instanceof LakeTableSink)) {
            return root;
        }
        RelNode source = sink.getInput();
        RexBuilder builder = root.getCluster().getRexBuilder();
        List<RexNode> key = IntStream.of(
                        sink.contextResolvedTable().getResolvedSchema().getPrimaryKeyIndexes())
                .filter(column -> column < sink.getInput().getRowType().getFieldCount())
                .<RexNode>mapToObj(column -> builder.makeInputRef(sink.getInput(), column))
                .toList();
        while (source instanceof Project || source instanceof Filter) {
            key = source instanceof Project project ? RelOptUtil.pushPastProject(key, project) : key;
            source = source.getInput(0);
        }
        List<List<? extends RexNode>> rows = new ArrayList<>();
        if (key.isEmpty() || !(source instanceof Union union) || !addRows(union, rows) || areDistinct(key, rows)) {
            return root;
        }
        return LakeScans.rewrite(root, node -> node.equals(union) ? inOrder(union, rows) : node);
    }

    /** Collects the rows of a VALUES list. Returns false if the node is anything else. */
    private static boolean addRows(RelNode node, List<List<? extends RexNode>> rows) {
        if (node instanceof Union union) {
            return union.all && union.getInputs().stream().allMatch(input -> addRows(input, rows));
        } else if (node instanceof Values values) {
            rows.addAll(values.getTuples());
            return true;
        }
        return node instanceof Project project
                && project.getInput() instanceof Values input
                && input.getTuples().size() == 1
                && !project.containsOver()
                && !RexUtil.SubQueryFinder.containsSubQuery(project)
                && RelOptUtil.InputFinder.bits(project.getProjects(), null).isEmpty()
                && rows.add(project.getProjects());
    }

    private static boolean areDistinct(List<RexNode> key, List<List<? extends RexNode>> rows) {
        Set<List<@Nullable Object>> seen = new HashSet<>();
        for (List<? extends RexNode> row : rows) {
            List<@Nullable Object> values = new ArrayList<>();
            key.forEach(column -> values.add(
                    withoutLosslessCasts(column) instanceof RexInputRef field
                            ? numberOrText(row.get(field.getIndex()))
                            : null));
            if (values.contains(null) || !seen.add(values)) {
                return false;
            }
        }
        return true;
    }

    private static @Nullable Object numberOrText(RexNode cell) {
        Object value = withoutLosslessCasts(cell) instanceof RexLiteral literal ? literal.getValue() : null;
        if (value instanceof BigDecimal number) {
            return number.stripTrailingZeros();
        }
        return value instanceof NlsString text ? text.getValue().stripTrailing() : null;
    }

    private static RexNode withoutLosslessCasts(RexNode node) {
        return RexUtil.isLosslessCast(node)
                ? withoutLosslessCasts(((RexCall) node).getOperands().get(0))
                : node;
    }

    private static RelNode inOrder(Union union, List<List<? extends RexNode>> rows) {
        RexBuilder builder = union.getCluster().getRexBuilder();
        RelNode numbers = RelFactories.LOGICAL_BUILDER
                .create(union.getCluster(), null)
                .values(
                        new String[] {"row_index"},
                        IntStream.rangeClosed(1, rows.size()).boxed().toArray())
                .build();
        List<RexNode> columns = union.getRowType().getFieldList().stream()
                .map(field -> select(
                        builder,
                        builder.makeInputRef(numbers, 0),
                        rows.stream()
                                .map(row -> builder.ensureType(field.getType(), row.get(field.getIndex()), false))
                                .toList(),
                        field.getType()))
                .toList();
        return LogicalProject.create(numbers, List.of(), columns, union.getRowType(), Set.of());
    }

    /** Picks a column's cell from an array. Flink would take minutes to generate the code for a long CASE. */
    private static RexNode select(RexBuilder builder, RexNode number, List<RexNode> cells, RelDataType type) {
        RelDataTypeFactory types = builder.getTypeFactory();
        // Flink's code for an element of a TINYINT or SMALLINT array does not compile.
        RelDataType element = SqlTypeUtil.isIntType(type)
                ? types.createTypeWithNullability(types.createSqlType(SqlTypeName.BIGINT), type.isNullable())
                : type;
        RexNode cell = cells.stream().allMatch(cells.get(0)::equals)
                ? cells.get(0)
                : builder.makeCall(
                        SqlStdOperatorTable.ITEM,
                        builder.makeCall(
                                types.createArrayType(element, -1),
                                FlinkSqlOperatorTable.ARRAY_VALUE_CONSTRUCTOR,
                                cells.stream()
                                        .map(each -> builder.ensureType(element, each, false))
                                        .toList()),
                        number);
        return cell.getType().equals(type) ? cell : builder.makeAbstractCast(type, cell, false);
    }
}
