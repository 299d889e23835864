package io.flinklake.source.stream;

import io.flinklake.source.changelog.EventTime;
import io.flinklake.value.SortableValue;
import org.apache.flink.api.connector.source.SourceEvent;
import org.jspecify.annotations.Nullable;

/**
 * The enumerator's status message to a reader. It arrives after any splits that were assigned before it.
 *
 * @param handedOut the last step for which this reader will get no further splits
 * @param latestTime the greatest value of the time column that the step's file bounds prove, possibly from a row that
 *     no reader sees
 * @param wakeUp see {@link WakeUp#number}
 */
record StatusEvent(long handedOut, @Nullable SortableValue latestTime, EventTime time, long wakeUp)
        implements SourceEvent {
    static final StatusEvent NONE = new StatusEvent(-1, null, EventTime.NONE, 0);
}
