package io.flinklake.source.stream;

import io.flinklake.store.scan.StreamBrokenException;
import java.util.List;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.jspecify.annotations.Nullable;

/**
 * Fails the job as it starts, and lets no checkpoint complete. The source cannot throw while it is being restored:
 * Flink reads a savepoint before its coordinators are able to fail a job, and would lose the exception.
 */
record RefusingEnumerator(StreamBrokenException refusal) implements SplitEnumerator<StreamSplit, StreamState> {
    @Override
    public void start() {
        throw refusal;
    }

    @Override
    public StreamState snapshotState(long checkpointId) {
        throw refusal;
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {}

    @Override
    public void addSplitsBack(List<StreamSplit> splits, int subtask) {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public void close() {}
}
