package io.flinklake.source.lookup;

import static org.assertj.core.api.Assertions.assertThat;

import io.flinklake.predicate.Bounds;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueSet;
import io.flinklake.predicate.ZoneMap;
import io.flinklake.value.SortableValue;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.flink.table.types.logical.RowType;
import org.junit.jupiter.api.Test;

class FileRangesTest {
    private static final ColumnRef KEY = ColumnRef.of(RowType.of(new BigIntType()), 0);

    @Test
    void itFindsTheSameFilesAsTestingEachOfThem() {
        Random random = new Random(1);
        Map<String, ZoneMap> zones = new HashMap<>(Map.of("unknown", new ZoneMap(1, Map.of())));
        for (int file = 0; file < 50; file++) {
            long lower = random.nextInt(200);
            long upper = lower + random.nextInt(file % 10 == 0 ? 100 : 4);
            Bounds bounds = new Bounds(SortableValue.of(lower), SortableValue.of(upper), true, false, false);
            zones.put("f" + file, new ZoneMap(1, Map.of(KEY, new ZoneMap.Column(bounds, 0))));
        }
        FileRanges ranges = new FileRanges(KEY, zones.keySet(), zones::get);

        for (long value = -1; value < 310; value++) {
            Filter key = Filter.in(KEY, ValueSet.of(SortableValue.of(value)));
            assertThat(ranges.matches(key))
                    .containsExactlyInAnyOrderElementsOf(zones.keySet().stream()
                            .filter(path -> !zones.get(path).residual(key).equals(Filter.none()))
                            .toList());
        }
        assertThat(ranges.matches(Filter.all())).hasSize(51);
    }
}
