package io.flinklake.source.changelog;

import io.flinklake.predicate.ColumnRef;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.types.RowKind;
import org.jspecify.annotations.Nullable;

/**
 * The changes with one key hash that are buffered until their step is complete. Equal rows are counted, so that an
 * addition and a removal of the same row cancel out.
 */
final class HeldChanges {
    /** The version of the state format in savepoints, which includes the layout of a {@link ChangeMessage}. */
    private static final byte VERSION = 1;

    /**
     * The net change to one row in one step.
     *
     * @param count the number of copies of the row that the step adds; negative if it removes them
     */
    @SuppressWarnings("ArrayRecordComponent") // Changes are never compared as records.
    private record Change(byte[] message, long count) {}

    /** The layout of changes that are only on their way, and never in a checkpoint. */
    static final int ANY_LAYOUT = 0;

    private final List<Change> changes = new ArrayList<>();

    private final int layout;

    private HeldChanges(int layout) {
        this.layout = layout;
    }

    /**
     * Hashes the names and types of some columns. The hash is stored in state, so it must be the same in every release.
     */
    static int fingerprint(List<ColumnRef> columns) {
        return columns.stream()
                .map(column -> column.name() + " " + column.type().copy(true).asSummaryString())
                .toList()
                .hashCode();
    }

    /**
     * Deserializes the changes; null state gives none.
     *
     * @param layout the fingerprint of the rows' columns. It must equal the stored one, because the rows are held as
     *     raw bytes
     */
    static HeldChanges read(byte @Nullable [] state, int layout) throws IOException {
        HeldChanges held = new HeldChanges(layout);
        if (state != null) {
            ByteBuffer in = ByteBuffer.wrap(state);
            if (in.get() != VERSION) {
                throw new IOException("Cannot restore changes of version " + state[0]
                        + ": a newer flink-lake wrote them. Use that release.");
            }
            if (in.getInt() != layout) {
                throw new SuppressRestartsException(
                        new IOException(
                                "Cannot restore a lake source with other columns than it had: its state was taken in the middle of a commit. Restore it with the earlier query, and take a savepoint while the table is quiet."));
            }
            while (in.hasRemaining()) {
                byte[] message = new byte[in.getInt()];
                held.changes.add(new Change(message, in.get(message).getLong()));
            }
        }
        return held;
    }

    /** Serializes the changes, or returns null if there are none. */
    byte @Nullable [] toBytes() {
        if (changes.isEmpty()) {
            return null;
        }
        int size = 1 + Integer.BYTES;
        for (Change change : changes) {
            size += Integer.BYTES + change.message().length + Long.BYTES;
        }
        ByteBuffer out = ByteBuffer.allocate(size).put(VERSION).putInt(layout);
        changes.forEach(change ->
                out.putInt(change.message().length).put(change.message()).putLong(change.count()));
        return out.array();
    }

    void add(byte[] message) {
        add(message, ChangeMessage.has(message, ChangeKind.REMOVED) ? -1 : 1);
    }

    void addAll(HeldChanges other) {
        other.changes.forEach(change -> add(change.message(), change.count()));
    }

    void forEachMessage(Consumer<byte[]> visitor) {
        changes.forEach(change -> visitor.accept(change.message()));
    }

    private void add(byte[] message, long copies) {
        long count = copies;
        for (int i = 0; i < changes.size(); i++) {
            if (ChangeMessage.sameRow(changes.get(i).message(), message)) {
                count += changes.remove(i).count();
                break;
            }
        }
        if (count != 0) {
            changes.add(new Change(message, count));
        }
    }

    /** Removes and emits the changes of a step. The old and the new row of a primary key are emitted as an update. */
    void release(long step, BiConsumer<byte[], RowKind> emit) {
        Map<ByteBuffer, List<Change>> byKey = new LinkedHashMap<>();
        for (Iterator<Change> each = changes.iterator(); each.hasNext(); ) {
            Change change = each.next();
            if (ChangeMessage.step(change.message()) == step) {
                byKey.computeIfAbsent(ChangeMessage.key(change.message()), any -> new ArrayList<>())
                        .add(change);
                each.remove();
            }
        }
        byKey.forEach((key, ofKey) -> {
            ofKey.sort(Comparator.comparingLong(Change::count));
            if (key.hasRemaining()
                    && ofKey.size() == 2
                    && ofKey.get(0).count() == -1
                    && ofKey.get(1).count() == 1) {
                emit.accept(ofKey.get(0).message(), RowKind.UPDATE_BEFORE);
                emit.accept(ofKey.get(1).message(), RowKind.UPDATE_AFTER);
                return;
            }
            for (Change change : ofKey) {
                for (long left = Math.abs(change.count()); left > 0; left--) {
                    // Each duplicate needs its own bytes, because the next operator may keep a row and change its kind.
                    emit.accept(
                            left == 1 ? change.message() : change.message().clone(),
                            change.count() < 0 ? RowKind.DELETE : RowKind.INSERT);
                }
            }
        });
    }
}
