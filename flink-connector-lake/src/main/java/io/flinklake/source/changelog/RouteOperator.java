package io.flinklake.source.changelog;

import java.util.stream.Stream;
import org.apache.flink.api.common.typeinfo.PrimitiveArrayTypeInfo;
import org.apache.flink.runtime.io.network.api.writer.ResultPartitionWriter;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.api.watermark.Watermark;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.streaming.runtime.watermarkstatus.WatermarkStatus;
import org.apache.flink.util.OutputTag;

/**
 * Routes a reader's event time messages to a side output, away from its rows. It forwards only the watermarks that mark
 * the end of a step.
 */
public final class RouteOperator extends AbstractStreamOperator<byte[]>
        implements OneInputStreamOperator<byte[], byte[]> {
    public static final OutputTag<byte[]> TIMES =
            new OutputTag<>("times", PrimitiveArrayTypeInfo.BYTE_PRIMITIVE_ARRAY_TYPE_INFO);

    private static final long serialVersionUID = 1L;

    @Override
    public void processElement(StreamRecord<byte[]> record) {
        if (ChangeMessage.isTime(record.getValue())) {
            output.collect(TIMES, record);
            flush();
        } else {
            output.collect(record);
        }
    }

    /**
     * Drops the maximum watermark, which Flink sends when a job is drained. It would release a commit that has been
     * only partly read.
     */
    @Override
    public void processWatermark(Watermark mark) {
        if (mark.getTimestamp() != Long.MAX_VALUE) {
            output.emitWatermark(mark);
            flush();
        }
    }

    /** Ignores idleness, because a step must wait for every reader. */
    @Override
    public void processWatermarkStatus(WatermarkStatus status) {}

    /**
     * Flushes the network buffers. A step's last rows, or its event time, would otherwise wait for Flink's buffer
     * timeout, which is 100 ms by default.
     */
    private void flush() {
        Stream.of(getContainingTask().getEnvironment().getAllWriters()).forEach(ResultPartitionWriter::flushAll);
    }
}
