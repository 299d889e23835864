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

/** Tells a reader the filter that follows from the keys of the other side of a join, ahead of its first split. */
record RuntimeFilterEvent(Filter filter) implements SourceEvent {
    /** Flink's default limit is 10 MiB. Keys take more room here than where it has collected them. */
    private static final int MAX_MESSAGE_BYTES = 9 << 20;

    /** Flink gives up collecting when the keys take too much room, and nothing is narrowed. */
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

    /** Readers that are not told read more rows, which the join then drops. */
    boolean fitsOneMessage() {
        try {
            return InstantiationUtil.serializeObject(this).length <= MAX_MESSAGE_BYTES;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
