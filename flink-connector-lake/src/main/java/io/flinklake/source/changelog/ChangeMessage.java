package io.flinklake.source.changelog;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The binary messages that the readers of an updating table send downstream: rows and event times. Rows stay in Flink's
 * binary form from here to the query. The numbers are sizes in bytes.
 *
 * <pre>
 * a row:   kind (1)   | step (8) | hash (4) | key length (4) | key | row
 * net:     -2 (1)     | step (8) | hash (4) | the net changes with that hash, as {@link HeldChanges}
 * a time:  -1 (1)     | step (8) | watermark (8) | idle (1)
 * </pre>
 */
public final class ChangeMessage {
    private static final byte TIME = -1;
    private static final byte NET = -2;
    private static final int STEP = 1;
    private static final int HASH = STEP + Long.BYTES;
    private static final int KEY_LENGTH = HASH + Integer.BYTES;
    private static final int KEY = KEY_LENGTH + Integer.BYTES;

    private ChangeMessage() {}

    /**
     * Encodes a row. It is hashed by its primary key, or by the whole row if the table has none, so that changes to
     * equal rows stay in order.
     */
    public static byte[] of(ChangeKind effect, long step, @Nullable BinaryRowData key, BinaryRowData row) {
        int keyLength = key == null ? 0 : key.getSizeInBytes();
        byte[] message = new byte[KEY + keyLength + row.getSizeInBytes()];
        ByteBuffer.wrap(message)
                .put(effect.code)
                .putLong(step)
                .putInt((key == null ? row : key).hashCode())
                .putInt(keyLength);
        if (key != null) {
            BinarySegmentUtils.copyToBytes(key.getSegments(), key.getOffset(), message, KEY, keyLength);
        }
        BinarySegmentUtils.copyToBytes(
                row.getSegments(), row.getOffset(), message, KEY + keyLength, row.getSizeInBytes());
        return message;
    }

    public static byte[] of(EventTime time) {
        return ByteBuffer.allocate(HASH + Long.BYTES + 1)
                .put(TIME)
                .putLong(time.step())
                .putLong(time.watermark())
                .put((byte) (time.idle() ? 1 : 0))
                .array();
    }

    /** Encodes all that a step changes in the rows with one hash, so that it can be emitted without waiting. */
    static byte[] ofNet(long step, int hash, byte[] changes) {
        return ByteBuffer.allocate(KEY_LENGTH + changes.length)
                .put(NET)
                .putLong(step)
                .putInt(hash)
                .put(changes)
                .array();
    }

    static boolean isNet(byte[] message) {
        return message[0] == NET;
    }

    static HeldChanges netChanges(byte[] message) throws IOException {
        return HeldChanges.read(Arrays.copyOfRange(message, KEY_LENGTH, message.length), HeldChanges.ANY_LAYOUT);
    }

    /** Passes on the changelog of a message of net changes. Each row has its kind. */
    public static void forEachChange(byte[] net, int arity, Consumer<RowData> visitor) throws IOException {
        netChanges(net).release(step(net), (message, kind) -> visitor.accept(row(message, arity, kind)));
    }

    /** Visits each distinct row of a message of net changes. */
    public static void forEachRow(byte[] net, int arity, Consumer<RowData> visitor) throws IOException {
        netChanges(net).forEachMessage(message -> visitor.accept(row(message, arity, RowKind.INSERT)));
    }

    static boolean isTime(byte[] message) {
        return message[0] == TIME;
    }

    static EventTime time(byte[] message) {
        return new EventTime(step(message), ByteBuffer.wrap(message).getLong(HASH), message[HASH + Long.BYTES] != 0);
    }

    static boolean has(byte[] message, ChangeKind effect) {
        return message[0] == effect.code;
    }

    static long step(byte[] message) {
        return ByteBuffer.wrap(message).getLong(STEP);
    }

    public static int hash(byte[] message) {
        return ByteBuffer.wrap(message).getInt(HASH);
    }

    /** Returns the bytes of the primary key, which are empty if the table has none. */
    static ByteBuffer key(byte[] message) {
        return ByteBuffer.wrap(message, KEY, rowStart(message) - KEY);
    }

    /** Whether two messages are about equal rows in one step. */
    static boolean sameRow(byte[] first, byte[] second) {
        return Arrays.equals(first, STEP, first.length, second, STEP, second.length);
    }

    /** Returns a row that points into the message without copying it. Setting the row kind modifies the message. */
    static RowData row(byte[] message, int arity, RowKind kind) {
        int start = rowStart(message);
        BinaryRowData row = new BinaryRowData(arity);
        row.pointTo(MemorySegmentFactory.wrap(message), start, message.length - start);
        row.setRowKind(kind);
        return row;
    }

    private static int rowStart(byte[] message) {
        return KEY + ByteBuffer.wrap(message).getInt(KEY_LENGTH);
    }
}
