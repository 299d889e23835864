package io.flinklake.source.stream;

import org.apache.flink.api.connector.source.SourceEvent;

/**
 * What a reader tells the enumerator.
 *
 * @param emitted the last step of which it has emitted its whole share
 * @param watermark the greatest that its rows have given
 */
record ProgressEvent(long emitted, long watermark, boolean idle) implements SourceEvent {
    static final ProgressEvent NONE = new ProgressEvent(-1, Long.MIN_VALUE, false);
}
