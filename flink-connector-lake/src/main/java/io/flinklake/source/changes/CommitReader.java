package io.flinklake.source.changes;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.changelog.ChangeFeed;
import io.flinklake.scan.changelog.FileChange;
import io.flinklake.scan.changelog.SnapshotRange;
import io.flinklake.scan.deletes.ChangedRows;
import io.flinklake.scan.file.FileTask;
import io.flinklake.source.changelog.ChangeKind;
import io.flinklake.source.changelog.ChangeMessage;
import io.flinklake.source.changelog.NetChanges;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.utils.ProjectedRowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.LogicalType;
import org.jspecify.annotations.Nullable;

/**
 * Reads the changes of one snapshot range, in an order that depends only on the range and the query. Appended rows come straight
 * from their files. Other changes are sorted on the local disk first, where equal rows cancel out and updates are paired.
 */
final class CommitReader implements AutoCloseable {
    /** Rows of one file that were all added or all removed. */
    private record Part(FileTask rows, ChangeKind kind) {}

    private final ChangesQuery query;
    private final List<ColumnRef> columns;
    private final TaskReader reader;
    private final Iterator<FileChange> files;
    private final Deque<Part> parts = new ArrayDeque<>();
    private final @Nullable NetChanges net;
    private final RowDataSerializer rowSerializer;
    private final RowDataSerializer keySerializer;
    private final ProjectedRowData key;
    private @Nullable FileScan scan;
    private ChangeKind kind = ChangeKind.APPENDED;

    CommitReader(ChangesQuery query, ChangeFeed feed, SnapshotRange range) {
        this.query = query;
        this.columns = query.columns();
        this.files = feed.plan(range).changes().stream()
                .sorted(Comparator.comparing(change -> change.file().path()))
                .iterator();
        this.reader = new TaskReader(feed.target(), new ScanCounts());
        this.net = range.kind() == SnapshotRange.Kind.DIFFERENCE ? new NetChanges() : null;
        this.rowSerializer = serializer(columns);
        this.keySerializer = serializer(query.key());
        this.key = ProjectedRowData.from(
                query.key().stream().mapToInt(columns::indexOf).toArray());
    }

    /** Does a short piece of work, and returns the changes that it has found. Returns null at the end. */
    @Nullable
    List<RowData> next() throws IOException {
        Batch batch = nextBatch();
        List<RowData> changes = new ArrayList<>();
        if (batch != null) {
            VectorRow rows = new VectorRow(batch.columns());
            for (int i = 0; i < batch.size(); i++) {
                if (net == null) {
                    changes.add(rows.copyAt(i));
                } else {
                    BinaryRowData rowKey =
                            query.key().isEmpty() ? null : keySerializer.toBinaryRow(key.replaceRow(rows.at(i)));
                    net.add(ChangeMessage.of(kind, 0, rowKey, rowSerializer.toBinaryRow(rows.at(i))));
                }
            }
            return changes;
        }
        NetChanges.Messages sorted = net == null ? null : net.next();
        if (sorted == null) {
            return null;
        }
        for (byte[] message : sorted.messages()) {
            ChangeMessage.forEachChange(message, columns.size(), changes::add);
        }
        return changes;
    }

    @Override
    public void close() throws IOException {
        try (reader;
                net) {
            if (scan != null) {
                scan.close();
            }
        }
    }

    private @Nullable Batch nextBatch() {
        while (true) {
            Batch batch = scan == null ? null : scan.next();
            if (batch != null) {
                return batch;
            } else if (scan != null) {
                scan.close();
                scan = null;
            } else if (!parts.isEmpty()) {
                Part part = parts.remove();
                kind = part.kind();
                scan = reader.scan(
                        part.rows(),
                        RowScope.WHOLE_FILE,
                        columns,
                        net == null ? query.filter() : query.filterBeforePairing());
            } else if (files.hasNext()) {
                addParts(files.next());
            } else {
                return null;
            }
        }
    }

    private void addParts(FileChange change) {
        FileTask file = change.file();
        if (change.kind() == FileChange.Kind.DELETES_CHANGED) {
            ChangedRows rows = reader.changedSince(change.earlierDeletes(), file);
            parts.add(new Part(file.withoutDeletes().selecting(rows.deleted()), ChangeKind.REMOVED));
            parts.add(new Part(file.withoutDeletes().selecting(rows.revived()), ChangeKind.ADDED));
        } else {
            parts.add(new Part(file, change.kind() == FileChange.Kind.REMOVED ? ChangeKind.REMOVED : ChangeKind.ADDED));
        }
    }

    private static RowDataSerializer serializer(List<ColumnRef> columns) {
        return new RowDataSerializer(columns.stream().map(ColumnRef::type).toArray(LogicalType[]::new));
    }
}
