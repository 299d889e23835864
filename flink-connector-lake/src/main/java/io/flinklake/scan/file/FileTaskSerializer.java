package io.flinklake.scan.file;

import io.flinklake.predicate.MatchResult;
import io.flinklake.value.SortableValue;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.types.StringValue;

/**
 * Serializes a file task, without its row group offsets and row selection. The format is versioned by the split that
 * holds the task.
 */
public final class FileTaskSerializer {
    private static final int VECTOR = 0;
    private static final int POSITIONS = 1;
    private static final int EQUALITIES = 2;

    private FileTaskSerializer() {}

    public static void write(FileTask file, DataOutputView out) throws IOException {
        StringValue.writeString(file.path(), out);
        out.writeLong(file.length());
        out.writeLong(file.rowCount());
        out.writeBoolean(file.mustMatch());
        out.writeInt(file.partitionValues().size());
        for (FileTask.PartitionValue value : file.partitionValues()) {
            out.writeInt(value.fieldId());
            SortableValue stored = value.stored();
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

    public static FileTask read(DataInputView in) throws IOException {
        String path = StringValue.readString(in);
        long length = in.readLong();
        long rowCount = in.readLong();
        MatchResult verdict = in.readBoolean() ? MatchResult.MUST_MATCH : MatchResult.MIGHT_MATCH;
        List<FileTask.PartitionValue> values = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            int fieldId = in.readInt();
            int size = in.readInt();
            byte[] stored = new byte[Math.max(0, size)];
            in.readFully(stored);
            values.add(new FileTask.PartitionValue(fieldId, size < 0 ? null : SortableValue.of(stored)));
        }
        return new FileTask(path, length, rowCount, List.of(), values, readDeletes(in), verdict);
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
