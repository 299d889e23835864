package io.flinklake.parquet.prune;

import io.flinklake.parquet.column.Chunk;
import io.flinklake.parquet.column.Leaf;
import io.flinklake.parquet.column.ReadBuffer;
import io.flinklake.parquet.decode.PageInput;
import io.flinklake.parquet.format.BloomFilterHeader;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.parquet.format.PhysicalType;
import io.flinklake.parquet.format.SchemaNode;
import io.flinklake.parquet.io.FileBytes;
import io.flinklake.predicate.ValueSet;
import io.flinklake.value.SortableValue;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.apache.parquet.column.values.bloomfilter.XxHash;

/** Probes a chunk's split-block bloom filter. For a few values it fetches only their 32-byte blocks. */
final class BloomFilters {
    private static final int MAX_VALUES = 10_000;
    private static final int BLOCK_BYTES = 32;

    /** The fixed cost of one read, expressed as the number of bytes that could be read in the same time. */
    private static final int READ_COST = 4096;

    /** Fixed by the format. */
    private static final int[] SALTS = {
        0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31
    };

    private BloomFilters() {}

    /** Whether the chunk certainly holds none of the values. */
    static boolean excludes(Chunk chunk, Leaf leaf, ValueSet values) {
        long offset = chunk.metadata.indexes().bloomFilterOffset();
        List<SortableValue> points =
                offset > 0 && leaf.node().type() != PhysicalType.BOOLEAN ? values.points(MAX_VALUES) : null;
        if (points == null) {
            return false;
        }
        XxHash hasher = new XxHash();
        long[] hashes = new long[points.size()];
        for (int i = 0; i < hashes.length; i++) {
            SortableValue stored = leaf.conversion().invert(points.get(i));
            if (stored == null) {
                return false;
            }
            hashes[i] = hasher.hashBytes(plain(stored, leaf.node()));
        }
        FileBytes file = chunk.context.file;
        BloomFilterHeader header =
                BloomFilterHeader.parse(file.read(new ByteRange(offset, Math.min(file.length(), offset + 64))));
        if (header == null) {
            return false;
        }
        long bits = offset + header.length();
        long wantedEnd = (long) hashes.length * READ_COST >= header.size() ? bits + header.size() : 0;
        ReadBuffer buffer = new ReadBuffer(file);
        if (wantedEnd > 0) {
            buffer.fill(bits, header.size(), wantedEnd);
        }
        for (long hash : hashes) {
            long block = ((hash >>> Integer.SIZE) * (header.size() / BLOCK_BYTES)) >>> Integer.SIZE;
            int at = buffer.fill(bits + block * BLOCK_BYTES, BLOCK_BYTES, 0);
            if (mayHold(buffer.bytes(), at, (int) hash)) {
                return false;
            }
        }
        return true;
    }

    private static boolean mayHold(byte[] bytes, int block, int hash) {
        for (int word = 0; word < SALTS.length; word++) {
            if ((PageInput.intAt(bytes, block + word * Integer.BYTES) & (1 << ((hash * SALTS[word]) >>> 27))) == 0) {
                return false;
            }
        }
        return true;
    }

    private static byte[] plain(SortableValue stored, SchemaNode node) {
        if (node.type().isBytes()) {
            return stored.asBytes();
        }
        ByteBuffer number =
                ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN).putLong(stored.asLong());
        return Arrays.copyOf(number.array(), node.width());
    }
}
