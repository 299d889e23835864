package io.flinklake.planner.waterline.node;

import static java.util.Objects.requireNonNull;

import io.flinklake.planner.waterline.analysis.TimeExpressions;
import io.flinklake.retention.OverOperator;
import io.flinklake.retention.SortKey;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.calcite.rel.RelFieldCollation;
import org.apache.calcite.rel.core.AggregateCall;
import org.apache.calcite.rel.core.Window;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexWindowBound;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.SqlRankFunction;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.utils.AggregateInfoList;
import org.apache.flink.table.planner.plan.utils.AggregateUtil;
import org.apache.flink.table.planner.utils.JavaScalaConversionUtil;
import org.apache.flink.table.planner.utils.ShortcutUtils;
import org.apache.flink.table.types.logical.utils.LogicalTypeCasts;
import org.jspecify.annotations.Nullable;

/** One window group of an OVER node, translated into the terms of our {@link OverOperator}. */
public record OverWindow(Window node, Window.Group group) {
    private static final Set<SqlKind> NEED_THE_WHOLE_PARTITION =
            Set.of(SqlKind.NTILE, SqlKind.CUME_DIST, SqlKind.PERCENT_RANK);

    public static boolean isShift(RexCall call) {
        return call.isA(SqlKind.LAG) || call.isA(SqlKind.LEAD);
    }

    /** Returns why our operator cannot compute this window, or null if it can. */
    public @Nullable String whyUnsupported() {
        if (order().isEmpty() || !order().stream().map(key -> type(key.field())).allMatch(SortKeys::isSortable)) {
            return "its window is not ordered by columns of simple types";
        }
        for (Window.RexWinAggCall call : group.aggCalls) {
            if (isShift(call)
                    && (call.ignoreNulls
                            || (call.getOperands().size() > 1
                                    && constant(call.getOperands().get(1)) == null))) {
                return "a LAG or LEAD ignores NULLs or has no constant distance";
            } else if (call.isA(NEED_THE_WHOLE_PARTITION)) {
                return call.getOperator().getName() + " needs the whole partition";
            }
        }
        return hasAggregates() && (!group.upperBound.isCurrentRow() || preceding() == null)
                ? "its frame does not go from a preceding row to the current one"
                : null;
    }

    public boolean suitsFlinksTimeOperator() {
        return isOneAscendingKey()
                && FlinkTypeFactory.isRowtimeIndicatorType(type(order().get(0).field()))
                && group.aggCalls.stream().noneMatch(call -> call.isA(SqlKind.LEAD));
    }

    /** Whether Flink's operator for windows not ordered by a time attribute can compute this. It keeps every row. */
    public boolean suitsFlinksGeneralOperator() {
        return isOneAscendingKey() && !hasShifts() && group.lowerBound.isUnbounded() && !hasDataViews();
    }

    /**
     * Whether an aggregate keeps values in a MapView or ListView. Flink's non-time OVER operator gets those wrong: it
     * has an accumulator for each row, but only one such view for the whole partition.
     */
    public boolean hasDataViews() {
        List<AggregateCall> calls = group.getAggregateCalls(node).stream()
                .filter(call -> !(call.getAggregation() instanceof SqlRankFunction))
                .toList();
        AggregateInfoList functions = AggregateUtil.transformToStreamAggregateInfoList(
                ShortcutUtils.unwrapTypeFactory(node),
                OverShape.operands(
                        FlinkTypeFactory.toLogicalRowType(node.getInput().getRowType()), node.constants),
                JavaScalaConversionUtil.toScala(calls),
                new boolean[calls.size()],
                false,
                true,
                true);
        return functions.distinctInfos().length > 0
                || Arrays.stream(functions.aggInfos()).anyMatch(function -> function.viewSpecs().length > 0);
    }

    public boolean isOrderedByTime() {
        return !order().isEmpty() && TimeExpressions.isTime(type(order().get(0).field()));
    }

    public boolean hasShifts() {
        return group.aggCalls.stream().anyMatch(OverWindow::isShift);
    }

