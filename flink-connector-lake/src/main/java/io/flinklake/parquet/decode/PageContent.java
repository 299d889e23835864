package io.flinklake.parquet.decode;

import io.flinklake.parquet.format.Encoding;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.PageHeader;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.vector.LeafVector;
import org.jspecify.annotations.Nullable;

/** An uncompressed data page, split into its levels and its values. */
public final class PageContent {
    private final SchemaNode leaf;
    private final PageHeader header;
    private final PageInput in;
    private final HybridDecoder repetitions;
    private final HybridDecoder definitions;

    public PageContent(SchemaNode leaf, PageHeader header, PageInput in) {
        this.leaf = leaf;
        this.header = header;
        this.in = in;
        this.repetitions = levels(leaf.levels().repetition(), header.repetitionEncoding(), header.repetitionBytes());
        this.definitions = levels(leaf.levels().definition(), header.definitionEncoding(), header.definitionBytes());
    }

    /** The number of entries in the page, NULLs included. Each has one repetition and one definition level. */
    public int entryCount() {
        return header.valueCount();
    }

    public HybridDecoder repetitions() {
        return repetitions;
    }

    public HybridDecoder definitions() {
        return definitions;
    }

    public boolean usesDictionary() {
        return header.encoding().usesDictionary();
    }

    /** Decodes a page that {@link #usesDictionary}: to its values, or to dictionary ids if the dictionary is null. */
    public ValueDecoder dictionaryValues(@Nullable LeafVector dictionary, Scratch scratch) {
        // A page of NULLs may lack even the bit width.
        int width = in.remaining() == 0 ? 0 : in.nextByte();
        return new RunDecoder(new HybridDecoder(in, width), dictionary, scratch);
    }

    /** Decodes a page that is not dictionary-encoded. */
    public ValueDecoder directValues(Scratch scratch) {
        PhysicalType type = leaf.type();
        Encoding encoding = in.remaining() == 0 ? Encoding.PLAIN : header.encoding();
        if (encoding == Encoding.PLAIN) {
            return PlainDecoders.of(leaf, in);
        } else if (encoding == Encoding.BYTE_STREAM_SPLIT) {
            return PlainDecoders.ofByteStreams(leaf, in);
        } else if (encoding == Encoding.RLE && type == PhysicalType.BOOLEAN) {
            return new RunDecoder(new HybridDecoder(in.sizedSlice(), 1), null, scratch);
        } else if (encoding == Encoding.DELTA_BINARY_PACKED
                && (type == PhysicalType.INT32 || type == PhysicalType.INT64)) {
            return DeltaDecoders.ofNumbers(leaf, in, entryCount());
        } else if (encoding == Encoding.DELTA_LENGTH_BYTE_ARRAY && type == PhysicalType.BYTE_ARRAY) {
            return DeltaDecoders.ofLengthsAndBytes(in, entryCount());
        } else if (encoding == Encoding.DELTA_BYTE_ARRAY && type.isBytes()) {
            return DeltaDecoders.ofPrefixesAndSuffixes(leaf, in, entryCount());
        }
        throw new FormatException("encoding " + encoding + " is not supported for " + type);
    }

    private HybridDecoder levels(int maxLevel, Encoding encoding, int version2Bytes) {
        PageInput version2Levels = in.slice(version2Bytes);
        int width = Integer.SIZE - Integer.numberOfLeadingZeros(maxLevel);
        if (maxLevel == 0) {
            return HybridDecoder.zeros(entryCount());
        } else if (header.type() == PageHeader.Type.DATA_V2) {
            return new HybridDecoder(version2Levels, width);
        } else if (encoding == Encoding.BIT_PACKED) {
            return HybridDecoder.ofOldBitPacking(in, width, entryCount());
        }
        FormatException.check(encoding == Encoding.RLE, "a page's levels have an unknown encoding");
        return new HybridDecoder(in.sizedSlice(), width);
    }
}
