package io.flinklake.source.stream;

import org.apache.flink.api.connector.source.SourceEvent;

/**
 * What a reader tells the enumerator.
 *
 * @param emitted the last step of which it has emitted its whole share
 * @param watermark the greatest that its rows have given
 */
record Progress(long emitted, long watermark, boolean idle) implements SourceEvent {
    static final Progress NONE = new Progress(-1, Long.MIN_VALUE, false);
}
