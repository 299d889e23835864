package io.flinklake.sink;

import io.flinklake.write.RowKey;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.MathUtils;
import org.apache.flink.util.function.SerializableSupplier;
import org.jspecify.annotations.Nullable;

/** A hash of a row's key that is never negative, and the same in every process. */
public final class KeyHash implements KeySelector<RowData, Integer> {
    private static final long serialVersionUID = 1L;

    private static final int BASE = 257;
    private static final int BASE_TO_THE_4TH = (int) ((long) BASE * BASE * BASE * BASE);

    private final SerializableSupplier<RowKey> keys;
    private transient @Nullable RowKey key;

    public KeyHash(SerializableSupplier<RowKey> keys) {
        this.keys = keys;
    }

    @Override
    public Integer getKey(RowData row) {

        if (key == null) {
            key = keys.get();
        }
        key.set(row);
        byte[] bytes = key.bytes();
        int hash = 0;
        int i = 0;
        // Four steps of the loop below at once, so that they do not wait for each other.
        for (; i + 4 <= key.length(); i += 4) {
            hash = BASE_TO_THE_4TH * hash
                    + (((bytes[i] * BASE + bytes[i + 1]) * BASE + bytes[i + 2]) * BASE + bytes[i + 3]);
        }
        for (; i < key.length(); i++) {
            hash = BASE * hash + bytes[i];
        }
        return MathUtils.murmurHash(hash);
    }
}
