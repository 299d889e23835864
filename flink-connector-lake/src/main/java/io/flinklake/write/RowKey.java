package io.flinklake.write;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.BigIntType;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Turns rows into keys that compare as unsigned bytes, none a prefix of another. It holds one key at a time, and is not
 * thread-safe.
 */
public final class RowKey {
    /** Five bytes are enough to number 10^12 rows. */
    private static final int SEQUENCE_BYTES = 5;

    private final KeyField[] fields;
    private final KeyBytes key = new KeyBytes();

    RowKey(List<KeyField> fields) {
        this.fields = fields.toArray(KeyField[]::new);
    }

    /** A key of the BIGINT fields at some positions of a row. */
    public static RowKey ofLongs(int... positions) {
        List<KeyField> fields = new ArrayList<>();
        for (int position : positions) {
            Types.NestedField stored = Types.NestedField.optional(1, "key", Types.LongType.get());
            fields.add(KeyField.ascending(
                    List.of(new InputField("key", stored, position, new BigIntType(), List.of())),
                    1,
                    Transforms.identity()));
        }
        return new RowKey(fields);
    }

    /**
     * A key of some primitive fields in ascending order, whose bytes stay the same when a column's type is widened. Tombstones
     * store these bytes and their hashes, so the encoding must never change.
     */
    public static RowKey portable(List<InputField> fields, List<Integer> ids) {
        return new RowKey(ids.stream().map(id -> KeyField.portable(fields, id)).toList());
    }

    public void set(RowData row) {
        key.length = 0;
        for (KeyField field : fields) {
            field.encode(row, key);
        }
    }

    /** Appends a sequence number to the current key, to break ties between equal keys. */
    public void appendSequence(long sequence) {
        key.putUnsigned(sequence, SEQUENCE_BYTES);
    }

    /** Returns the internal buffer, whose first {@link #length()} bytes are the key. */
    public byte[] bytes() {
        return key.bytes;
    }

    public int length() {
        return key.length;
    }

    public boolean is(byte[] other) {
        return Arrays.equals(key.bytes, 0, key.length, other, 0, other.length);
    }

    public byte[] copy() {
        return Arrays.copyOf(key.bytes, key.length);
    }

    public List<@Nullable Object> values(RowData row) {
        List<@Nullable Object> values = new ArrayList<>();
        for (KeyField field : fields) {
            values.add(field.value(row));
        }
        return values;
    }
}
