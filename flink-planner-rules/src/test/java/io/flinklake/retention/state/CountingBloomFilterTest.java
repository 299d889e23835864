package io.flinklake.retention.state;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CountingBloomFilterTest {
    @Test
    void itNeverDeniesAKeyThatItHoldsEvenWhenCountersSaturate() {
        Random random = new Random(1);
        CountingBloomFilter filter = CountingBloomFilter.of(IntStream.empty().iterator(), 64);
        List<Integer> held = new ArrayList<>();
        for (int step = 0; step < 20_000; step++) {
            if (step < 10_000) {
                held.add(random.nextInt());
                filter.add(held.get(step));
            } else {
                assertThat(filter.mightContain(held.get(step - 10_000))).isTrue();
                filter.remove(held.get(step - 10_000));
            }
        }
    }

    @Test
    void itForgetsRemovedKeysAndDeclinesTooMany() {
        CountingBloomFilter filter = CountingBloomFilter.of(IntStream.of(7, 8).iterator(), 1024);
        filter.remove(7);

        assertThat(filter.mightContain(7)).isFalse();
        assertThat(filter.mightContain(8)).isTrue();
        assertThat(CountingBloomFilter.of(IntStream.range(0, 513).iterator(), 1024))
                .isNull();
    }
}
