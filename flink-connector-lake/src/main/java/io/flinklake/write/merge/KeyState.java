package io.flinklake.write.merge;

import org.apache.flink.table.data.RowData;
import org.jspecify.annotations.Nullable;

/**
 * What is known of one primary key.
 *
 * @param row null if the key has no row
 * @param deletedVersion the version of the delete that removed the row, as a {@link RowKey#portable} key
 * @param beforeUpdate the state before an UPDATE_BEFORE, if that was the last change
 */
@SuppressWarnings("ArrayRecordComponent") // States are told apart by identity.
public record KeyState(
        @Nullable RowData row,
        byte @Nullable [] deletedVersion,
        @Nullable KeyState beforeUpdate) {
    public static KeyState of(@Nullable RowData row) {
        return new KeyState(row, null, null);
    }
}
