package io.flinklake.source.stream;

import io.flinklake.read.ScanBatch;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.NetChanges;
import org.roaringbitmap.RoaringBitmap;

/** Changes on their way from the fetcher thread to the task thread. */
sealed interface StepRows {
    /**
     * A batch of one file's rows.
     *
     * @param revived if the file's deletes changed, the positions of the rows that are no longer deleted
     */
    record OfFile(FileChange.Kind kind, ScanBatch batch, RoaringBitmap revived) implements StepRows {
        ChangeKind effect(int row) {
            return switch (kind) {
                case APPENDED -> ChangeKind.APPENDED;
                case ADDED -> ChangeKind.ADDED;
                case REMOVED -> ChangeKind.REMOVED;
                case DELETES_CHANGED ->
                    revived.contains((int) batch.position(row)) ? ChangeKind.ADDED : ChangeKind.REMOVED;
            };
        }
    }

    record OfShare(NetChanges.Messages changes) implements StepRows {}
}
