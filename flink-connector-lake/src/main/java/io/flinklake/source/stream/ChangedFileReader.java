package io.flinklake.source.stream;

import io.flinklake.predicate.Filter;
import io.flinklake.read.LakeSplit;
import io.flinklake.read.RowTests;
import io.flinklake.read.ScanBatch;
import io.flinklake.read.ScanPlan;
import io.flinklake.read.SplitScanner;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.file.DeleteSource;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/** Reads the changed rows of one file after another. */
final class ChangedFileReader implements AutoCloseable {
    private final SplitScanner scanner;
    private final Filter filter;
    private final @Nullable RowTests tests;
    private FileChange.Kind kind = FileChange.Kind.APPENDED;
    private RoaringBitmap revived = new RoaringBitmap();

    ChangedFileReader(SnapshotScan target, ReaderResources shared) {
        ScanPlan plan = shared.spec.scan().withColumns(shared.spec.columnsRead());
        this.scanner = new SplitScanner(target, plan, shared.counts).sharing(shared.deleteKeys);
        this.filter = plan.filter();
        this.tests = shared.tests;
    }

    void start(FileChange.Kind change, LakeSplit rows, List<DeleteSource> earlierDeletes) {
        kind = change;
        // Other rows may cancel each other before the query sees them, and its condition must not fail on those.
        scanner.testing(change == FileChange.Kind.APPENDED ? tests : null);
        if (change == FileChange.Kind.DELETES_CHANGED) {
            revived = scanner.startOnChanges(rows, earlierDeletes).revived();
        } else {
            scanner.start(rows, filter);
        }
    }

    /** Whether a file has been started and has not ended. */
    boolean isInFile() {
        return scanner.isInSplit();
    }

    /** The next rows, or null at the end of the file. */
    StepRows.@Nullable OfFile next() {
        ScanBatch batch = scanner.next();
        return batch == null ? null : new StepRows.OfFile(kind, batch, revived);
    }

    @Override
    public void close() {
        scanner.close();
    }
}
