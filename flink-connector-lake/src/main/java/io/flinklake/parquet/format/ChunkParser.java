package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import io.flinklake.value.SortableValue;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Parses one column chunk's entry in the footer, and decides which of its statistics to trust. */
final class ChunkParser {
    private static final int DATA_PAGE = 0;
    private static final int DATA_PAGE_V2 = 3;

    private final Set<Encoding> encodings = EnumSet.noneOf(Encoding.class);
    private ChunkMetadata.@Nullable DictionaryUse countedDictionaryUse;
    private boolean external;
    private boolean encrypted;
    private int codec;
    private long valueCount;
    private long uncompressedSize;
    private long compressedSize;
    private long dataOffset;
    private long dictionaryOffset;
    private long bloomFilterOffset;
    private long offsetIndexOffset;
    private int offsetIndexLength;
    private long columnIndexOffset;
    private int columnIndexLength;
    private byte @Nullable [] signedMin;
    private byte @Nullable [] signedMax;
    private byte @Nullable [] min;
    private byte @Nullable [] max;
    private @Nullable Boolean minExact;
    private @Nullable Boolean maxExact;
    private long nullCount = -1;

    ChunkParser(ThriftReader in) {
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 1 -> external = in.binary().length > 0;
                case 3 -> parseColumn(in);
                case 4 -> offsetIndexOffset = in.i64();
                case 5 -> offsetIndexLength = in.i32();
                case 6 -> columnIndexOffset = in.i64();
                case 7 -> columnIndexLength = in.i32();
                case 8 -> encrypted = in.union() != END;
                default -> in.skip();
            }
        }
    }

    /**
     * The offset of the chunk's first page. Some writers omit the dictionary offset or set it to 0, and point the data
     * offset at the dictionary instead.
     */
    long start() {
        return dictionaryOffset > 0 && (dictionaryOffset < dataOffset || dataOffset == 0)
                ? dictionaryOffset
                : dataOffset;
    }

    long valueCount() {
        return valueCount;
    }

    /** Whether the footer's null count covers every value. The count is not verified, and may be wrong. */
    boolean claimsOnlyNulls() {
        return nullCount >= valueCount;
    }

    ChunkMetadata metadata(SchemaNode leaf, boolean declaresOrder, WriterFaults faults) {
        FormatException.check(!encrypted, "the column is encrypted, which is not supported");
        FormatException.check(!external, "the column's pages lie in another file, which is not supported");
        FormatException.check(start() > 0 && compressedSize > 0, "the footer gives no place for the column's pages");
        boolean isBytes = leaf.type().isBytes();
        boolean usesDictionary = encodings.stream().anyMatch(Encoding::usesDictionary);
        boolean hasOrder = leaf.type() != PhysicalType.INT96
                && leaf.kind() != Annotation.Kind.INTERVAL
                && leaf.kind() != Annotation.Kind.OPAQUE
                && !faults.hasFalseBounds(leaf, usesDictionary);
        // Without a declared column order, the writer may have used signed comparison for any type.
        boolean signedIsRight = hasOrder && !isBytes && leaf.kind() != Annotation.Kind.UNSIGNED;
        boolean ordered = signedIsRight || (hasOrder && declaresOrder);
        long nulls =
                nullCount > valueCount || faults.hasFalseNullCount(leaf, nullCount, usesDictionary) ? -1 : nullCount;
        boolean exactUnlessDenied = !isBytes || leaf.kind() == Annotation.Kind.DECIMAL;
        boolean exact = Objects.requireNonNullElse(minExact, exactUnlessDenied)
                && Objects.requireNonNullElse(maxExact, exactUnlessDenied);
        ChunkMetadata.Statistics statistics;
        if (ordered && min != null && max != null) {
            statistics = new ChunkMetadata.Statistics(SortableValue.of(min), SortableValue.of(max), exact, nulls);
        } else if (signedIsRight && signedMin != null && signedMax != null) {
            statistics = new ChunkMetadata.Statistics(
                    SortableValue.of(signedMin), SortableValue.of(signedMax), exact, nulls);
        } else {
            statistics = new ChunkMetadata.Statistics(null, null, false, nulls);
        }
        return new ChunkMetadata(
                new ChunkMetadata.Pages(
                        Codec.of(codec),
                        valueCount,
                        new ByteRange(start(), start() + compressedSize),
                        uncompressedSize,
                        dictionaryUse()),
                statistics,
                ordered,
                new ChunkMetadata.Indexes(
                        bloomFilterOffset,
                        range(offsetIndexOffset, offsetIndexLength),
                        range(columnIndexOffset, columnIndexLength)));
    }

    private ChunkMetadata.DictionaryUse dictionaryUse() {
        if (countedDictionaryUse != null) {
            return countedDictionaryUse;
        }
        return encodings.stream().anyMatch(Encoding::usesDictionary)
                ? ChunkMetadata.DictionaryUse.UNKNOWN
                : ChunkMetadata.DictionaryUse.NOT_EVERY_PAGE;
    }

    private static @Nullable ByteRange range(long offset, int length) {
        return offset > 0 && length > 0 ? new ByteRange(offset, offset + length) : null;
    }

    private void parseColumn(ThriftReader in) {
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 2 -> {
                    for (int left = in.list(); left > 0; left--) {
                        encodings.add(Encoding.of(in.i32()));
                    }
                }
                case 4 -> codec = in.i32();
                case 5 -> valueCount = in.i64();
                case 6 -> uncompressedSize = in.i64();
                case 7 -> compressedSize = in.i64();
                case 9 -> dataOffset = in.i64();
                case 11 -> dictionaryOffset = in.i64();
                case 12 -> parseStatistics(in);
                case 13 -> parseEncodingCounts(in);
                case 14 -> bloomFilterOffset = in.i64();
                default -> in.skip();
            }
        }
    }

    private void parseStatistics(ThriftReader in) {
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 1 -> signedMax = in.binary();
                case 2 -> signedMin = in.binary();
                case 3 -> nullCount = Math.max(-1, in.i64());
                case 5 -> max = in.binary();
                case 6 -> min = in.binary();
                case 7 -> maxExact = in.boolField();
                case 8 -> minExact = in.boolField();
                default -> in.skip();
            }
        }
    }

    private void parseEncodingCounts(ThriftReader in) {
        for (int left = in.list(); left > 0; left--) {
            int pageType = -1;
            Encoding encoding = Encoding.UNKNOWN;
            int pages = 0;
            for (int id = in.field(0); id != END; id = in.field(id)) {
                switch (id) {
                    case 1 -> pageType = in.i32();
                    case 2 -> encoding = Encoding.of(in.i32());
                    case 3 -> pages = in.i32();
                    default -> in.skip();
                }
            }
            if (pages > 0 && (pageType == DATA_PAGE || pageType == DATA_PAGE_V2)) {
                countedDictionaryUse =
                        encoding.usesDictionary() && countedDictionaryUse != ChunkMetadata.DictionaryUse.NOT_EVERY_PAGE
                                ? ChunkMetadata.DictionaryUse.EVERY_PAGE
                                : ChunkMetadata.DictionaryUse.NOT_EVERY_PAGE;
            }
        }
    }
}