    public boolean hasAggregates() {
        return !group.aggCalls.stream().allMatch(OverWindow::isShift);
    }

    /** Whether no row's result depends on a row with a greater value in the first ORDER BY column. */
    public boolean looksOnlyBack() {
        return order().get(0).ascending() && shifts().stream().allMatch(shift -> shift.distance() <= 0);
    }

    /**
     * Returns the order in which the operator keeps the rows. A descending window with only LAG and LEAD is reversed,
     * since LAG in descending order is LEAD in ascending order.
     */
    public List<SortKey> order() {
        List<SortKey> keys = SortKeys.of(group.orderKeys);
        return isReversed() ? keys.stream().map(SortKey::reversed).toList() : keys;
    }

    public List<OverOperator.Shift> shifts() {
        List<OverOperator.Shift> shifts = new ArrayList<>();
        for (int place = 0; place < group.aggCalls.size(); place++) {
            RexCall call = group.aggCalls.get(place);
            List<RexNode> operands = call.getOperands();
            if (isShift(call)) {
                int distance = operands.size() > 1 ? Math.toIntExact(requireNonNull(constant(operands.get(1)))) : 1;
                shifts.add(new OverOperator.Shift(
                        place,
                        ((RexInputRef) operands.get(0)).getIndex(),
                        call.isA(SqlKind.LEAD) == isReversed() ? -distance : distance,
                        operands.size() > 2 ? ((RexInputRef) operands.get(2)).getIndex() : -1));
            }
        }
        return shifts;
    }

    /**
     * Returns how far the frame reaches back, in rows or milliseconds; null if the operator does not support its start.
     */
    public @Nullable Long preceding() {
        RexWindowBound start = group.lowerBound;
        if (!hasAggregates() || (start.isUnbounded() && start.isPreceding())) {
            return OverOperator.UNBOUNDED;
        }
        if (!group.isRows && (!isOrderedByTime() || order().size() > 1)) {
            return null;
        }
        Long distance = start.isCurrentRow() ? Long.valueOf(0) : constant(requireNonNull(start.getOffset()));
        return start.isFollowing() || distance == null || distance < 0 ? null : distance;
    }

    /** Whether each LAG and LEAD reads columns that have the type of its result. */
    public boolean shiftsNeedNoCast() {
        int inputCount = node.getInput().getRowType().getFieldCount();
        return shifts().stream()
                .allMatch(shift -> IntStream.of(shift.field(), shift.fallback())
                        .allMatch(field -> field < 0
                                || (field < inputCount
                                        && LogicalTypeCasts.supportsAvoidingCast(
                                                FlinkTypeFactory.toLogicalType(type(field)),
                                                FlinkTypeFactory.toLogicalType(group.aggCalls
                                                                .get(shift.place())
                                                                .getType())
                                                        .copy(true)))));
    }

    private boolean isOneAscendingKey() {
        return order().size() == 1 && order().get(0).ascending() && !isReversed();
    }

    private boolean isReversed() {
        List<RelFieldCollation> keys = group.orderKeys.getFieldCollations();
        return !hasAggregates() && !keys.isEmpty() && keys.get(0).getDirection().isDescending();
    }

    /** Returns the operand's constant value, or null unless it is an integer or a day-time interval. */
    private @Nullable Long constant(RexNode operand) {
        int index = operand instanceof RexInputRef field
                ? field.getIndex() - node.getInput().getRowType().getFieldCount()
                : -1;
        RexNode value = index < 0 ? operand : node.constants.get(index);
        SqlTypeName type = value.getType().getSqlTypeName();
        return value instanceof RexLiteral literal
                        && (SqlTypeName.INT_TYPES.contains(type) || SqlTypeName.DAY_INTERVAL_TYPES.contains(type))
                ? literal.getValueAs(Long.class)
                : null;
    }

    private RelDataType type(int field) {
        return node.getInput().getRowType().getFieldList().get(field).getType();
    }
}
