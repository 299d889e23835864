package io.flinklake.retention;

import java.io.IOException;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.api.common.typeutils.TypeSerializerSchemaCompatibility;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.table.data.binary.BinaryRowData;
import org.apache.flink.table.data.binary.BinarySegmentUtils;
import org.jspecify.annotations.Nullable;

/**
 * Serializes a {@link Page}. Rows are written as raw bytes, and {@link GroupSerializer} checks their layout on restore.
 */
public final class PageSerializer extends TypeSerializerSingleton<Page> {
    static final PageSerializer INSTANCE = new PageSerializer();

    private static final long serialVersionUID = 1L;
    private static final int VERSION = 1;

    private PageSerializer() {}

    @Override
    public void serialize(Page page, DataOutputView out) throws IOException {
        out.writeShort(page.size());
        for (int i = 0; i < page.size(); i++) {
            write(page.get(i), out);
        }
    }

    @Override
    public Page deserialize(DataInputView in) throws IOException {
        Entry[] entries = new Entry[in.readShort()];
        for (int i = 0; i < entries.length; i++) {
            entries[i] = read(in);
        }
        return new Page(entries);
    }

    static void write(Entry entry, DataOutputView out) throws IOException {
        out.writeShort(entry.arity());
        out.writeInt(entry.bytes().length);
        out.write(entry.bytes());
        out.writeLong(entry.time());
        out.writeInt(entry.matches());
        write(entry.result(), out);
        write(entry.accumulator(), out);
    }

    static Entry read(DataInputView in) throws IOException {
        int arity = in.readShort();
        return new Entry(readBytes(in), arity, in.readLong(), in.readInt(), readRow(in), readRow(in));
    }

    private static void write(@Nullable BinaryRowData row, DataOutputView out) throws IOException {
        out.writeShort(row == null ? -1 : row.getArity());
        if (row != null) {
            out.writeInt(row.getSizeInBytes());
            BinarySegmentUtils.copyToView(row.getSegments(), row.getOffset(), row.getSizeInBytes(), out);
        }
    }

    private static @Nullable BinaryRowData readRow(DataInputView in) throws IOException {
        int arity = in.readShort();
        return arity < 0 ? null : Entry.row(readBytes(in), arity);
    }

    private static byte[] readBytes(DataInputView in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return bytes;
    }

    static void checkVersion(int stored, int known) throws IOException {
        if (stored != known) {
            throw new IOException("Cannot restore retained rows of version " + stored
                    + ": a newer flink-lake wrote them. Use that release.");
        }
    }

    @Override
    public boolean isImmutableType() {
        return false;
    }

    @Override
    public Page createInstance() {
        return new Page();
    }

    @Override
    public Page copy(Page from) {
        return new Page(from);
    }

    @Override
    public Page copy(Page from, Page reuse) {
        return copy(from);
    }

    @Override
    public void copy(DataInputView in, DataOutputView out) throws IOException {
        serialize(deserialize(in), out);
    }

    @Override
    public Page deserialize(Page reuse, DataInputView in) throws IOException {
        return deserialize(in);
    }

    @Override
    public int getLength() {
        return -1;
    }

    @Override
    public TypeSerializerSnapshot<Page> snapshotConfiguration() {
        return new Snapshot();
    }

    /** The serializer's snapshot. Savepoints store this class's name, so it must not be renamed or moved. */
    public static final class Snapshot implements TypeSerializerSnapshot<Page> {
        @Override
        public int getCurrentVersion() {
            return VERSION;
        }

        @Override
        public void writeSnapshot(DataOutputView out) {}

        @Override
        public void readSnapshot(int version, DataInputView in, ClassLoader loader) throws IOException {
            checkVersion(version, VERSION);
        }

        @Override
        public TypeSerializer<Page> restoreSerializer() {
            return INSTANCE;
        }

        @Override
        public TypeSerializerSchemaCompatibility<Page> resolveSchemaCompatibility(TypeSerializerSnapshot<Page> old) {
            return old instanceof Snapshot
                    ? TypeSerializerSchemaCompatibility.compatibleAsIs()
                    : TypeSerializerSchemaCompatibility.incompatible();
        }
    }
}
