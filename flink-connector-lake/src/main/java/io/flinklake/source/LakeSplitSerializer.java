package io.flinklake.source;

import io.flinklake.index.CoveringSplit;
import io.flinklake.parquet.format.ByteRange;
import io.flinklake.read.LakeSplit;
import io.flinklake.scan.file.FileTask;
import io.flinklake.scan.file.FileTaskSerializer;
import java.io.IOException;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.roaringbitmap.RoaringBitmap;

/** Serializes splits. Any change to the format needs a new version, and all released versions must stay readable. */
public final class LakeSplitSerializer implements SimpleVersionedSerializer<LakeSplit> {
    /** No release wrote version 1. */
    private static final int VERSION = 2;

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
        checkVersion(version, VERSION, VERSION);
        return read(new DataInputDeserializer(bytes));
    }

    /** Refuses source state whose version is not between {@code oldest} and {@code newest}, inclusive. */
    public static void checkVersion(int version, int oldest, int newest) throws IOException {
        if (version < oldest || version > newest) {
            throw new IOException("Cannot restore source state of version %d: %s flink-lake wrote it. Use that release."
                    .formatted(version, version > newest ? "a newer" : "an unreleased"));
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

    public static LakeSplit read(DataInputView in) throws IOException {
        int number = in.readInt();
        ByteRange range = new ByteRange(in.readLong(), in.readLong());
        long nextRow = in.readLong();
        FileTask file = FileTaskSerializer.read(in);
        if (in.readBoolean()) {
            RoaringBitmap selected = new RoaringBitmap();
            selected.deserialize(in);
            file = file.selecting(selected);
        }
        return new LakeSplit(number, file, range, nextRow, in.readBoolean() ? CoveringSplit.read(in) : null);
    }
}
