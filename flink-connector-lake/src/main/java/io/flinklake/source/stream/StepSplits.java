package io.flinklake.source.stream;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.predicate.Key;
import io.flinklake.source.LakeSplit;
import io.flinklake.store.scan.ChangeFeed;
import io.flinklake.store.scan.FileChange;
import io.flinklake.store.scan.FileTask;
import io.flinklake.store.scan.Span;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The splits of one step that have not been handed out. */
final class StepSplits {
    private record Placed(Cursor cursor, StreamSplit.Part part) {}

    final Span span;
    final @Nullable Key latestTime;
    private final Deque<Placed> left;
    private long totalBytes;
    private long leftBytes;
    private Cursor cursor;

    StepSplits(long step, ChangeFeed.Planned planned, Cursor after) {
        this.span = planned.span();
        this.cursor = after;
        this.latestTime = planned.latestTime();
        List<Placed> all = new ArrayList<>();
        for (FileChange change : planned.changes()) {
            FileTask file = change.file().withRowGroupStarts(List.of());
            // Each split would compare the file's deletes anew, for what is mostly a few rows.
            boolean whole = change.kind() == FileChange.Kind.DELETES_CHANGED;
            for (ByteRange range : (whole ? file : change.file()).splits()) {
                Cursor place = new Cursor(change.sequenceNumber(), file.path(), range.start());
                LakeSplit rows = new LakeSplit(0, file, range, 0);
                totalBytes += rows.length();
                if (place.compareTo(after) > 0) {
                    leftBytes += rows.length();
                    all.add(new Placed(
                            place,
                            new StreamSplit.Part(
                                    step, planned.schemaId(), change.kind(), rows, change.earlierDeletes())));
                }
            }
        }
        all.sort(Comparator.comparing(Placed::cursor));
        this.left = new ArrayDeque<>(all);
    }

    int size() {
        return left.size();
    }

    Cursor cursor() {
        return left.isEmpty() ? Cursor.END : cursor;
    }

    double shareHandedOut() {
        return 1 - leftBytes / (double) Math.max(1, totalBytes);
    }

    List<StreamSplit> take(int count) {
        List<StreamSplit> taken = new ArrayList<>();
        while (taken.size() < count && !left.isEmpty()) {
            Placed next = left.remove();
            cursor = next.cursor();
            leftBytes -= next.part().rows().length();
            taken.add(next.part());
        }
        return taken;
    }
}
