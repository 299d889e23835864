package io.flinklake.predicate;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.value.SortableValue;
import java.util.Random;
import java.util.function.LongPredicate;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ValueSetTest {
    private static final int DOMAIN = 40;

    private record Sample(ValueSet set, LongPredicate model) {}

    @Test
    void agreesWithPlainPredicates() {
        Random random = new Random(1);
        for (int round = 0; round < 500; round++) {
            Sample sample = sample(random, 3);
            for (long value = -2; value < DOMAIN + 2; value++) {
                assertThat(sample.set().contains(SortableValue.of(value)))
                        .isEqualTo(sample.model().test(value));
            }
            long lower = random.nextInt(DOMAIN);
            long upper = lower + random.nextInt(6);
            long inside =
                    LongStream.rangeClosed(lower, upper).filter(sample.model()).count();
            MatchResult expected = inside == 0
                    ? MatchResult.CANNOT_MATCH
                    : inside == upper - lower + 1 ? MatchResult.MUST_MATCH : MatchResult.MIGHT_MATCH;
            assertThat(sample.set().match(SortableValue.of(lower), SortableValue.of(upper)))
                    .isEqualTo(expected);
        }
    }

    @Test
    void holdsTheEndsOfTheDomain() {
        ValueSet greatest = ValueSet.of(SortableValue.of(Long.MAX_VALUE));
        assertThat(greatest.contains(SortableValue.of(Long.MAX_VALUE))).isTrue();
        assertThat(greatest.contains(SortableValue.of(Long.MAX_VALUE - 1))).isFalse();
        assertThat(ValueSet.greaterThan(SortableValue.of(Long.MAX_VALUE))).isEqualTo(ValueSet.NONE);
    }

    @Test
    void prefixOfHighBytesHasAnEnd() {
        ValueSet set = ValueSet.startingWith(new byte[] {1, (byte) 0xff});
        assertThat(set.contains(SortableValue.of(new byte[] {1, (byte) 0xff, (byte) 0xff})))
                .isTrue();
        assertThat(set.contains(SortableValue.of(new byte[] {2}))).isFalse();
        assertThat(set.contains(SortableValue.of(new byte[] {1}))).isFalse();
    }

    @Test
    void listsPointsOnlyWhereTheyAreFew() {
        assertThat(ValueSet.between(SortableValue.of(3), SortableValue.of(5)).points(3))
                .containsExactly(SortableValue.of(3), SortableValue.of(4), SortableValue.of(5));
        assertThat(ValueSet.between(SortableValue.of(3), SortableValue.of(5)).points(2))
                .isNull();
        assertThat(ValueSet.startingWith(new byte[] {7}).points(1000)).isNull();
    }

    private static Sample sample(Random random, int depth) {
        long key = random.nextInt(DOMAIN);
        int kind = random.nextInt(depth == 0 ? 2 : 5);
        if (kind < 2) {
            return kind == 0
                    ? new Sample(ValueSet.of(SortableValue.of(key)), value -> value == key)
                    : new Sample(ValueSet.greaterThan(SortableValue.of(key)), value -> value > key);
        }
        Sample left = sample(random, depth - 1);
        Sample right = sample(random, depth - 1);
        return switch (kind) {
            case 2 -> new Sample(left.set().complement(), left.model().negate());
            case 3 -> new Sample(left.set().union(right.set()), left.model().or(right.model()));
            default ->
                new Sample(left.set().intersect(right.set()), left.model().and(right.model()));
        };
    }
}
