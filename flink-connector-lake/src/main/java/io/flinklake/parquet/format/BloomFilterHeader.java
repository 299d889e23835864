package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import org.jspecify.annotations.Nullable;

/**
 * The header that precedes a bloom filter's bit set.
 *
 * @param length the size of the header in bytes
 * @param size the size of the bit set in bytes
 */
public record BloomFilterHeader(int length, int size) {
    /** Parses a header. Returns null unless the filter is of the standard kind: split-block, xxHash, uncompressed. */
    public static @Nullable BloomFilterHeader parse(byte[] bytes) {
        ThriftReader in = new ThriftReader(bytes, 0, bytes.length);
        int size = 0;
        boolean standard = true;
        for (int id = in.field(0); id != END; id = in.field(id)) {
            switch (id) {
                case 1 -> size = in.i32();
                case 2, 3, 4 -> standard &= in.union() == 1;
                default -> in.skip();
            }
        }
        return standard && size > 0 && size % 32 == 0 ? new BloomFilterHeader(in.position(), size) : null;
    }
}
