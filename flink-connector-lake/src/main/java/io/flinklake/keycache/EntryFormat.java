package io.flinklake.keycache;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * The bytes of one cache entry, which stands for one row of a data file.
 *
 * <pre>hash: 4 | file number: 4 | row position: 4 | payload length: 2 | payload</pre>
 */
final class EntryFormat {
    static final int HEADER_BYTES = 14;
    static final int MAX_PAYLOAD_BYTES = 0xffff;

    private static final VarHandle INT = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.nativeOrder());
    private static final VarHandle CHAR = MethodHandles.byteArrayViewVarHandle(char[].class, ByteOrder.nativeOrder());

    private EntryFormat() {}

    /** Drops the sign of a hash, so that signed and unsigned comparisons put entries in the same order. */
    static int storedHash(int hash) {
        return hash & Integer.MAX_VALUE;
    }

    static void putHeader(byte[] bytes, int at, int hash, int file, int position, int payloadLength) {
        putInt(bytes, at, hash);
        putFile(bytes, at, file);
        putInt(bytes, at + 8, position);
        CHAR.set(bytes, at + 12, (char) payloadLength);
    }

    static void putFile(byte[] bytes, int at, int file) {
        putInt(bytes, at + 4, file);
    }

    static int hash(byte[] bytes, int at) {
        return getInt(bytes, at);
    }

    static int file(byte[] bytes, int at) {
        return getInt(bytes, at + 4);
    }

    static int position(byte[] bytes, int at) {
        return getInt(bytes, at + 8);
    }

    /** The length of the whole entry. */
    static int length(byte[] bytes, int at) {
        return HEADER_BYTES + (char) CHAR.get(bytes, at + 12);
    }

    static int getInt(byte[] bytes, int at) {
        return (int) INT.get(bytes, at);
    }

    static void putInt(byte[] bytes, int at, int value) {
        INT.set(bytes, at, value);
    }
}
