package io.flinklake.source.stream;

import io.flinklake.source.changelog.EventTime;
import io.flinklake.value.SortableValue;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * What the enumerator tells every reader. It arrives behind the splits that were assigned before it.
 *
 * @param handedOut no further split of this step or an earlier one will come
 * @param latestTime a value of the time column in that step, perhaps in a row that no reader sees
 */
record StatusEvent(long handedOut, @Nullable SortableValue latestTime, EventTime time) implements SourceEvent {
    static final StatusEvent NONE = new StatusEvent(-1, null, EventTime.NONE);
}
