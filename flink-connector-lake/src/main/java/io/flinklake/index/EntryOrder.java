package io.flinklake.index;

import io.flinklake.parquet.FileScan;
import io.flinklake.parquet.RowScope;
import io.flinklake.parquet.io.ScanCounts;
import io.flinklake.predicate.ColumnRef;
import io.flinklake.predicate.Filter;
import io.flinklake.scan.SnapshotScan;
import io.flinklake.scan.TaskReader;
import io.flinklake.scan.file.FileTask;
import io.flinklake.schema.BoundField;
import io.flinklake.vector.Batch;
import io.flinklake.vector.VectorRow;
import io.flinklake.write.RowKey;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongConsumer;
import org.apache.flink.table.types.logical.RowType;
import org.roaringbitmap.RoaringBitmap;

/**
 * Reproduces a segment's entry order from the data files alone. A split that falls back to the data files uses it to
 * find the rows that follow the last one it emitted.
 */
final class EntryOrder {
    private final SnapshotScan keys;
    private final RowKey key;
    private final ScanCounts counts;
    private final CoveringSplit.Progress last;
    private byte[] lastKey = {};

    EntryOrder(SnapshotScan target, CoveringSplit split, ScanCounts counts) {
        // Read the keys in their stored types. The DDL's types may be too coarse to tell two keys apart.
        List<BoundField> columns = SegmentLayout.exact(
                target,
                split.key().stream().map(IndexDefinition.KeyColumn::fieldId).toList());
        this.keys = SnapshotScan.of(target.location(), target.stored(), columns);
        this.key = SegmentLayout.of(columns, split.key()).newSortKey();
        this.counts = counts;
        this.last = split.progress();
        Index.Member holder = split.members().stream()
                .filter(member -> member.ordinal() == last.lastOrdinal())
                .findFirst()
                .orElseThrow();
        forEachKey(
                holder.file(),
                RoaringBitmap.bitmapOf(Math.toIntExact(last.lastPosition())),
                position -> lastKey = key.copy());
    }

    RoaringBitmap afterLast(Index.Member member, RoaringBitmap positions) {
        RoaringBitmap after = new RoaringBitmap();
        forEachKey(member.file(), positions, position -> {
            int order = Arrays.compareUnsigned(key.bytes(), 0, key.length(), lastKey, 0, lastKey.length);
            order = order != 0 ? order : Integer.compare(member.ordinal(), last.lastOrdinal());
            if (order > 0 || (order == 0 && position > last.lastPosition())) {
                after.add(Math.toIntExact(position));
            }
        });
        return after;
    }

    private void forEachKey(FileTask file, RoaringBitmap positions, LongConsumer visitor) {
        List<ColumnRef> columns = ColumnRef.all((RowType) keys.table().type());
        try (TaskReader reader = new TaskReader(keys, counts);
                FileScan scan = reader.scan(
                        file.withoutDeletes(), RowScope.WHOLE_FILE.selecting(positions), columns, Filter.all())) {
            for (Batch batch = scan.next(); batch != null; batch = scan.next()) {
                VectorRow row = new VectorRow(batch.columns());
                for (int i = 0; i < batch.size(); i++) {
                    key.set(row.at(i));
                    visitor.accept(batch.position(i));
                }
            }
        }
    }
}
