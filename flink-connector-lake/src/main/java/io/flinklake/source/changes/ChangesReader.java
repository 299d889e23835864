package io.flinklake.source.changes;

import static java.util.Objects.requireNonNull;

import io.flinklake.read.FilterHash;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.StreamBrokenException;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.SnapshotHistory;
import io.flinklake.scan.changelog.SnapshotRange;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.flink.api.connector.source.ReaderOutput;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.core.io.InputStatus;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.data.utils.JoinedRowData;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/** Emits the changes of its splits. In a stream it has one split, which it moves from each commit to the next. */
final class ChangesReader implements SourceReader<RowData, ChangesSplit> {
    private final ChangesQuery query;
    private final String queryId;
    private final @Nullable Duration discoveryInterval;
    private final Deque<ChangesSplit> splits = new ArrayDeque<>();
    private final Map<RowKind, RowData> descriptions = new EnumMap<>(RowKind.class);
    private CompletableFuture<Void> available = new CompletableFuture<>();
    private @Nullable ChangeFeed feed;
    private @Nullable SnapshotHistory history;
    private @Nullable CommitReader commit;
    private Iterator<RowData> changes = Collections.emptyIterator();

    /** How many changes of the first split have been emitted or skipped. */
    private long count;

    private boolean hasAllSplits;

    /** {@code discoveryInterval} is null for a bounded read. */
    ChangesReader(ChangesQuery query, @Nullable Duration discoveryInterval) {
        this.query = query;
        this.discoveryInterval = discoveryInterval;
        SnapshotScan scan = query.scan();
        this.queryId = query.columns().stream().map(scan::topFieldId).toList() + " "
                + query.key().stream().map(scan::topFieldId).toList() + " "
                + FilterHash.of(scan.table(), query.filter());
    }

    @Override
    public void start() {}

    @Override
    public InputStatus pollNext(ReaderOutput<RowData> output) throws IOException {
        if (changes.hasNext()) {
            RowData change = changes.next();
            if (count++ >= splits.element().emitted()) {
                output.collect(new JoinedRowData(change, descriptions.get(change.getRowKind())));
            }
        } else if (commit != null) {
            List<RowData> next = commit.next();
            if (next == null) {
                endCommit(commit);
            } else {
                changes = next.iterator();
            }
        } else if (splits.isEmpty()) {
            available = new CompletableFuture<>();
            return hasAllSplits ? InputStatus.END_OF_INPUT : InputStatus.NOTHING_AVAILABLE;
        } else if (splits.element().range().kind() != SnapshotRange.Kind.NOTHING) {
            beginCommit(splits.element());
        } else if (!moveToNextCommit()) {
            available = new CompletableFuture<Void>()
                    .completeOnTimeout(null, requireNonNull(discoveryInterval).toMillis(), TimeUnit.MILLISECONDS);
            return InputStatus.NOTHING_AVAILABLE;
        }
        return InputStatus.MORE_AVAILABLE;
    }

    @Override
    public List<ChangesSplit> snapshotState(long checkpointId) {
        List<ChangesSplit> state = new ArrayList<>(splits);
        if (commit != null) {
            state.set(
                    0,
                    new ChangesSplit(
                            state.get(0).range(), Math.max(count, state.get(0).emitted()), queryId));
        }
        return state;
    }

    @Override
    public CompletableFuture<Void> isAvailable() {
        return available;
    }

    @Override
    public void addSplits(List<ChangesSplit> added) {
        splits.addAll(added);
        available.complete(null);
    }

    @Override
    public void notifyNoMoreSplits() {
        hasAllSplits = discoveryInterval == null;
        available.complete(null);
    }

    @Override
    public void close() throws IOException {
        if (commit != null) {
            commit.close();
        }
    }

    private void beginCommit(ChangesSplit split) {
        if (split.emitted() > 0 && !split.query().equals(queryId)) {
            throw StreamBrokenException.restoreRefused(
                    query.scan().location(),
                    "its state was taken in the middle of a commit, with other columns or another filter. Restore the earlier query, and take a savepoint once it has caught up.");
        }
        commit = new CommitReader(query, feed(), split.range());
        Snapshot snapshot = requireNonNull(history).snapshot(split.range().to());
        for (RowKind kind : RowKind.values()) {
            descriptions.put(
                    kind,
                    GenericRowData.of(
                            StringData.fromString(kind.name()),
                            snapshot.snapshotId(),
                            TimestampData.fromEpochMillis(snapshot.timestampMillis())));
        }
        count = 0;
    }

    private void endCommit(CommitReader ended) throws IOException {
        commit = null;
        ended.close();
        ChangesSplit done = splits.remove();
        if (discoveryInterval != null) {
            splits.add(ChangesSplit.of(SnapshotRange.at(done.range().to())));
        }
    }

    /** Returns false if the table has no later commit yet. */
    private boolean moveToNextCommit() {
        Long position = splits.element().range().to();
        if (history == null || history.endsAt(position)) {
            history = feed().refresh();
        }
        Snapshot next = history.commitAfter(position);
        if (next != null) {
            splits.remove();
            splits.add(
                    position == null ? ChangesSplit.of(SnapshotRange.allOf(next.snapshotId())) : ChangesSplit.of(next));
        }
        return next != null;
    }

    private ChangeFeed feed() {
        if (feed == null) {
            feed = query.newFeed();
            history = feed.refresh();
        }
        return feed;
    }
}
