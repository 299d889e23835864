package io.flinklake.source.stream;

import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.ChangeMessage;
import io.flinklake.source.changelog.EventTime;
import org.apache.flink.api.connector.source.SourceOutput;
import org.apache.flink.table.data.RowData;

/**
 * Sends rows as {@link ChangeMessage}s, and the end of a step as a watermark. Flink takes the minimum watermark over
 * all readers, which tells the downstream operator when a step is complete.
 */
final class MessageEmitter implements ChangeEmitter<byte[]> {
    private final RowEncoder encoder;
    private final boolean speaksForAll;

    MessageEmitter(StreamSpec spec, int subtask) {
        this.encoder = new RowEncoder(spec);
        this.speaksForAll = subtask == 0;
    }

    @Override
    public void row(RowData row, long step, ChangeKind effect, SourceOutput<byte[]> output) {
        output.collect(encoder.encode(row, step, effect));
    }

    @Override
    public void netChanges(byte[] message, SourceOutput<byte[]> output) {
        output.collect(message);
    }

    @Override
    public void endOfStep(long step, SourceOutput<byte[]> output) {
        output.emitWatermark(new org.apache.flink.api.common.eventtime.Watermark(step));
    }

    @Override
    public void time(EventTime time, SourceOutput<byte[]> output) {
        if (speaksForAll) {
            output.collect(ChangeMessage.of(time));
        }
    }
}
