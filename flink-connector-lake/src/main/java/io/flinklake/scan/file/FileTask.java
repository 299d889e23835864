package io.flinklake.scan.file;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.predicate.MatchResult;
import io.flinklake.value.SortableValue;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.roaringbitmap.RoaringBitmap;

/**
 * One data file that a scan has to read, with all that is needed to read it.
 *
 * @param rowCount the number of rows, deleted ones included; negative if only the footer knows it
 * @param rowGroupStarts the row groups' byte offsets, ascending; empty if unknown or not needed
 * @param partitionValues the values of an Iceberg file's identity partition fields
 */
public record FileTask(
        String path,
        long length,
        long rowCount,
        List<Long> rowGroupStarts,
        List<PartitionValue> partitionValues,
        List<DeleteSource> deletes,
        Pruning pruning)
        implements Serializable {

    /**
     * What planning has found out about the scan's filter in this file.
     *
     * @param selected the only row positions that can pass the filter; null if any might
     */
    public record Pruning(MatchResult verdict, @Nullable RoaringBitmap selected) implements Serializable {}

    public FileTask(
            String path,
            long length,
            long rowCount,
            List<Long> rowGroupStarts,
            List<PartitionValue> partitionValues,
            List<DeleteSource> deletes,
            MatchResult verdict) {
        this(path, length, rowCount, rowGroupStarts, partitionValues, deletes, new Pruning(verdict, null));
    }

    /**
     * The value of one source column in all rows of the file.
     *
     * @param stored in Iceberg's single-value encoding; null for NULL
     */
    public record PartitionValue(int fieldId, @Nullable SortableValue stored) implements Serializable {}

    /** The smallest byte range that is worth a split of its own. */
    private static final long MIN_SPLIT_BYTES = 256 << 10;

    /**
     * Cuts the file into byte ranges at row groups. The ranges cover the whole file, so each row group starts in
     * exactly one of them even if the recorded offsets are wrong.
     */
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

    /** A task for a file of which only the path and length are known. */
    public static FileTask of(String path, long length) {
        return of(path, length, -1);
    }

    public static FileTask of(String path, long length, long rowCount) {
        return new FileTask(path, length, rowCount, List.of(), List.of(), List.of(), MatchResult.MIGHT_MATCH);
    }

    /** Whether planning has proved that every row passes the scan's filter. */
    public boolean mustMatch() {
        return pruning.verdict() == MatchResult.MUST_MATCH;
    }

    public @Nullable RoaringBitmap selected() {
        return pruning.selected();
    }

    public FileTask selecting(@Nullable RoaringBitmap positions) {
        return new FileTask(
                path,
                length,
                rowCount,
                rowGroupStarts,
                partitionValues,
                deletes,
                new Pruning(pruning.verdict(), positions));
    }

    public FileTask withRowGroupStarts(List<Long> starts) {
        return new FileTask(path, length, rowCount, starts, partitionValues, deletes, pruning);
    }

    public FileTask withoutDeletes() {
        return withDeletes(List.of());
    }

    public FileTask withoutEqualityDeletes() {
        return withDeletes(deletes.stream()
                .filter(source -> !(source instanceof DeleteSource.Equalities))
                .toList());
    }

    public FileTask withDeletes(List<DeleteSource> others) {
        return new FileTask(path, length, rowCount, rowGroupStarts, partitionValues, others, pruning);
    }

    public FileTask withMatch(MatchResult known) {
        return new FileTask(
                path,
                length,
                rowCount,
                rowGroupStarts,
                partitionValues,
                deletes,
                new Pruning(known, pruning.selected()));
    }

    public boolean hasEqualityDeletes() {
        return deletes.stream().anyMatch(DeleteSource.Equalities.class::isInstance);
    }
}
