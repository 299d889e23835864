package io.flinklake.vector;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;

/** Turns primitive vectors into bytes and back, for temporary storage within one process. */
public final class VectorCodec {
    private static final int HAS_NULLS = 1;
    private static final int IS_BYTES = 2;

    private VectorCodec() {}

    public static ByteBuffer write(List<LeafVector> columns, int size) {
        long bytes = 2L * Integer.BYTES;
        for (LeafVector column : columns) {
            bytes += 1 + (long) size * (Long.BYTES + 1);
            for (int i = 0; column instanceof BytesVector strings && i < size; i++) {
                bytes += strings.length(i);
            }
        }
        ByteBuffer out = ByteBuffer.allocate(Math.toIntExact(bytes)).order(ByteOrder.nativeOrder());
        out.putInt(size).putInt(columns.size());
        for (LeafVector column : columns) {
            out.put((byte) ((column.mayHoldNull() ? HAS_NULLS : 0) | (column instanceof BytesVector ? IS_BYTES : 0)));
            if (column instanceof BytesVector strings) {
                for (int i = 0; i < size; i++) {
                    out.putInt(strings.length(i)).put(strings.data(), strings.start(i), strings.length(i));
                }
            } else {
                out.asLongBuffer().put(((LongVector) column).values(), 0, size);
                out.position(out.position() + size * Long.BYTES);
            }
            for (int i = 0; column.mayHoldNull() && i < size; i++) {
                out.put((byte) (column.isNullAt(i) ? 1 : 0));
            }
        }
        return out.flip();
    }

    /** Reads from a buffer that is on the heap. */
    public static RowBatch read(ByteBuffer in) {
        int size = in.order(ByteOrder.nativeOrder()).getInt();
        List<LeafVector> columns = new ArrayList<>();
        for (int left = in.getInt(); left > 0; left--) {
            int flags = in.get();
            LeafVector column;
            if ((flags & IS_BYTES) != 0) {
                BytesVector strings = new BytesVector(size);
                for (int i = 0; i < size; i++) {
                    int length = in.getInt();
                    strings.append(in.array(), in.arrayOffset() + in.position(), length);
                    in.position(in.position() + length);
                }
                column = strings;
            } else {
                long[] values = new long[size];
                in.asLongBuffer().get(values);
                in.position(in.position() + size * Long.BYTES);
                column = new LongVector(values, size, null);
            }
            for (int i = 0; (flags & HAS_NULLS) != 0 && i < size; i++) {
                if (in.get() != 0) {
                    column.setNull(i);
                }
            }
            columns.add(column);
        }
        return RowBatch.of(columns, size);
    }
}
