package io.flinklake.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import java.math.BigInteger;
import java.util.List;
import org.apache.flink.types.Row;
import org.junit.jupiter.api.Test;

class AnswerTest {
    private static final Answer EXPECTED = answer(Row.of(1L, 0.3, "a"), Row.of(Long.MAX_VALUE, 2.0, null));

    @Test
    void orderIntegerWidthAndRoundingDoNotMatter() {
        Answer other = answer(Row.of(BigInteger.valueOf(Long.MAX_VALUE), 2.0, null), Row.of(1, 0.1 + 0.2, "a"));

        assertThat(other.agreesWith(EXPECTED)).isTrue();
    }

    @Test
    void anyOtherDifferenceDoes() {
        Row first = EXPECTED.rows().get(0);

        assertThat(List.of(
                        answer(first),
                        answer(first, first),
                        answer(first, Row.of(Long.MAX_VALUE - 1, 2.0, null)),
                        answer(first, Row.of(Long.MAX_VALUE, 2.000001, null)),
                        answer(first, Row.of(Long.MAX_VALUE, Double.POSITIVE_INFINITY, null)),
                        answer(first, Row.of(Long.MAX_VALUE, 2.0, "null")),
                        answer(first, Row.of(Long.MAX_VALUE, 2.0))))
                .noneMatch(wrong -> wrong.agreesWith(EXPECTED));
    }

    private static Answer answer(Row... rows) {
        return new Answer(List.of(rows));
    }
}
