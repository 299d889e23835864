package io.flinklake.source.stream;

import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.read.RowTests;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.deletes.EqualityDeletes;
import java.util.HashMap;
import java.util.Map;
import org.apache.flink.api.connector.source.SourceReaderContext;
import org.jspecify.annotations.Nullable;

/** What a stream reader keeps for its fetcher threads, which Flink shuts down whenever they are idle. */
final class ReaderResources implements AutoCloseable {
    final StreamSpec spec;
    final @Nullable RowTests tests;
    final ScanCounts counts = new ScanCounts();
    final EqualityDeletes deleteKeys = new EqualityDeletes();

    private final Map<Integer, SnapshotScan> targets = new HashMap<>();
    private @Nullable ChangeFeed feed;

    ReaderResources(StreamSpec spec, SourceReaderContext context) {
        this.spec = spec;
        this.tests = RowTests.of(spec.scan().withColumns(spec.columnsRead()), context);
    }

    /** A scan that knows the fields of a schema, since equality deletes may refer to any of them. */
    synchronized SnapshotScan target(int schemaId) {
        return targets.computeIfAbsent(schemaId, spec.target()::withSchema);
    }

    synchronized ChangeFeed.Planned plan(SnapshotRange range) {
        if (feed == null) {
            feed = new ChangeFeed(spec.subscription());
        }
        feed.refresh();
        return feed.plan(range);
    }

    @Override
    public void close() {
        try (deleteKeys) {
            if (tests != null) {
                tests.close();
            }
        }
    }
}
