package io.flinklake.benchmark.stream;

import java.util.Map;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.types.Row;
import org.apache.flink.types.RowKind;

/** Notes when a streaming query first emits each value of {@code k}, by the clock that also stamps snapshots. */
final class Arrivals implements MapFunction<Row, Row> {
    private static final long serialVersionUID = 1L;

    /** Static, because the job runs a copy of this function. */
    private static final Map<Long, Long> MILLIS = new ConcurrentHashMap<>();

    /** Forgets the earlier job's rows. */
    static Arrivals start() {
        MILLIS.clear();
        return new Arrivals();
    }

    private Arrivals() {}

    @Override
    public Row map(Row row) {
        if (row.getKind() == RowKind.INSERT || row.getKind() == RowKind.UPDATE_AFTER) {
            MILLIS.putIfAbsent(row.<Long>getFieldAs("k"), System.currentTimeMillis());
        }
        return row;
    }

    OptionalLong millisOf(long k) {
        Long millis = MILLIS.get(k);
        return millis == null ? OptionalLong.empty() : OptionalLong.of(millis);
    }
}
