package io.flinklake.source.stream;

import io.flinklake.store.ConsumerTag;
import io.flinklake.store.scan.Span;
import io.flinklake.store.scan.StreamBrokenException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The enumerator's state. Its size does not depend on the table's.
 *
 * @param cursor the span's splits up to here have been handed out
 * @param returned splits before the cursor that no reader holds, such as those of failed readers
 * @param emitted whether every reader has emitted its share of the step
 * @param watermark the greatest that rows gave up to the end of step {@code watermarkStep}
 * @param seenWatermark the greatest that any row gave
 * @param slice the step's part of the span; null if the stream has no waterline, or has not planned the step yet
 */
public record StreamState(
        long step,
        Span span,
        Cursor cursor,
        List<StreamSplit.Part> returned,
        boolean emitted,
        long watermarkStep,
        long watermark,
        long seenWatermark,
        @Nullable TimeSlice slice) {
    /** The state of a stream without a waterline. */
    public StreamState(
            long step,
            Span span,
            Cursor cursor,
            List<StreamSplit.Part> returned,
            boolean emitted,
            long watermarkStep,
            long watermark,
            long seenWatermark) {
        this(step, span, cursor, returned, emitted, watermarkStep, watermark, seenWatermark, null);
    }

    static StreamState startingWith(Span span) {
        return new StreamState(
                0, span, Cursor.START, List.of(), span.kind() == Span.Kind.NOTHING, -1, Long.MIN_VALUE, Long.MIN_VALUE);
    }

    /** Another kind of watermark, or another column's, may lie ahead of the waterline, and so does not carry over. */
    StreamState fittedTo(StreamSpec spec) {
        StreamWaterline waterline = spec.waterline();
        boolean fits = slice == null
                ? waterline == null
                : waterline != null && waterline.waterline().fieldId() == slice.fieldId();
        if (fits) {
            return this;
        }
        if (slice != null && !slice.isWhole() && !(emitted && slice.isLast())) {
            throw StreamBrokenException.slicedOtherwise(spec.target().location());
        }
        return new StreamState(step, span, cursor, returned, emitted, -1, Long.MIN_VALUE, Long.MIN_VALUE);
    }

    /** What a restore from this state reads. */
    ConsumerTag.Needs needs() {
        return emitted && (slice == null || slice.isLast())
                ? new ConsumerTag.Needs(span.to(), null)
                : new ConsumerTag.Needs(span.from(), span.to());
    }
}
