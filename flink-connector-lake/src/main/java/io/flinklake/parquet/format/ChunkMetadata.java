package io.flinklake.parquet.format;

import io.flinklake.value.SortableValue;
import org.jspecify.annotations.Nullable;

/**
 * The footer's metadata for one column chunk.
 *
 * @param hasOrderedBounds whether bounds in the column index can be trusted to follow the type's order
 */
public record ChunkMetadata(Pages pages, Statistics statistics, boolean hasOrderedBounds, Indexes indexes) {

    /**
     * Where the chunk's pages lie, and how they are stored.
     *
     * @param bytes the pages, dictionary included
     */
    public record Pages(
            Codec codec, long valueCount, ByteRange bytes, long uncompressedSize, DictionaryUse dictionaryUse) {}

    /**
     * Where the chunk's bloom filter and page indexes lie.
     *
     * @param bloomFilterOffset 0 if there is no filter
     */
    public record Indexes(
            long bloomFilterOffset,
            @Nullable ByteRange offsetIndex,
            @Nullable ByteRange columnIndex) {}

    public enum DictionaryUse {
        EVERY_PAGE,
        NOT_EVERY_PAGE,
        /** The footer does not say, so the page headers must be read. */
        UNKNOWN
    }

    /**
     * The statistics that can be trusted.
     *
     * @param min plain-encoded; null if unknown, and then so is {@code max}
     * @param exact whether both bounds are actual values of the chunk, and not truncated ones
     * @param nullCount -1 if unknown
     */
    public record Statistics(
            @Nullable SortableValue min, @Nullable SortableValue max, boolean exact, long nullCount) {}
}
