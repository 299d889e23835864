package io.flinklake.parquet.format;

import static io.flinklake.parquet.format.ThriftReader.END;

import org.jspecify.annotations.Nullable;

/**
 * What stands before a bloom filter's bits.
 *
 * @param length the bytes of the header itself
 * @param size the bytes of the bits
 */
public record BloomFilterHeader(int length, int size) {
    /** Returns null for any but the standard kind: split blocks, xxHash, uncompressed. */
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
