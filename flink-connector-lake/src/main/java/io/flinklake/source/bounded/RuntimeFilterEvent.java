package io.flinklake.source.bounded;

import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.predicate.ValueCollector;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.flink.api.connector.source.SourceEvent;
import org.apache.flink.table.connector.source.DynamicFilteringData;
import org.apache.flink.util.InstantiationUtil;

/**
 * Carries a runtime filter. The enumerator sends a reader the one that Flink has collected from the other side of a join,
 * ahead of its first split. A reader sends the enumerator the one of its own joins or Top-N, ahead of a split request.
 */
record RuntimeFilterEvent(Filter filter) implements SourceEvent {
    /**
     * Just below Flink's default message limit of 10 MiB. The keys take more space in this event than in Flink's
     * {@link DynamicFilteringData}.
     */
    private static final int MAX_MESSAGE_BYTES = 9 << 20;

    /**
     * Builds the filter from the join keys. If Flink stopped collecting them because they were too large, the filter
     * passes all rows.
     */
    static RuntimeFilterEvent of(List<ColumnRef> columns, DynamicFilteringData keys) {
        if (!keys.isFiltering()) {
            return new RuntimeFilterEvent(Filter.all());
        }
        List<ValueCollector> collectors = IntStream.range(0, columns.size())
                .mapToObj(i ->
                        new ValueCollector(columns.get(i), keys.getRowType().getTypeAt(i), i))
                .toList();
        keys.getData().forEach(row -> collectors.forEach(collector -> collector.add(row)));
        return new RuntimeFilterEvent(
                Filter.and(collectors.stream().map(ValueCollector::filter).toList()));
    }

    /**
     * Whether the event is small enough to send. If it is not sent, the readers emit more rows, which the join then
     * drops.
     */
    boolean fitsOneMessage() {
        try {
            return InstantiationUtil.serializeObject(this).length <= MAX_MESSAGE_BYTES;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
