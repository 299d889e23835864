package io.flinklake.source;

import io.flinklake.metastore.TableLocation;
import io.flinklake.scan.StreamBrokenException;
import java.util.List;
import org.apache.flink.api.connector.source.SourceSplit;
import org.apache.flink.api.connector.source.SplitEnumerator;
import org.jspecify.annotations.Nullable;

/**
 * An enumerator that refuses a restore: it fails the job as it starts, and lets no checkpoint complete. A source should
 * not throw during the restore itself, since Flink reads a savepoint before its coordinators are able to fail a job.
 *
 * @param why the reason for the error message, ending with the remedy
 */
public record FailingEnumerator<S extends SourceSplit, C>(TableLocation table, String why)
        implements SplitEnumerator<S, C> {
    @Override
    public void start() {
        throw StreamBrokenException.restoreRefused(table, why);
    }

    @Override
    public C snapshotState(long checkpointId) {
        throw StreamBrokenException.restoreRefused(table, why);
    }

    @Override
    public void handleSplitRequest(int subtask, @Nullable String host) {}

    @Override
    public void addSplitsBack(List<S> splits, int subtask) {}

    @Override
    public void addReader(int subtask) {}

    @Override
    public void close() {}
}
