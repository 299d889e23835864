package io.flinklake.sink;

import io.flinklake.store.write.FileLayout;
import io.flinklake.store.write.RowKey;
import org.apache.flink.api.java.functions.KeySelector;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

/** A hash of a row's partition that is never negative, and the same in every process. */
final class PartitionHash implements KeySelector<RowData, Integer> {
    private static final long serialVersionUID = 1L;

    private final FileLayout layout;
    private transient @Nullable RowKey key;

    PartitionHash(FileLayout layout) {
        this.layout = layout;
    }

    @Override
    public Integer getKey(RowData row) {
        if (key == null) {
            key = layout.newPartitionKey();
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
