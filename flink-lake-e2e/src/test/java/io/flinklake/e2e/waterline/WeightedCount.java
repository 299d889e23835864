package io.flinklake.e2e.waterline;

import java.util.stream.StreamSupport;
import org.apache.flink.table.api.dataview.ListView;
import org.apache.flink.table.api.dataview.MapView;
import org.apache.flink.table.functions.AggregateFunction;

/** An aggregate with both kinds of data view: a thousand for each distinct value, plus the sum of all values. */
public class WeightedCount extends AggregateFunction<Long, WeightedCount.Views> {
    public static class Views {
        public MapView<Long, Integer> counts = new MapView<>();
        public ListView<Long> values = new ListView<>();
    }

    @Override
    public Views createAccumulator() {
        return new Views();
    }

    public void accumulate(Views views, Long value) throws Exception {
        if (value != null) {
            views.counts.put(value, views.counts.contains(value) ? views.counts.get(value) + 1 : 1);
            views.values.add(value);
        }
    }

    public void retract(Views views, Long value) throws Exception {
        if (value != null) {
            int left = views.counts.get(value) - 1;
            if (left == 0) {
                views.counts.remove(value);
            } else {
                views.counts.put(value, left);
            }
            views.values.remove(value);
        }
    }

    @Override
    public Long getValue(Views views) {
        try {
            long distinct = StreamSupport.stream(views.counts.keys().spliterator(), false)
                    .count();
            return 1000 * distinct
                    + StreamSupport.stream(views.values.get().spliterator(), false)
                            .mapToLong(Long::longValue)
                            .sum();
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }
}
