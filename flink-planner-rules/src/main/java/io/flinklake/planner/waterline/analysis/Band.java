package io.flinklake.planner.waterline.analysis;

import static java.util.Objects.requireNonNull;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.BinaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeName;
import org.jspecify.annotations.Nullable;

/**
 * The time band of a join. Two rows can match only if the right row's time minus the left row's lies between two
 * inclusive bounds. A row's time is its column's value plus that column's lag.
 *
 * @param least the lower bound in milliseconds; null for none
 * @param most the upper bound in milliseconds; null for none
 * @param conjuncts the conjuncts of the join condition from which the bounds follow
 */
public record Band(
        Waterlines.Column left,
        Waterlines.Column right,
        @Nullable Long least,
        @Nullable Long most,
        List<RexNode> conjuncts) {
    /** Returns the narrowest band that the join condition implies between columns with waterlines; null if none. */
    public static @Nullable Band of(Join join, Waterlines left, Waterlines right) {
        Map<List<Integer>, Band> byColumns = new LinkedHashMap<>();
        for (RexNode conjunct : RelOptUtil.conjunctions(join.getCondition())) {
            Band band = of(conjunct, join.getLeft().getRowType().getFieldCount(), left, right);
            if (band != null) {
                byColumns.merge(List.of(band.left.field(), band.right.field()), band, Band::and);
            }
        }
        return byColumns.values().stream()
                .min(Comparator.comparingLong(Band::width))
                .orElse(null);
    }

    Waterlines.Column column(int side) {
        return side == 0 ? left : right;
    }

    /** Returns how long after a row of this side freezes the other side can still match it; null means for ever. */
    public @Nullable Long reach(int side) {
        return side == 0 ? most : negate(least);
    }

    /**
     * Returns the same band with more lag on one side. A row of that side then counts as frozen only once it is within
     * the band of every future row of the other side, which an as-of join needs before it drops older versions.
     */
    public Band settling(int side) {
        long delay = Math.max(0, -requireNonNull(reach(1 - side)));
        Waterlines.Column later = new Waterlines.Column(
                column(side).field(), column(side).waterline().plus(-delay));
        long shift = side == 0 ? -delay : delay;
        return new Band(
                side == 0 ? later : left,
                side == 0 ? right : later,
                least == null ? null : least + shift,
                most == null ? null : most + shift,
                conjuncts);
    }

    /**
     * Returns the waterlines of the join's output. The null-padded side of an outer join has none, because its time may
     * be NULL.
     */
    public Waterlines output(Join join) {
        JoinRelType kind = join.getJoinType();
        int leftCount = join.getLeft().getRowType().getFieldCount();
        return Waterlines.of(join, field -> {
            if (field == left.field() && most != null && !kind.generatesNullsOnLeft()) {
                return left.waterline().heldBack(most, right.waterline());
            }
            return field == leftCount + right.field() && least != null && !kind.generatesNullsOnRight()
                    ? right.waterline().heldBack(-least, left.waterline()).renumbered(key -> key + leftCount)
                    : null;
        });
    }

    private static @Nullable Band of(RexNode conjunct, int leftCount, Waterlines lefts, Waterlines rights) {
        if (!(conjunct instanceof RexCall call) || call.getOperands().size() != 2) {
            return null;
        }
        TimeExpressions.Shifted first =
                TimeExpressions.shifted(call.getOperands().get(0));
        TimeExpressions.Shifted second =
                TimeExpressions.shifted(call.getOperands().get(1));
        if (first == null || second == null || (first.field() < leftCount) == (second.field() < leftCount)) {
            return null;
        }
        boolean rightFirst = first.field() >= leftCount;
        TimeExpressions.Shifted leftValue = rightFirst ? second : first;
        TimeExpressions.Shifted rightValue = rightFirst ? first : second;
        ColumnWaterline left = lefts.get(leftValue.field());
        ColumnWaterline right = rights.get(rightValue.field() - leftCount);
        if (left == null
                || right == null
                || left.form() != right.form()
                || call.getOperands().get(0).getType().getFamily()
                        != call.getOperands().get(1).getType().getFamily()
                || isInstant(call.getOperands().get(0))
                        != isInstant(call.getOperands().get(1))) {
            return null;
        }
        long equal = leftValue.millis() - rightValue.millis() + right.lag() - left.lag();
        Waterlines.Column leftColumn = new Waterlines.Column(leftValue.field(), left);
        Waterlines.Column rightColumn = new Waterlines.Column(rightValue.field() - leftCount, right);
        BiFunction<@Nullable Long, @Nullable Long, Band> between =
                (least, most) -> new Band(leftColumn, rightColumn, least, most, List.of(conjunct));
        if (call.isA(SqlKind.EQUALS) || call.isA(SqlKind.IS_NOT_DISTINCT_FROM)) {
            return between.apply(equal, equal);
        }
        // Inequalities need real times: years, and strings of different formats, do not compare by the millisecond.
        if (!TimeExpressions.isTime(call.getOperands().get(0).getType())) {
            return null;
        }
        return switch (rightFirst ? call.getKind() : call.getKind().reverse()) {
            case LESS_THAN -> between.apply(null, equal - 1);
            case LESS_THAN_OR_EQUAL -> between.apply(null, equal);
            case GREATER_THAN -> between.apply(equal + 1, null);
            case GREATER_THAN_OR_EQUAL -> between.apply(equal, null);
            default -> null;
        };
    }

    private Band and(Band other) {
        return new Band(
                left,
                right,
                tighter(least, other.least, Math::max),
                tighter(most, other.most, Math::min),
                Stream.concat(conjuncts.stream(), other.conjuncts.stream()).toList());
    }

    /**
     * The width by which bands are compared. It includes a time bucket's lag, because rows are kept that much longer.
     */
    private long width() {
        return least == null || most == null
                ? Long.MAX_VALUE
                : most - least + Math.abs(left.waterline().lag());
    }

    private static boolean isInstant(RexNode value) {
        return value.getType().getSqlTypeName() == SqlTypeName.TIMESTAMP_WITH_LOCAL_TIME_ZONE;
    }

    private static @Nullable Long tighter(@Nullable Long first, @Nullable Long second, BinaryOperator<Long> pick) {
        return first == null ? second : second == null ? first : pick.apply(first, second);
    }

    private static @Nullable Long negate(@Nullable Long bound) {
        return bound == null ? null : -bound;
    }
}
