package io.flinklake.source.stream;

import org.apache.flink.api.connector.source.SourceEvent;

/**
 * A reader's progress report to the enumerator.
 *
 * @param emitted the last step for which the reader has emitted all its rows
 * @param watermark the greatest watermark that its rows have produced
 * @param wakeUp the last return from idleness for which it has emitted its ACTIVE status
 */
record ProgressEvent(long emitted, long watermark, boolean idle, long wakeUp) implements SourceEvent {
    static final ProgressEvent NONE = new ProgressEvent(-1, Long.MIN_VALUE, false, 0);
}
