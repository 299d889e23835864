package io.flinklake.spill;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SpillingTest {
    @ParameterizedTest
    @ValueSource(longs = {1 << 30, 1 << 20, 4000})
    void theSorterGivesEveryEntryInOrderWhateverItsMemory(long heapBytes) throws IOException {
        Random random = new Random(heapBytes);
        Map<Long, List<ByteBuffer>> expected = new TreeMap<>();
        Map<Long, List<ByteBuffer>> found = new LinkedHashMap<>();
        List<Long> keys = new ArrayList<>();
        try (SpillingSorter sorter = new SpillingSorter(heapBytes)) {
            for (int i = 0; i < 20_000; i++) {
                byte[] value = new byte[i % 1000 == 0 ? 65_500 + random.nextInt(100) : random.nextInt(40)];
                random.nextBytes(value);
                long key = random.nextInt(10_000) - 5000;
                sorter.add(key, value);
                expected.computeIfAbsent(key, any -> new ArrayList<>()).add(ByteBuffer.wrap(value));
            }
            SpillingSorter.Cursor sorted = sorter.sorted();
            for (SpillingSorter.Entry entry = sorted.next(); entry != null; entry = sorted.next()) {
                keys.add(entry.key());
                found.computeIfAbsent(entry.key(), any -> new ArrayList<>()).add(ByteBuffer.wrap(entry.value()));
            }
        }
        Stream.concat(expected.values().stream(), found.values().stream()).forEach(Collections::sort);

        assertThat(keys).isSorted();
        assertThat(found.equals(expected)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(longs = {1 << 30, 100_000, 0})
    void theMultimapFindsExactlyWhatWasAddedWhateverItsMemory(long heapBytes) throws IOException {
        try (SpillingMultimap map = new SpillingMultimap(heapBytes)) {
            for (int i = 0; i < 60_000; i++) {
                byte[] key = key(i / 2);
                map.add(key, key.length, i);
            }
            for (int n = 0; n < 31_000; n++) {
                byte[] key = key(n);
                long own = 2L * n;
                assertThat(map.anyMatch(key, key.length, value -> value == own)).isEqualTo(n < 30_000);
                assertThat(map.anyMatch(key, key.length, value -> value == own + 1))
                        .isEqualTo(n < 30_000);
                assertThat(map.anyMatch(key, key.length, value -> value / 2 != own / 2))
                        .isFalse();
            }
        }
    }

    private static byte[] key(int n) {
        return ("k".repeat(n % 10_000 == 1 ? 100_000 : n % 7) + n).getBytes(UTF_8);
    }
}
