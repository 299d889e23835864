package io.flinklake.store.scan;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.predicate.Key;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One data file that a scan has to read, with all that is needed to read it.
 *
 * @param rowCount deleted rows included; negative if the footer has to tell
 * @param rowGroupStarts ascending; empty if not known, or not worth knowing
 * @param partitionValues of an Iceberg file, the values of its identity partitions
 */
public record FileTask(
        String path,
        long length,
        long rowCount,
        List<Long> rowGroupStarts,
        List<PartitionValue> partitionValues,
        List<DeleteSource> deletes) {

    /** @param stored in Iceberg's single-value encoding; null for NULL */
    public record PartitionValue(int fieldId, @Nullable Key stored) {}

    /** The least that is worth a split of its own. */
    private static final long MIN_SPLIT_BYTES = 256 << 10;

    /** Ranges that cover the file, so that each row group starts in just one, even if the starts are wrong. */
    public List<ByteRange> splits() {
        List<ByteRange> ranges = new ArrayList<>();
        long start = 0;
        for (long next : rowGroupStarts) {
            if (next - start >= MIN_SPLIT_BYTES && next < length) {
                ranges.add(new ByteRange(start, next));
                start = next;
            }
        }
        ranges.add(new ByteRange(start, Long.MAX_VALUE));
        return ranges;
    }

    /** This file as a split carries it, once the ranges are cut. */
    public FileTask withoutRowGroupStarts() {
        return new FileTask(path, length, rowCount, List.of(), partitionValues, deletes);
    }
}
