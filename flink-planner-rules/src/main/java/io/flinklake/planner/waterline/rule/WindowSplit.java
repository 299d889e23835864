package io.flinklake.planner.waterline.rule;

import static java.util.Objects.requireNonNull;

import io.flinklake.planner.waterline.node.OverWindow;
import io.flinklake.planner.waterline.node.Projections;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Window;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rel.type.RelDataTypeField;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlAggFunction;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalCalc;
import org.apache.flink.table.planner.plan.nodes.logical.FlinkLogicalOverAggregate;

/**
 * Rewrites a node with OVER windows into a chain of single-window nodes on plain timestamps. In the chain, each LAG and
 * LEAD reads columns of its own result type. Windows with a LEAD come last, because they lose the waterline.
 */
final class WindowSplit {
    private final FlinkLogicalOverAggregate window;
    private final RexBuilder builder;
    private final int inputCount;

    /** The input's columns, and after them the operands that had to be cast. */
    private final List<RexNode> columns;

    private WindowSplit(FlinkLogicalOverAggregate window) {
        this.window = window;
        this.builder = window.getCluster().getRexBuilder();
        this.inputCount = window.getInput().getRowType().getFieldCount();
        this.columns = Projections.fields(window.getInput());
        columns.replaceAll(field -> cast(field, TimeAttributes.plain(builder, field.getType())));
    }

    static RelNode apply(FlinkLogicalOverAggregate window, boolean updating) {
        List<OverWindow> parts = window.groups.stream()
                .map(group -> new OverWindow(window, group))
                .toList();
        boolean flinkBounds = !updating && parts.size() == 1 && parts.get(0).suitsFlinksTimeOperator();
        boolean concernsUs = parts.stream().anyMatch(part -> part.hasShifts() || part.isOrderedByTime());
        return flinkBounds || !concernsUs || parts.stream().anyMatch(part -> part.whyUnsupported() != null)
                ? window
                : new WindowSplit(window).chain();
    }

    private RelNode chain() {
        Map<Window.RexWinAggCall, List<RexNode>> operands = new HashMap<>();
        window.groups.forEach(group -> group.aggCalls.forEach(call -> operands.put(call, operands(call))));
        RelNode input = window.getInput();
        List<String> names = new ArrayList<>(input.getRowType().getFieldNames());
        IntStream.range(inputCount, columns.size()).forEach(field -> names.add("$operand" + field));
        RelNode top = FlinkLogicalCalc.create(input, Projections.program(input, columns, names, null));

        Map<Window.Group, Integer> firstResult = new HashMap<>();
        for (Window.Group group : window.groups.stream()
                .sorted(Comparator.comparing(each -> !new OverWindow(window, each).looksOnlyBack()))
                .toList()) {
            firstResult.put(group, top.getRowType().getFieldCount());
            top = single(top, group, operands);
        }

        List<RexNode> projects = new ArrayList<>(Projections.fields(top).subList(0, inputCount));
        for (Window.Group group : window.groups) {
            int first = requireNonNull(firstResult.get(group));
            projects.addAll(Projections.fields(top).subList(first, first + group.aggCalls.size()));
        }
        for (RelDataTypeField field : window.getRowType().getFieldList()) {
            RexNode value = projects.get(field.getIndex());
            if (!value.getType().equals(field.getType())) {
                projects.set(field.getIndex(), TimeAttributes.materialized(builder, value, field.getType()));
            }
        }
        return FlinkLogicalCalc.create(
                top, Projections.program(top, projects, window.getRowType().getFieldNames(), null));
    }

    /** Returns a call's operands. The value and the default of a LAG or LEAD are cast, and added as columns. */
    private List<RexNode> operands(Window.RexWinAggCall call) {
        List<RexNode> operands = new ArrayList<>(call.getOperands());
        for (int i = 0; OverWindow.isShift(call) && i < operands.size(); i += 2) {
            int field = ((RexInputRef) operands.get(i)).getIndex();
            RexNode value = field < inputCount ? columns.get(field) : window.constants.get(field - inputCount);
            RelDataType type = builder.getTypeFactory()
                    .createTypeWithNullability(
                            TimeAttributes.plain(builder, call.getType()),
                            value.getType().isNullable());
            RexNode column = cast(value, type);
            if (!columns.contains(column)) {
                columns.add(column);
            }
            operands.set(i, column);
        }
        return operands;
    }

    private RelNode single(RelNode input, Window.Group group, Map<Window.RexWinAggCall, List<RexNode>> operands) {
        // A Window node indexes its constants after its input's columns, so they shift when the input grows.
        RexShuttle renumber = new RexShuttle() {
            @Override
            public RexNode visitInputRef(RexInputRef field) {
                return field.getIndex() < inputCount
                        ? builder.makeInputRef(input, field.getIndex())
                        : new RexInputRef(
                                field.getIndex()
                                        - inputCount
                                        + input.getRowType().getFieldCount(),
                                field.getType());
            }
        };
        RelDataTypeFactory.Builder type = builder.getTypeFactory().builder();
        type.addAll(input.getRowType().getFieldList());
        List<Window.RexWinAggCall> calls = new ArrayList<>();
        for (Window.RexWinAggCall call : group.aggCalls) {
            List<RexNode> moved = new ArrayList<>(requireNonNull(operands.get(call)));
            for (int i = 0; i < moved.size(); i++) {
                boolean isColumn = OverWindow.isShift(call) && i != 1;
                moved.set(
                        i,
                        isColumn
                                ? builder.makeInputRef(input, columns.indexOf(moved.get(i)))
                                : moved.get(i).accept(renumber));
            }
            RelDataType result = TimeAttributes.plain(builder, call.getType());
            type.add("w" + input.getRowType().getFieldCount() + "$o" + calls.size(), result);
            calls.add(new Window.RexWinAggCall(
                    (SqlAggFunction) call.getOperator(), result, moved, calls.size(), call.distinct, call.ignoreNulls));
        }
        Window.Group moved = new Window.Group(
                group.keys,
                group.isRows,
                group.lowerBound.accept(renumber),
                group.upperBound.accept(renumber),
                group.orderKeys,
                calls);
        return new FlinkLogicalOverAggregate(
                window.getCluster(),
                Projections.unordered(window),
                input,
                window.constants,
                type.uniquify().build(),
                List.of(moved));
    }

    private RexNode cast(RexNode value, RelDataType type) {
        return value.getType().equals(type) ? value : builder.makeAbstractCast(type, value, false);
    }
}
