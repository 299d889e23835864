package io.flinklake.source.stream;

import io.flinklake.scan.StreamBrokenException;
import io.flinklake.source.changelog.NetChanges;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import org.apache.flink.connector.base.source.reader.RecordsBySplits;
import org.apache.flink.connector.base.source.reader.RecordsWithSplitIds;
import org.apache.flink.connector.base.source.reader.splitreader.SplitReader;
import org.apache.flink.connector.base.source.reader.splitreader.SplitsChange;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.IOUtils;
import org.apache.iceberg.exceptions.NotFoundException;
import org.jspecify.annotations.Nullable;

/** Reads and decodes the changed rows of one split after another, on the fetching thread. */
final class StreamSplitReader implements SplitReader<StepRows, StreamSplit> {
    private static final int BATCHES_PER_FETCH = 4;

    private final ReaderResources shared;
    private final Deque<StreamSplit.Work> splits = new ArrayDeque<>();
    private @Nullable ChangedFileReader files;
    private int schemaId;
    private @Nullable ShareReader share;

    StreamSplitReader(ReaderResources shared) {
        this.shared = shared;
    }

    @Override
    public RecordsWithSplitIds<StepRows> fetch() throws IOException {
        RecordsBySplits.Builder<StepRows> fetched = new RecordsBySplits.Builder<>();
        StreamSplit.Work split = splits.peek();
        try {
            boolean hasMore = split == null
                    || (split instanceof StreamSplit.Part part
                            ? readSome(part, fetched)
                            : readSome((StreamSplit.Share) split, fetched));
            if (!hasMore) {
                fetched.addFinishedSplit(splits.remove().splitId());
            }
        } catch (RuntimeException e) {
            Optional<NotFoundException> missing = ExceptionUtils.findThrowable(e, NotFoundException.class);
            throw missing.isPresent()
                    ? StreamBrokenException.fileGone(shared.spec.target().location(), missing.get())
                    : e;
        }
        return fetched.build();
    }

    @Override
    public void handleSplitsChanges(SplitsChange<StreamSplit> change) {
        change.splits().forEach(split -> splits.add((StreamSplit.Work) split));
    }

    @Override
    public void wakeUp() {
        // A fetch blocks only on its own file reads, so there is nothing to wake up.
    }

    @Override
    public void close() throws Exception {
        IOUtils.closeAll(files, share);
    }

    /** Reads the next few batches. Returns false at the end of the split. */
    private boolean readSome(StreamSplit.Part split, RecordsBySplits.Builder<StepRows> fetched) {
        if (files == null || schemaId != split.schemaId()) {
            IOUtils.closeQuietly(files);
            schemaId = split.schemaId();
            files = new ChangedFileReader(shared.target(schemaId), shared);
        }
        if (!files.isInFile()) {
            files.start(split.kind(), split.rows(), split.earlierDeletes());
        }
        for (int i = 0; i < BATCHES_PER_FETCH; i++) {
            StepRows.OfFile rows = files.next();
            if (rows == null) {
                return false;
            }
            fetched.add(split, rows);
            if (rows.batch().isLarge()) {
                break;
            }
        }
        return true;
    }

    private boolean readSome(StreamSplit.Share split, RecordsBySplits.Builder<StepRows> fetched) throws IOException {
        if (share == null) {
            share = new ShareReader(split, shared);
        }
        NetChanges.Messages changes = share.next();
        if (changes == null) {
            share.close();
            share = null;
        } else if (!changes.messages().isEmpty()) {
            fetched.add(split, new StepRows.OfShare(changes));
        }
        return changes != null;
    }
}
