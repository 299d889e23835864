package io.flinklake.write.rowlevel;

import io.flinklake.predicate.Filter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.util.InstantiationUtil;

/**
 * The changes to existing rows that a statement, or one of its tasks, has collected. The results of several tasks are
 * merged with {@link #add}.
 */
public final class RowChanges {
    private final FilePositions removed = new FilePositions();
    private final FilePositions rowsWithSameKeys = new FilePositions();
    private final List<Filter> joined = new ArrayList<>();
    private long updated;

    /** The rows that are deleted, and the old versions of those that are updated. */
    public FilePositions removed() {
        return removed;
    }

    /** The existing rows that have the same primary key as a new row. */
    public FilePositions rowsWithSameKeys() {
        return rowsWithSameKeys;
    }

    public void countUpdate() {
        updated++;
    }

    /** Records a filter that passes every table row which one task's source rows could join with. */
    public void addJoinable(Filter rows) {
        joined.add(rows);
    }

    public void add(RowChanges other) {
        removed.addAll(other.removed);
        rowsWithSameKeys.addAll(other.rowsWithSameKeys);
        joined.addAll(other.joined);
        updated += other.updated;
    }

    public long updated() {
        return updated;
    }

    public Filter joinable() {
        return joined.isEmpty() ? Filter.all() : Filter.or(joined);
    }

    public byte[] toBytes() throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        removed.write(out);
        rowsWithSameKeys.write(out);
        out.writeLong(updated);
        // Java serialization is safe here: only batch jobs have these filters, so they are never read by a different
        // release.
        for (Filter filter : joined) {
            byte[] bytes = InstantiationUtil.serializeObject(filter);
            out.writeInt(bytes.length);
            out.write(bytes);
        }
        return out.getCopyOfBuffer();
    }

    public static RowChanges fromBytes(byte[] bytes) throws IOException {
        RowChanges changes = new RowChanges();
        DataInputDeserializer in = new DataInputDeserializer(bytes);
        changes.removed.read(in);
        changes.rowsWithSameKeys.read(in);
        changes.updated = in.readLong();
        while (in.available() > 0) {
            byte[] filter = new byte[in.readInt()];
            in.readFully(filter);
            try {
                changes.joined.add(InstantiationUtil.deserializeObject(filter, RowChanges.class.getClassLoader()));
            } catch (ClassNotFoundException e) {
                throw new IOException("Cannot read a pending commit", e);
            }
        }
        return changes;
    }
}
