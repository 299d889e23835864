package io.flinklake.hash;

import io.flinklake.vector.BytesVector;
import io.flinklake.vector.LeafVector;
import io.flinklake.vector.LongVector;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;

/** The 64-bit hashes of values. They are never stored, so they may change. */
public final class Hashes {
    private static final long MIXER = 0x9E3779B97F4A7C15L;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Hashes() {}

    /** The upper bits are the good ones. */
    public static long of(long value) {
        long mixed = value * MIXER;
        return (mixed ^ (mixed >>> Integer.SIZE)) * MIXER;
    }

    public static long of(BytesVector values, int i) {
        byte[] data = values.data();
        int at = values.start(i);
        int end = at + values.length(i);
        long hash = values.length(i);
        for (; at + Long.BYTES <= end; at += Long.BYTES) {
            hash = of(hash ^ (long) LONGS.get(data, at));
        }
        long tail = 0;
        for (; at < end; at++) {
            tail = (tail << Byte.SIZE) | (data[at] & 0xff);
        }
        return of(Long.rotateLeft(hash, Long.SIZE - Byte.SIZE) ^ tail);
    }

    /** A hash of each row. Different seeds give independent hashes. */
    public static long[] ofRows(List<LeafVector> columns, int size, long seed) {
        long[] hashes = new long[size];
        Arrays.fill(hashes, of(seed + 1));
        for (LeafVector column : columns) {
            for (int i = 0; i < size; i++) {
                long value = column.isNullAt(i)
                        ? MIXER
                        : column instanceof LongVector longs ? longs.getLong(i) : of((BytesVector) column, i);
                hashes[i] = of(hashes[i] + value);
            }
        }
        return hashes;
    }
}
