package io.flinklake.source.stream;

import io.flinklake.store.ConsumerTag;
import io.flinklake.store.scan.Span;
import java.util.List;

/**
 * The enumerator's state. Its size does not depend on the table's.
 *
 * @param cursor the span's splits up to here have been handed out
 * @param returned the splits of failed readers
 * @param emitted whether every reader has emitted its share of the span
 * @param watermark the greatest that rows gave up to the end of step {@code watermarkStep}
 * @param seenWatermark the greatest that any row gave
 */
public record StreamState(
        long step,
        Span span,
        Cursor cursor,
        List<StreamSplit.Part> returned,
        boolean emitted,
        long watermarkStep,
        long watermark,
        long seenWatermark) {
    static StreamState startingWith(Span span) {
        return new StreamState(
                0, span, Cursor.START, List.of(), span.kind() == Span.Kind.NOTHING, -1, Long.MIN_VALUE, Long.MIN_VALUE);
    }

    /** What a restore from this state reads. */
    ConsumerTag.Needs needs() {
        return emitted ? new ConsumerTag.Needs(span.to(), null) : new ConsumerTag.Needs(span.from(), span.to());
    }
}
