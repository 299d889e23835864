package io.flinklake.predicate;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.value.SortableValue;
import io.flinklake.value.SortableValues;
import java.math.BigDecimal;
import java.util.List;
import org.apache.flink.table.types.logical.DoubleType;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;

class ConditionTest {
    private static final ColumnRef X = column(new IntType());

    @Test
    void nullIsNeitherTrueNorFalse() {
        Condition notFive = Comparison.EQUAL.of(X, 5).not();
        assertThat(((Filter.In) notFive.whenTrue()).match(Bounds.ONLY_NULLS)).isEqualTo(MatchResult.CANNOT_MATCH);
        assertThat(((Filter.In) notFive.whenFalse()).match(Bounds.ONLY_NULLS)).isEqualTo(MatchResult.CANNOT_MATCH);
        assertThat(((Filter.In) notFive.isTrue().not().whenTrue()).matches(null))
                .isTrue();
    }

    @Test
    void notInWithANullPassesNothing() {
        Condition in = Condition.or(List.of(Comparison.EQUAL.of(X, 5), Condition.NULL));
        assertThat(in.not().whenTrue()).isEqualTo(Filter.none());
    }

    @Test
    void anOpaquePartNeverNarrowsUnderNot() {
        Condition both = Condition.and(List.of(Comparison.EQUAL.of(X, 5), Condition.OPAQUE));
        assertThat(both.exact()).isFalse();
        assertThat(both.whenTrue()).isEqualTo(Filter.in(X, ValueSet.of(SortableValue.of(5))));
        assertThat(both.not().whenTrue()).isEqualTo(Filter.all());
        assertThat(both.isTrue().not().whenTrue()).isEqualTo(Filter.all());
    }

    @Test
    void aLiteralNeedNotFitItsColumn() {
        assertThat(Comparison.EQUAL.of(X, new BigDecimal("2.5")).whenTrue()).isEqualTo(Filter.none());
        assertThat(Comparison.GREATER.of(X, new BigDecimal("-2.5")).whenTrue())
                .isEqualTo(Filter.in(X, ValueSet.atLeast(SortableValue.of(-2))));
        assertThat(Comparison.LESS.of(X, new BigDecimal("1e30")).whenTrue()).isEqualTo(Filter.in(X, ValueSet.ALL));
        assertThat(Comparison.LESS.of(X, new BigDecimal("-1e30")).whenTrue()).isEqualTo(Filter.none());
    }

    @Test
    void boundsThatLeaveNanOutProveNothingAboutIt() {
        ColumnRef number = column(new DoubleType());
        SortableValue three = SortableValue.of(SortableValues.ofDouble(3));
        Bounds bounds = Bounds.stored(number.type(), three, three, false);
        Filter.In above = (Filter.In) Comparison.GREATER.of(number, 7.0).whenTrue();
        assertThat(above.match(bounds)).isEqualTo(MatchResult.MIGHT_MATCH);
        assertThat(above.match(bounds.withoutNan())).isEqualTo(MatchResult.CANNOT_MATCH);
        assertThat(((Filter.In) Comparison.EQUAL.of(number, 7.0).whenTrue()).match(bounds))
                .isEqualTo(MatchResult.CANNOT_MATCH);
    }

    @Test
    void aBoundOfNanIsNoBound() {
        LogicalType type = new DoubleType();
        assertThat(Bounds.stored(type, SortableValue.of(SortableValues.ofDouble(1)), SortableValues.nan(type), true))
                .isEqualTo(Bounds.UNKNOWN);
    }

    private static ColumnRef column(LogicalType type) {
        return ColumnRef.of(RowType.of(type), 0);
    }
}
