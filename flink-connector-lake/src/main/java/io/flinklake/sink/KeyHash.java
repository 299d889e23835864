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
        for (int i = 0; i < key.length(); i++) {
            hash = 257 * hash + bytes[i];
        }
        return MathUtils.murmurHash(hash);
    }
}
