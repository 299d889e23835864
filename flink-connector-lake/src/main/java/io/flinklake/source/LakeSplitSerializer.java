package io.flinklake.source;

import io.flinklake.index.CoveringSplit;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.FileTaskSerializer;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.roaringbitmap.RoaringBitmap;

/** The stored form of a split. A change takes a new version, and every old one stays readable. */
public final class LakeSplitSerializer implements SimpleVersionedSerializer<LakeSplit> {
    /** Version 2 added selections and covering splits. */
    static final int VERSION = 2;

    @Override
    public int getVersion() {
        return VERSION;
    }

    @Override
    public byte[] serialize(LakeSplit split) throws IOException {
        DataOutputSerializer out = new DataOutputSerializer(256);
        write(split, out);
        return out.getCopyOfBuffer();
    }

    @Override
    public LakeSplit deserialize(int version, byte[] bytes) throws IOException {
        checkVersion(version);
        return read(version, new DataInputDeserializer(bytes));
    }

    public static void checkVersion(int version) throws IOException {
        if (version < 1 || version > VERSION) {
            throw new IOException("Cannot restore source state of version " + version
                    + ": a newer flink-lake wrote it. Use that release.");
        }
    }

    public static void write(LakeSplit split, DataOutputView out) throws IOException {
        out.writeInt(split.number());
        out.writeLong(split.range().start());
        out.writeLong(split.range().end());
        out.writeLong(split.nextRow());
        FileTaskSerializer.write(split.file(), out);
        RoaringBitmap selected = split.file().selected();
        out.writeBoolean(selected != null);
        if (selected != null) {
            selected.serialize(out);
        }
        CoveringSplit covering = split.covering();
        out.writeBoolean(covering != null);
        if (covering != null) {
            covering.write(out);
        }
    }

    public static LakeSplit read(int version, DataInputView in) throws IOException {
        int number = in.readInt();
        ByteRange range = new ByteRange(in.readLong(), in.readLong());
        long nextRow = in.readLong();
        FileTask file = FileTaskSerializer.read(in);
        if (version >= 2 && in.readBoolean()) {
            RoaringBitmap selected = new RoaringBitmap();
            selected.deserialize(in);
            file = file.selecting(selected);
        }
        return new LakeSplit(
                number, file, range, nextRow, version >= 2 && in.readBoolean() ? CoveringSplit.read(in) : null);
    }
}
