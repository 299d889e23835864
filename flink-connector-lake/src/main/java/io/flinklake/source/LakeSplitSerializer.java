package io.flinklake.source;

import io.flinklake.parquet.format.ByteRange;
import io.flinklake.predicate.Key;
import io.flinklake.predicate.Verdict;
import io.flinklake.store.scan.DeleteSource;
import io.flinklake.store.scan.FileTask;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.io.SimpleVersionedSerializer;
import org.apache.flink.core.memory.DataInputDeserializer;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputSerializer;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/** The stored form of a split. A change takes a new version, and every old one stays readable. */
public final class LakeSplitSerializer implements SimpleVersionedSerializer<LakeSplit> {
    static final int VERSION = 1;

    private static final int VECTOR = 0;
    private static final int POSITIONS = 1;
    private static final int EQUALITIES = 2;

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
        return read(new DataInputDeserializer(bytes));
    }

    static void checkVersion(int version) throws IOException {
        if (version != VERSION) {
            throw new IOException("Cannot restore source state of version " + version
                    + ": a newer flink-lake wrote it. Use that release.");
        }
    }

    public static void write(LakeSplit split, DataOutputView out) throws IOException {
        out.writeInt(split.number());
        out.writeLong(split.range().start());
        out.writeLong(split.range().end());
        out.writeLong(split.nextRow());
        FileTask file = split.file();
        StringValue.writeString(file.path(), out);
        out.writeLong(file.length());
        out.writeLong(file.rowCount());
        out.writeBoolean(file.verdict() == Verdict.MUST_MATCH);
        out.writeInt(file.partitionValues().size());
        for (FileTask.PartitionValue value : file.partitionValues()) {
            out.writeInt(value.fieldId());
            Key stored = value.stored();
            out.writeInt(stored == null ? -1 : stored.asBytes().length);
            if (stored != null) {
                out.write(stored.asBytes());
            }
        }
        write(file.deletes(), out);
    }

    public static void write(List<DeleteSource> deletes, DataOutputView out) throws IOException {
        out.writeInt(deletes.size());
        for (DeleteSource source : deletes) {
            write(source, out);
        }
    }

    public static LakeSplit read(DataInputView in) throws IOException {
        int number = in.readInt();
        ByteRange range = new ByteRange(in.readLong(), in.readLong());
        long nextRow = in.readLong();
        String path = StringValue.readString(in);
        long length = in.readLong();
        long rowCount = in.readLong();
        Verdict verdict = in.readBoolean() ? Verdict.MUST_MATCH : Verdict.MIGHT_MATCH;
        List<FileTask.PartitionValue> values = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            int fieldId = in.readInt();
            int size = in.readInt();
            byte[] stored = new byte[Math.max(0, size)];
            in.readFully(stored);
            values.add(new FileTask.PartitionValue(fieldId, size < 0 ? null : Key.of(stored)));
        }
        return new LakeSplit(
                number,
                new FileTask(path, length, rowCount, List.of(), values, readDeletes(in), verdict),
                range,
                nextRow);
    }

    public static List<DeleteSource> readDeletes(DataInputView in) throws IOException {
        List<DeleteSource> deletes = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            deletes.add(readDelete(in));
        }
        return deletes;
    }

    private static void write(DeleteSource source, DataOutputView out) throws IOException {
        StringValue.writeString(source.path(), out);
        if (source instanceof DeleteSource.DeletionVector vector) {
            out.writeByte(VECTOR);
            out.writeLong(vector.offset());
            out.writeInt(vector.size());
        } else if (source instanceof DeleteSource.Positions positions) {
            out.writeByte(POSITIONS);
            out.writeLong(positions.length());
        } else if (source instanceof DeleteSource.Equalities equalities) {
            out.writeByte(EQUALITIES);
            out.writeLong(equalities.length());
            out.writeInt(equalities.fieldIds().size());
            for (int id : equalities.fieldIds()) {
                out.writeInt(id);
            }
        }
    }

    private static DeleteSource readDelete(DataInputView in) throws IOException {
        String path = StringValue.readString(in);
        int kind = in.readByte();
        long offsetOrLength = in.readLong();
        if (kind == VECTOR) {
            return new DeleteSource.DeletionVector(path, offsetOrLength, in.readInt());
        }
        if (kind == POSITIONS) {
            return new DeleteSource.Positions(path, offsetOrLength);
        }
        List<Integer> ids = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            ids.add(in.readInt());
        }
        return new DeleteSource.Equalities(path, offsetOrLength, ids);
    }
}
