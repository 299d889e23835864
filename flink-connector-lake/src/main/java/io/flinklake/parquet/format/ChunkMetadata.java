package io.flinklake.parquet.format;

import io.flinklake.value.SortableValue;
import org.jspecify.annotations.Nullable;

/**
 * One column of one row group.
 *
 * @param bytes the pages, dictionary included
 * @param hasOrderedBounds whether bounds in the column index can be trusted to follow the type's order
 * @param bloomFilterOffset 0 if there is no filter
 */
public record ChunkMetadata(
        Codec codec,
        long valueCount,
        ByteRange bytes,
        long uncompressedSize,
        DictionaryUse dictionaryUse,
        Statistics statistics,
        boolean hasOrderedBounds,
        long bloomFilterOffset,
        @Nullable ByteRange offsetIndex,
        @Nullable ByteRange columnIndex) {

    public enum DictionaryUse {
        EVERY_PAGE,
        NOT_EVERY_PAGE,
        /** Only the page headers tell. */
        UNKNOWN
    }

    /**
     * The statistics that can be trusted.
     *
     * @param min plain-encoded; null if unknown, and then so is {@code max}
     * @param exact whether both bounds are values of the chunk, and not shortened ones
     * @param nullCount -1 if unknown
     */
    public record Statistics(
            @Nullable SortableValue min, @Nullable SortableValue max, boolean exact, long nullCount) {}
}
