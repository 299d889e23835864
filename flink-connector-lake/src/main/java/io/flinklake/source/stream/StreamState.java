package io.flinklake.source.stream;

import io.flinklake.store.scan.Span;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The enumerator's state. Its size does not depend on the table's.
 *
 * @param cursor the span's splits up to here have been handed out
 * @param returned the splits of failed readers
 * @param kept the oldest snapshot that a restore from this state reads
 * @param watermark the greatest that rows of finished steps gave
 * @param seenWatermark the greatest that any row gave
 */
public record StreamState(
        long step,
        Span span,
        Cursor cursor,
        List<StreamSplit.Part> returned,
        @Nullable Long kept,
        long watermark,
        long seenWatermark) {
    static StreamState startingWith(Span span) {
        return new StreamState(0, span, Cursor.START, List.of(), span.to(), Long.MIN_VALUE, Long.MIN_VALUE);
    }
}
