package io.flinklake.source.changes;

import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.spill.SpillFile;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.api.connector.source.Boundedness;
import org.apache.flink.api.connector.source.Source;
import org.apache.flink.api.connector.source.SourceReader;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.apache.flink.api.connector.source.SplitEnumeratorContext;
import org.apache.flink.api.connector.source.SplitsAssignment;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.table.data.RowData;
import org.apache.iceberg.Snapshot;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table's changes commit by commit. A bounded read deals the commits out among its readers. A stream has a single
 * reader at work, and so emits the commits in order.
 */
public final class ChangesSource implements Source<RowData, ChangesSplit, List<ChangesSplit>> {
    private static final long serialVersionUID = 1L;

    private final ChangesQuery query;
    private final List<SnapshotRange> ranges;
    private final @Nullable Duration discoveryInterval;

    private ChangesSource(ChangesQuery query, List<SnapshotRange> ranges, @Nullable Duration discoveryInterval) {
        this.query = query;
        this.ranges = ranges;
        this.discoveryInterval = discoveryInterval;
    }

    /** A bounded read of some commits. */
    public static ChangesSource of(ChangesQuery query, List<Snapshot> commits) {
        return new ChangesSource(
                query,
                commits.stream().map(commit -> ChangesSplit.of(commit).range()).toList(),
                null);
    }

    /** A stream of the changes in a range, and in all later commits. */
    public static ChangesSource following(ChangesQuery query, SnapshotRange first, Duration discoveryInterval) {
        return new ChangesSource(query, List.of(first), discoveryInterval);
    }

    @Override
    public Boundedness getBoundedness() {
        return discoveryInterval == null ? Boundedness.BOUNDED : Boundedness.CONTINUOUS_UNBOUNDED;
    }

    @Override
    public SourceReader<RowData, ChangesSplit> createReader(SourceReaderContext context) {
        SpillFile.useFoldersOf(context.getConfiguration());
        return new ChangesReader(query, discoveryInterval);
    }

    @Override
    public SplitEnumerator<ChangesSplit, List<ChangesSplit>> createEnumerator(
            SplitEnumeratorContext<ChangesSplit> context) {
        return new Dealer(context, ranges.stream().map(ChangesSplit::of).toList());
    }

    @Override
    public SplitEnumerator<ChangesSplit, List<ChangesSplit>> restoreEnumerator(
            SplitEnumeratorContext<ChangesSplit> context, List<ChangesSplit> left) {
        return new Dealer(context, left);
    }

    @Override
    public SimpleVersionedSerializer<ChangesSplit> getSplitSerializer() {
        ChangesSplit.Serializer lists = new ChangesSplit.Serializer();
        return new SimpleVersionedSerializer<>() {
            @Override
            public int getVersion() {
                return lists.getVersion();
            }

            @Override
            public byte[] serialize(ChangesSplit split) throws IOException {
                return lists.serialize(List.of(split));
            }

            @Override
            public ChangesSplit deserialize(int version, byte[] bytes) throws IOException {
                return lists.deserialize(version, bytes).get(0);
            }
        };
    }

    @Override
    public SimpleVersionedSerializer<List<ChangesSplit>> getEnumeratorCheckpointSerializer() {
        return new ChangesSplit.Serializer();
    }

    /** Gives each reader its share of the splits when it registers. */
    private static final class Dealer implements SplitEnumerator<ChangesSplit, List<ChangesSplit>> {
        private final SplitEnumeratorContext<ChangesSplit> context;
        private final Map<Integer, List<ChangesSplit>> shares = new HashMap<>();

        Dealer(SplitEnumeratorContext<ChangesSplit> context, List<ChangesSplit> splits) {
            this.context = context;
            for (int i = 0; i < splits.size(); i++) {
                addSplitsBack(List.of(splits.get(i)), i % context.currentParallelism());
            }
        }

        @Override
        public void start() {}

        @Override
        public void handleSplitRequest(int subtask, @Nullable String host) {}

        @Override
        public void addSplitsBack(List<ChangesSplit> splits, int subtask) {
            shares.computeIfAbsent(subtask, any -> new ArrayList<>()).addAll(splits);
        }

        @Override
        public void addReader(int subtask) {
            List<ChangesSplit> share = shares.remove(subtask);
            if (share != null && !share.isEmpty()) {
                context.assignSplits(new SplitsAssignment<>(Map.of(subtask, share)));
            }
            context.signalNoMoreSplits(subtask);
        }

        @Override
        public List<ChangesSplit> snapshotState(long checkpointId) {
            return shares.values().stream().flatMap(List::stream).toList();
        }

        @Override
        public void close() {}
    }
}
