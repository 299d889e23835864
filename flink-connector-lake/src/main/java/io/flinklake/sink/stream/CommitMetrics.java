package io.flinklake.sink.stream;

import io.flinklake.commit.stream.StreamCommitter;
import java.time.Duration;
import java.util.Map;
import org.apache.flink.metrics.Counter;
import org.apache.flink.metrics.MetricGroup;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.SnapshotSummary;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.util.PropertyUtil;

/** The metrics of a streaming sink's committer, and of its table as of the last commit. */
final class CommitMetrics {
    private final Counter rows;
    private final Counter rowsRemoved;
    private final Counter files;
    private final Counter bytes;
    private final Counter lateRows;

    private volatile long commitMillis;
    private volatile long snapshots;
    private volatile Map<String, String> summary = Map.of();

    CommitMetrics(MetricGroup group) {
        rows = group.counter("rowsCommitted");
        rowsRemoved = group.counter("rowsRemoved");
        files = group.counter("filesCommitted");
        bytes = group.counter("bytesCommitted");
        lateRows = group.counter("lateRowsDropped");
        group.gauge("commitTimeMs", () -> commitMillis);
        group.gauge("snapshots", () -> snapshots);
        group.gauge("liveFiles", () -> total(SnapshotSummary.TOTAL_DATA_FILES_PROP));
        group.gauge("deletedRowShare", this::deletedRowShare);
    }

    void committed(StreamCommitter.Counts counts, Duration took) {
        rows.inc(counts.rows());
        rowsRemoved.inc(counts.rowsRemoved());
        files.inc(counts.files());
        bytes.inc(counts.bytes());
        lateRows.inc(counts.lateRows());
        commitMillis = took.toMillis();
    }

    void writerDropped(long late) {
        lateRows.inc(late);
    }

    /** Updates the table's gauges. Any thread may call it. */
    void observe(TableMetadata table) {
        Snapshot current = table.currentSnapshot();
        snapshots = table.snapshots().size();
        summary = current == null || current.summary() == null ? Map.of() : current.summary();
    }

    private double deletedRowShare() {
        long deleted = total(SnapshotSummary.TOTAL_POS_DELETES_PROP) + total(SnapshotSummary.TOTAL_EQ_DELETES_PROP);
        return Math.min(1, (double) deleted / Math.max(1, total(SnapshotSummary.TOTAL_RECORDS_PROP)));
    }

    private long total(String name) {
        return PropertyUtil.propertyAsLong(summary, name, 0);
    }
}
